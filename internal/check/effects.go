package check

import (
	"context"
	"fmt"
	"net/http"
	"slices"
)

// A tally is the effects that a probe had, and the range that is right.
type tally struct{ effects, least, most int }

// count reads the effects of the trial.
func (t *trial) count(ctx context.Context, found finding) (tally, error) {
	least, most := t.expectedEffects()
	most += t.counter.overdue
	awaited := least
	if found.duplicate != "" {
		awaited = most + 1
	} else if found.verdict == Fail {
		awaited = 0
	}
	effects, err := t.counter.advance(ctx, awaited, t.latency)
	t.counter.overdue = max(0, t.counter.overdue+least-effects)
	return tally{effects, least, most}, err
}

// expectedEffects allows one effect a key: certainly where it was accepted, and perhaps where it
// got anything but refusals.
func (t *trial) expectedEffects() (least, most int) {
	certain, possible := map[string]bool{}, map[string]bool{}
	for _, s := range t.steps {
		for _, a := range s.answers {
			if a.confirmed {
				certain[s.key] = true
			}
			if !a.refused() || s.replyLost {
				possible[s.key] = true
			}
		}
	}
	if t.oneID && t.endpoint.idempotentMethod() && t.counter.moved {
		return 0, len(possible) // the resource is already as it was asked to be
	}
	return len(certain), len(possible)
}

func (t *trial) judgeEffects(found finding, n tally) finding {
	right := min(max(n.effects, n.least), n.most)
	seen := fmt.Sprintf("%s The count moved by %d, where %d was right", found.detail, n.effects, right)
	if right > 1 && right == n.least {
		seen += fmt.Sprintf(" for the probe's %d writes", right)
	}
	seen += "."
	switch {
	case n.effects == right && found.duplicate != "":
		return Inconclusive.because("%s Yet the count moved by %d, which is right. Either the id is not the write's "+
			"own (see --id-path), or --count-cmd does not see the second write.", found.duplicate, n.effects)
	case n.effects == right && found.verdict == Pass && t.oneID:
		return Pass.because("%s The count moved by %d, which is right.", found.detail, n.effects)
	case n.effects == right:
		return found
	case found.verdict == Fail:
		return Fail.because("%s", seen)
	case n.effects > n.most:
		return Fail.because("%s The work was done again, and the answers hide it. Take the key before "+
			"the work, commit both together, and keep the key once anything is written.", seen)
	case found.ifNoEffect != "":
		t.obstacle = writtenOnce
		return Inconclusive.because("%s The count moved by %d, not %d. %s", found.detail, n.effects, right, found.ifNoEffect)
	case t.got(http.StatusAccepted):
		return Inconclusive.because("%s A 202 promises the effect for later: raise --patience.", seen)
	default:
		return Fail.because("%s A write was confirmed but had no effect.", seen)
	}
}

func (t *trial) got(status int) bool {
	return slices.ContainsFunc(t.steps, func(s step) bool {
		return slices.ContainsFunc(s.answers, func(a answer) bool { return a.status == status })
	})
}
