package check

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/timing"
)

// This file has the probes whose repeats arrive during the work.

func (t *trial) concurrent(ctx context.Context) finding {
	r := newRequest(t.bodies.original)
	answers := t.burst(ctx, r)
	last := t.resend(ctx, r)
	results, jobs := map[string]bool{}, map[string]bool{}
	var odd []answer
	for _, a := range append(slices.Clone(answers), last) {
		switch {
		case a.confirmed && a.deferred():
			jobs[a.id] = true
		case a.confirmed:
			results[a.id] = true
		case !a.inProgress() && !a.overloaded():
			odd = append(odd, a)
		}
	}
	ids := max(len(results), len(jobs))
	seen := "One key got " + countStatuses(answers)
	if ids == 1 && !t.oneID {
		seen += ", with one id"
	}
	switch {
	case ids > 1:
		seen += fmt.Sprintf(". With a later repeat, that made %d different ids.", ids)
		return Fail.because("%s A request went ahead while another held the key: "+
			"take the key under a unique constraint, not by a look and then an insert.", seen).asDuplicate(seen)
	case ids == 0:
		return Inconclusive.because("%s, and a later repeat %s.", seen, t.describe(last))
	case !last.confirmed:
		first := answers[slices.IndexFunc(answers, func(a answer) bool { return a.confirmed })]
		return t.judgeReplay(ctx, "a repeat after the burst", first, last)
	case len(odd) > 0:
		return Warn.because("%s. A request that loses the race should wait or get 409, but one got %s.", seen, t.describe(odd[0]))
	}
	return Pass.because("%s.", seen)
}

// countStatuses reads like "49 × 200, 1 × 201".
func countStatuses(answers []answer) string {
	counts := map[int]int{}
	for _, a := range answers {
		counts[a.status]++
	}
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(counts)) {
		if status == 0 {
			parts = append(parts, fmt.Sprintf("%d × no answer", counts[status]))
		} else {
			parts = append(parts, fmt.Sprintf("%d × %d", counts[status], status))
		}
	}
	return strings.Join(parts, ", ")
}

func (t *trial) hangUpAndRetry(ctx context.Context) finding {
	r := newRequest(t.bodies.original)
	early := t.hangUp(ctx, r)
	// During the work, an endpoint may answer with any error. Only one that lasts is judged.
	retry := t.sendWhile(ctx, r, func(a answer) bool { return a.err == nil && !a.confirmed && !t.hasID(a) })
	seen := "After a hang-up, the retry got " + t.describe(retry)
	switch {
	case early.confirmed:
		found := t.judgeReplay(ctx, "the retry", early, retry)
		found.detail = "The answer came before the hang-up. " + found.detail
		return found
	case retry.confirmed:
	case t.hasID(retry):
		return Warn.because("%s. That names a write, but only to a client that knows where to look: replay the first answer.", seen)
	case retry.unjudgeable() || !t.newKeyWorks(ctx):
		return Inconclusive.because("%s.", seen)
	case t.refusesRepeats && retry.refused():
		return Warn.because("%s. A plain repeat is refused too, so this does not show whether the key is stuck.", seen)
	case retry.inProgress():
		return Fail.because("%s for all of --patience (%s). The key is stuck: finish the work, or free "+
			"the key, when a client leaves. If it is freed later, raise --patience.", seen, t.patience)
	case retry.serverError():
		return Fail.because("%s, though a new key works. The client cannot learn whether its write was made.", seen)
	default:
		return Inconclusive.because("%s.", seen)
	}
	// The abandoned attempt may still be at work, and replace the key's id when it ends.
	_ = timing.Sleep(ctx, t.latency) // Run notices a ctx that has ended
	if found := t.judgeReplay(ctx, "its repeat, both after a hang-up,", retry, t.resend(ctx, r)); found.verdict != Pass {
		return found
	}
	return Pass.because("%s, and its repeat was replayed.", seen)
}
