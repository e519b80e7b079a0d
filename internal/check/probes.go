package check

import (
	"context"
	"fmt"
)

// A probe tries one thing that a client may do.
type probe struct {
	name, title string
	run         func(*trial, context.Context) finding
	// learn makes the writes that later probes depend on, if this one is skipped.
	learn func(*trial, context.Context) finding
	// uncounted is for writes that the count command may or may not see: only their answers are judged.
	uncounted bool
}

func probes() []probe {
	return []probe{
		{name: "repeat", title: "a repeat", run: (*trial).repeat, learn: (*trial).writeOnce},
		{name: "new-key", title: "a new key, same body", run: (*trial).newKey, learn: (*trial).newKey},
		{name: "changed-body", title: "a changed body", run: (*trial).changedBody},
		{name: "reordered-json", title: "reordered JSON", run: (*trial).reorderedJSON},
		{name: "concurrent", title: fmt.Sprintf("%d at once", burstSize), run: (*trial).concurrent},
		{name: "hang-up", title: "a hang-up, a retry", run: (*trial).hangUpAndRetry},
		{name: "other-user", title: "a second user", run: (*trial).otherUser, uncounted: true},
		{name: "other-operation", title: "another operation", run: (*trial).otherOperation, uncounted: true},
		{name: "stored-refusal", title: "a corrected body", run: (*trial).storedRefusal, uncounted: true},
		{name: "downstream-fails", title: "a dependency fails", run: (*trial).downstreamFails},
	}
}

func probeNames() (names []string) {
	for _, p := range probes() {
		names = append(names, p.name)
	}
	return names
}

type finding struct {
	verdict Verdict
	detail  string
	// duplicate, if set, is what was seen for a failure that rests on two ids. The count must bear it out.
	duplicate string
	// ifNoEffect, if set, explains a count that falls short, which is then no failure.
	ifNoEffect string
}

func (v Verdict) because(format string, args ...any) finding {
	return finding{verdict: v, detail: fmt.Sprintf(format, args...)}
}

func (f finding) asDuplicate(seen string) finding {
	f.duplicate = seen
	return f
}

func (t *trial) firstWriteFailed(a answer) finding {
	found := Inconclusive.because("The first request got %s.", t.describe(a))
	switch {
	case a.accepted():
		found.detail += " Name its id with --id-path or --id-header, or give --count-cmd."
	case a.keyRefused() && !t.hasUnique():
		found.detail += " If a field of the body must be unique, write {{unique}} in it. If the key belongs in the body, give --key-path."
	}
	return found
}
