package check

import (
	"context"
	"strings"
)

// This file has the probes that take a used key to where it should mean nothing.

// A scope is such a place: another user, or another operation.
type scope struct {
	// enter takes a request there.
	enter func(request) request
	// lead begins a sentence about what it got there.
	lead string
	// shared and refused end that sentence, after the first write's answer and after a refusal of the key.
	shared  string
	refused finding
	// remedy helps with a request that is refused there under any key.
	remedy string
}

func (t *trial) otherUser(ctx context.Context) finding {
	if t.endpoint.otherHeader == nil {
		return Skipped.because("Give a second user's header with --other-user.")
	}
	return t.tryScope(ctx, scope{
		enter: func(r request) request { r.otherUser = true; return r },
		lead:  "With the first user's key, the second got",
		shared: "which is the first user's answer. Keys are shared, so one user can read another's answer and " +
			"lose their own write: scope each key to its user.",
		refused: Warn.because("but was accepted with a new key. Nothing leaked, yet one user's key blocks " +
			"another's: scope each key to its user."),
		remedy: "Check --other-user, and leave out of the body whatever names the first user, such as a tenant.",
	})
}

func (t *trial) otherOperation(ctx context.Context) finding {
	if t.endpoint.otherURL == nil {
		return Skipped.because("Give another operation's URL with --other-url.")
	}
	return t.tryScope(ctx, scope{
		enter: func(r request) request {
			if r.otherURL = true; r.body == t.bodies.original {
				r.body = t.bodies.other
			}
			return r
		},
		lead: "Under a used key, the other operation got",
		shared: "which is the first operation's answer. The client is told of a success for work that was " +
			"never done: store the method and the path with each key, and compare them.",
		refused: Pass.because("and was accepted with a new key."),
		remedy:  "Check --other-url, and give a body that it accepts with --other-body.",
	})
}

func (t *trial) tryScope(ctx context.Context, s scope) finding {
	r, first := t.finishedWrite(ctx)
	if !first.confirmed {
		return t.firstWriteFailed(first)
	}
	second := t.sendWhile(ctx, s.enter(r), answer.overloaded)
	seen := s.lead + " " + t.describe(second)
	switch {
	case second.sameID(first):
		return t.judgeSameID(ctx, s, seen)
	case second.accepted():
		return Pass.because("%s, which is not the first answer.", seen)
	case !second.refused():
		return Inconclusive.because("%s.", seen)
	case t.hasUnique() && t.acceptsNewUnique(ctx, s, false):
		return Pass.because("%s, but was accepted under a used key with a new {{unique}}.", seen)
	case t.send(ctx, s.enter(newRequest(r.body))).accepted():
		return s.refused.verdict.because("%s, %s", seen, s.refused.detail)
	default:
		return Warn.because("%s. That proves nothing, since a new key failed too. %s", seen, s.remedy)
	}
}

// acceptsNewUnique shows whether it was the unique value, and not the key, that was known in the scope.
func (t *trial) acceptsNewUnique(ctx context.Context, s scope, needsOwnID bool) bool {
	r, first := t.finishedWrite(ctx)
	r.unique = newRequest(r.body).unique
	second := t.sendWhile(ctx, s.enter(r), answer.overloaded)
	return first.confirmed && second.accepted() && (!needsOwnID || !second.sameID(first))
}

// judgeSameID rules out the ways in which a write of its own can have the id of the first.
func (t *trial) judgeSameID(ctx context.Context, s scope, seen string) finding {
	if t.hasUnique() && !t.oneID && t.acceptsNewUnique(ctx, s, true) {
		return Pass.because("%s, as did the first write, but a used key with a new {{unique}} got an id of its own.", seen)
	}
	spare, ahead := t.finishedWrite(ctx)
	r, first := t.finishedWrite(ctx)
	second := t.sendWhile(ctx, s.enter(r), answer.overloaded)
	switch {
	case !ahead.confirmed || !first.confirmed || !second.accepted():
		return Inconclusive.because("%s, as did the first write. A second try, to rule out chance, was not accepted.", seen)
	case !second.sameID(first):
		// Two counters were level, and the spare write has put one of them ahead.
		return Pass.because("%s, as did the first write, but by chance: a second try got an id of its own.", seen)
	}
	// An id may also be made from the request. A key that is new there accepts any body.
	if changed := t.bodies.changed; changed != nil && t.send(ctx, spare.with(changed)).refused() {
		there := t.sendWhile(ctx, s.enter(spare.with(changed)), answer.overloaded)
		if there.accepted() && !t.send(ctx, s.enter(spare.with(t.bodies.original))).sameID(ahead) {
			return Pass.because("%s, as did the first write, but the key is its own there: it accepts another body.", seen)
		}
		if there.refused() && t.send(ctx, s.enter(newRequest(changed))).accepted() {
			return Fail.because("%s, %s", seen, s.shared)
		}
	}
	if t.oneID || strings.Contains(first.id, r.key) || strings.Contains(first.id, r.unique) {
		return Warn.because("%s. That proves nothing, since a write of its own could get the same.", seen)
	}
	return Fail.because("%s, %s", seen, s.shared)
}
