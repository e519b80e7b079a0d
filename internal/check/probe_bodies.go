package check

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/retrylab/retrylab/internal/check/fields"
)

// This file has the probes that send two bodies under one key.

func (t *trial) changedBody(ctx context.Context) finding {
	changed := t.bodies.changed
	if changed == nil {
		return Skipped.because("The body has no clear amount or quantity to change: give --changed-body FILE.")
	}
	r, first := t.finishedWrite(ctx)
	if !first.confirmed {
		return t.firstWriteFailed(first)
	}
	second := t.send(ctx, r.with(changed))
	seen := fmt.Sprintf("Under a used key, %s got %s.", changed.name, t.describe(second))
	switch {
	case second.unjudgeable():
		return Inconclusive.because("%s", seen)
	case second.sameID(first) && t.endpoint.method == http.MethodPut:
		return t.judgeChangedPut(seen, second)
	case second.sameID(first) && !t.oneID && shows(second, changed, t.bodies.original):
		return Fail.because("%s That is the first body's id with the second body's values: a reused key "+
			"changes an earlier write, or seems to. Answer 400, 409 or 422.", seen)
	case second.sameID(first) && !t.oneID:
		return Fail.because("%s That is the first body's id: bodies are not compared, so the client is told "+
			"of a success that it did not ask for. Answer 400, 409 or 422.", seen)
	case second.confirmed && !t.oneID && second.deferred() == first.deferred():
		return Fail.because("%s One key made two writes. Answer 400, 409 or 422.", seen).asDuplicate(seen)
	case second.serverError() && !t.newKeyWorks(ctx):
		return Inconclusive.because("%s A new key fails too.", seen)
	case !second.refused():
		return Fail.because("%s That is no refusal. Answer 400, 409 or 422.", seen)
	}
	if found := t.judgeReplay(ctx, "its repeat after a refused change", first, t.resend(ctx, r)); found.verdict != Pass {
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

// judgeChangedPut allows what a PUT is for: a second body replaces the first, whatever its key.
func (t *trial) judgeChangedPut(seen string, a answer) finding {
	switch {
	case shows(a, t.bodies.changed, t.bodies.original):
		return Pass.because("%s The answer shows the change, which a PUT may make.", seen)
	case shows(a, t.bodies.original, t.bodies.changed):
		return Fail.because("%s The answer still shows the first body, so the client is told of a change "+
			"that was not made. Make the change, or answer 400, 409 or 422.", seen)
	default:
		return Warn.because("%s The answer does not show whether this PUT was applied, or the first one replayed.", seen)
	}
}

// shows reports whether an answer has a field of one body that the other body lacks.
func shows(a answer, one, other *body) bool {
	own := map[[2]string]bool{}
	for _, l := range fields.Leaves(one.text) {
		own[[2]string{l.Name, l.Value}] = true
	}
	for _, l := range fields.Leaves(other.text) {
		delete(own, [2]string{l.Name, l.Value})
	}
	return slices.ContainsFunc(fields.Leaves(a.body), func(l fields.Leaf) bool { return own[[2]string{l.Name, l.Value}] })
}

func (t *trial) reorderedJSON(ctx context.Context) finding {
	if t.bodies.reordered == nil {
		return Skipped.because("The body is not JSON that can be reordered.")
	}
	r, first := t.finishedWrite(ctx)
	if !first.confirmed {
		return t.firstWriteFailed(first)
	}
	second := t.send(ctx, r.with(t.bodies.reordered))
	if second.refused() && !second.mentions(first) {
		return Warn.because("The same JSON, reordered and respaced, got %s. That is safe, but a client that "+
			"encodes its body anew cannot retry: compare decoded values, not bytes.", t.describe(second))
	}
	return t.judgeReplay(ctx, "the reordered repeat", first, second)
}

func (t *trial) storedRefusal(ctx context.Context) finding {
	if t.bodies.invalid == nil {
		return Skipped.because("Give a body that the endpoint refuses with --invalid-body.")
	}
	r := newRequest(t.bodies.invalid)
	refusal := t.send(ctx, r)
	if refusal.unjudgeable() {
		return Inconclusive.because("The invalid body got %s.", t.describe(refusal))
	}
	if !refusal.refused() {
		return Warn.because("The invalid body got %s. That proves nothing: give an --invalid-body that gets a 4xx.", t.describe(refusal))
	}
	r.body = t.bodies.original
	good := t.send(ctx, r)
	seen := fmt.Sprintf("After a refusal with %d, a good body under the same key got %s.", refusal.status, t.describe(good))
	switch {
	case good.confirmed:
		if found := t.judgeReplay(ctx, "its repeat, both after a refusal,", good, t.resend(ctx, r)); found.verdict != Pass {
			return found
		}
		return Pass.because("%s", seen)
	case good.unjudgeable():
		return Inconclusive.because("%s", seen)
	case !t.newKeyWorks(ctx):
		return Inconclusive.because("%s A new key fails too.", seen)
	default:
		return Warn.because("%s A refusal uses up its key. Some APIs mean that: tell clients to make a new "+
			"key when they correct a request.", seen)
	}
}
