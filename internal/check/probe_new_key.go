package check

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/check/fields"
)

// Obstacles to the probes that follow.
const (
	writtenOnce = "It needs a new write, and this request makes only one."
	noWayToTell = "It needs ids that tell writes apart, or --count-cmd."
)

var (
	namesReference = regexp.MustCompile(`(?i)ref|id$|number|no$|invoice|order|nonce|token|key|name|mail|code`)
	namesKey       = regexp.MustCompile(`(?i)idempoten|client.?(request.?)?token`)
)

// newKey also learns whether the endpoint's later answers can be judged.
func (t *trial) newKey(ctx context.Context) finding {
	var answers [2]answer
	for i := range answers {
		_, answers[i] = t.write(ctx)
		if !answers[i].confirmed {
			return t.newKeyRefused(answers[i])
		}
	}
	first, second := answers[0], answers[1]
	if !first.sameID(second) {
		found := Pass.because("One key got %s, and another %s.", t.describe(first), t.describe(second))
		if t.hasUnique() {
			found.detail += " The requests differed in {{unique}}."
		}
		return found
	}

	t.oneID = true
	seen := fmt.Sprintf("Two keys both got %s.", t.describe(second))
	switch {
	case t.endpoint.idempotentMethod():
		return Pass.because("%s That is right for a %s of one resource.", seen, t.endpoint.method)
	case t.contentIsTheKey(ctx, first):
		t.obstacle = writtenOnce
		return Fail.because("%s Another amount got another id. Whoever orders the same thing twice gets it "+
			"once: tell requests apart by their key, not their content.", seen)
	case t.counter != nil:
		found := Pass.because("%s", seen)
		found.ifNoEffect = "The endpoint takes the same body for the same write, or its effects come later than --patience. " + t.uniqueAdvice()
		return found
	}
	t.obstacle = noWayToTell
	return Inconclusive.because("%s %s If every write has this id, give --count-cmd, or point --id-path at "+
		"something that each write changes.", seen, t.uniqueAdvice())
}

func (t *trial) newKeyRefused(a answer) finding {
	seen := fmt.Sprintf("The same request under a new key got %s.", t.describe(a))
	if !a.refused() || a.status == http.StatusUnauthorized {
		return Inconclusive.because("%s", seen)
	}
	t.obstacle = writtenOnce
	if t.endpoint.deletes() {
		return Pass.because("%s That is right once the resource is gone.", seen)
	}
	return Inconclusive.because("%s %s If the operation can be done only once, add --skip new-key.", seen, t.uniqueAdvice())
}

// contentIsTheKey tells an endpoint that merges equal bodies from a correct one that always
// answers with one id, or that finds the write by a reference in the body.
func (t *trial) contentIsTheKey(ctx context.Context, first answer) bool {
	if _, found := t.constantField(namesReference); found || first.id == "" || t.bodies.raised == nil {
		return false
	}
	raised := t.send(ctx, newRequest(t.bodies.raised))
	return raised.confirmed && !raised.sameID(first)
}

func (t *trial) uniqueAdvice() string {
	if path, found := t.constantField(namesKey); found && t.endpoint.keyPath == "" {
		return fmt.Sprintf("The body's %.60q looks like a key: name it with --key-path.", path)
	}
	if t.hasUnique() {
		return "Write {{unique}} in each field that must be unique."
	}
	return "If a field of the body must be unique, write {{unique}} in it."
}

// constantField finds a field with such a name whose value is the same in every request.
func (t *trial) constantField(name *regexp.Regexp) (path string, found bool) {
	all := fields.Leaves(t.bodies.original.text)
	i := slices.IndexFunc(all, func(l fields.Leaf) bool { return name.MatchString(l.Name) && !anyMark.MatchString(l.Value) })
	if i < 0 {
		return "", false
	}
	return t.secrets.Field(all[i].Path...), true
}

func (c *Check) hasUnique() bool {
	return strings.Contains(c.bodies.original.text, uniqueMark) || strings.Contains(c.endpoint.url.RequestURI(), uniqueMark)
}
