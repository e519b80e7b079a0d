package check

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/timing"
)

// A probe tries one thing that a client may do.
type probe struct {
	name, title string
	run         func(*trial, context.Context) finding
	// uncounted is for writes that the count command may be unable to see: only their ids are judged.
	uncounted bool
}

func probes() []probe {
	return []probe{
		{name: "repeat", title: "a repeat", run: (*trial).repeat},
		{name: "new-key", title: "a new key, same body", run: (*trial).newKey},
		{name: "changed-body", title: "a changed body", run: (*trial).changedBody},
		{name: "reordered-json", title: "reordered JSON", run: (*trial).reorderedJSON},
		{name: "concurrent", title: fmt.Sprintf("%d at once", burstSize), run: (*trial).concurrent},
		{name: "hang-up", title: "a hang-up, a retry", run: (*trial).hangUpAndRetry},
		{name: "other-user", title: "a second user", run: (*trial).otherUser, uncounted: true},
	}
}

type finding struct {
	verdict Verdict
	detail  string
}

func (v Verdict) because(format string, args ...any) finding {
	return finding{v, fmt.Sprintf(format, args...)}
}

func (t *trial) firstWriteFailed(a answer) finding {
	return Inconclusive.because("The first request got %s.", t.describe(a))
}

// judgeReplay compares the answer to a repeat with the answer that confirmed the write.
func (t *trial) judgeReplay(what string, first, again answer) finding {
	seen := fmt.Sprintf("The write got %s, and %s got %s.", t.describe(first), what, t.describe(again))
	switch {
	case again.id == first.id:
		return Pass.because("%s", seen)
	case again.confirmed():
		return Fail.because("%s One key made two writes, so a retry makes a duplicate.", seen)
	case again.err != nil || again.overloaded():
		return Inconclusive.because("%s", seen)
	default:
		return Fail.because("%s A client that lost the first answer never learns the id: replay it.", seen)
	}
}

func (t *trial) repeat(ctx context.Context) finding {
	r, first := t.firstWrite(ctx)
	if !first.confirmed() {
		return t.firstWriteFailed(first)
	}
	again := t.resend(ctx, r)
	found := t.judgeReplay("its repeat", first, again)
	if found.verdict == Fail && again.confirmed() {
		found.detail += fmt.Sprintf(" The key was in %s; --key-header and --quote-key change that.", t.endpoint.keyHeader)
	}
	return found
}

func (t *trial) newKey(ctx context.Context) finding {
	r, first := t.firstWrite(ctx)
	if first.refused() {
		return Inconclusive.because("The same body under a new key got %s. The check needs a body "+
			"that can be written many times: leave out what must be unique.", t.describe(first))
	}
	if !first.confirmed() {
		return t.firstWriteFailed(first)
	}
	second := t.send(ctx, newRequest(r.body))
	switch {
	case !second.confirmed():
		return Inconclusive.because("The same body under a new key got %s.", t.describe(second))
	case second.id == first.id:
		return Fail.because("Two keys both got %s. Whoever orders the same thing twice gets it once: "+
			"tell requests apart by their key, not their content.", t.describe(second))
	}
	return Pass.because("One key got %s, and another %s.", t.describe(first), t.describe(second))
}

func (t *trial) changedBody(ctx context.Context) finding {
	changed := t.bodies.changed
	if changed == nil {
		return Skipped.because("The body has no single whole amount or quantity to change: give --changed-body FILE.")
	}
	r, first := t.firstWrite(ctx)
	if !first.confirmed() {
		return t.firstWriteFailed(first)
	}
	second := t.send(ctx, request{key: r.key, body: changed})
	seen := fmt.Sprintf("Under a used key, %s got %s.", changed.name, t.describe(second))
	switch {
	case second.err != nil || second.overloaded():
		return Inconclusive.because("%s", seen)
	case second.id == first.id:
		return Fail.because("%s That is the first body's id: bodies are not compared, so the client is told "+
			"of a success that it did not ask for. Answer 400, 409 or 422.", seen)
	case second.confirmed():
		return Fail.because("%s One key made two writes. Answer 400, 409 or 422.", seen)
	case !second.refused():
		return Fail.because("%s That is no refusal. Answer 400, 409 or 422.", seen)
	}
	if found := t.judgeReplay("its repeat after a refused change", first, t.resend(ctx, r)); found.verdict != Pass {
		return found
	}
	if alone := t.send(ctx, newRequest(changed)); !alone.accepted() {
		return Warn.because("%s That proves nothing, since under a new key it got %s. Give a valid "+
			"--changed-body.", seen, t.describe(alone))
	}
	if !second.keyRefused() {
		return Warn.because("%s Clients expect 400, 409 or 422.", seen)
	}
	return Pass.because("Under a used key, %s was refused with %d.", changed.name, second.status)
}

func (t *trial) reorderedJSON(ctx context.Context) finding {
	if t.bodies.reordered == nil {
		return Skipped.because("The body is not JSON that can be reordered.")
	}
	r, first := t.firstWrite(ctx)
	if !first.confirmed() {
		return t.firstWriteFailed(first)
	}
	second := t.send(ctx, request{key: r.key, body: t.bodies.reordered})
	if second.refused() && !second.overloaded() {
		return Warn.because("The same JSON, reordered and respaced, got %s. That is safe, but a client that "+
			"encodes its body anew cannot retry: compare decoded values, not bytes.", t.describe(second))
	}
	return t.judgeReplay("the reordered repeat", first, second)
}

func (t *trial) concurrent(ctx context.Context) finding {
	r := newRequest(t.bodies.original)
	answers := t.burst(ctx, r)
	last := t.resend(ctx, r)
	ids := map[string]bool{}
	var odd []answer
	for _, a := range append(slices.Clone(answers), last) {
		if a.confirmed() {
			ids[a.id] = true
		} else if !a.inProgress() && !a.overloaded() {
			odd = append(odd, a)
		}
	}
	seen := fmt.Sprintf("One key got %s", countStatuses(answers))
	switch {
	case len(ids) > 1:
		return Fail.because("%s, with %d different ids. A request went ahead while another held the key: "+
			"take the key under a unique constraint, not by a look and then an insert.", seen, len(ids))
	case len(ids) == 0:
		return Inconclusive.because("%s, and a later repeat %s.", seen, t.describe(last))
	case !last.confirmed():
		return t.judgeReplay("a repeat after the burst", answers[slices.IndexFunc(answers, answer.confirmed)], last)
	case len(odd) > 0:
		return Warn.because("%s, with one id. A request that loses the race should wait or get 409, "+
			"but one got %s.", seen, t.describe(odd[0]))
	}
	return Pass.because("%s, with one id.", seen)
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
	retry := t.resend(ctx, r)
	seen := fmt.Sprintf("After a hang-up, the retry got %s", t.describe(retry))
	switch {
	case early.confirmed():
		found := t.judgeReplay("the retry", early, retry)
		found.detail = "The answer came before the hang-up. " + found.detail
		return found
	case retry.inProgress():
		return Fail.because("%s for all of --patience (%s). The key is stuck: finish the work, or free "+
			"the key, when a client leaves.", seen, t.patience)
	case retry.status/100 == 5 && !retry.overloaded() && t.send(ctx, newRequest(r.body)).confirmed():
		return Fail.because("%s, though a new key works. The client cannot learn whether its write was made.", seen)
	case !retry.confirmed():
		return Inconclusive.because("%s.", seen)
	}
	// The abandoned attempt may still be at work, and replace the key's id when it ends.
	_ = timing.Sleep(ctx, t.latency) // Run notices a ctx that has ended
	if found := t.judgeReplay("its repeat, both after a hang-up,", retry, t.resend(ctx, r)); found.verdict != Pass {
		return found
	}
	return Pass.because("%s, and so did its repeat.", seen)
}

func (t *trial) otherUser(ctx context.Context) finding {
	if t.endpoint.otherHeader == nil {
		return Skipped.because("Give a second user's header with --other-user.")
	}
	r, first := t.firstWrite(ctx)
	if !first.confirmed() {
		return t.firstWriteFailed(first)
	}
	r.otherUser = true
	second := t.send(ctx, r)
	seen := fmt.Sprintf("With the first user's key, the second got %s", t.describe(second))
	switch {
	case second.id == first.id:
		return Fail.because("%s, which is the first user's. Keys are shared, so one user can read "+
			"another's answer and lose their own write: scope each key to its user.", seen)
	case second.confirmed():
		return Pass.because("%s, a new one.", seen)
	case !second.refused() || second.overloaded():
		return Inconclusive.because("%s.", seen)
	}
	own := newRequest(r.body)
	own.otherUser = true
	if t.send(ctx, own).accepted() {
		return Warn.because("%s, but was accepted with a new key. Nothing leaked, yet one user's key "+
			"blocks another's: scope each key to its user.", seen)
	}
	return Warn.because("%s. That proves nothing, since a new key failed too. Check --other-user, and "+
		"leave out of the body whatever names the first user, such as a tenant.", seen)
}
