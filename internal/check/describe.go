package check

import (
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/retrylab/retrylab/internal/check/fields"
)

// describe puts an answer into words, to follow "got". It quotes nothing but names, since an answer
// may echo the request or hold secrets of its own. Even an id may be one, so it becomes a letter.
func (t *trial) describe(a answer) string {
	switch {
	case a.err != nil:
		return fmt.Sprintf("no usable answer (%s)", a.err)
	case a.confirmed && a.id == "":
		return strconv.Itoa(a.status)
	case a.confirmed:
		return fmt.Sprintf("%d with id %s", a.status, t.letterOf(a.id))
	case a.status/100 == 3 && !a.accepted():
		return fmt.Sprintf("%d, a redirect, which is never followed: give the final URL", a.status)
	case !a.accepted():
		return fmt.Sprintf("%d (%s)", a.status, t.outline(a, t.errorCode(a)))
	case t.endpoint.idSource == idInHeader:
		return fmt.Sprintf("%d with no header %s (%s)", a.status, t.endpoint.idHeader, t.outline(a, t.likelyID(a)))
	default:
		return fmt.Sprintf("%d with no id at --id-path %q (%s)", a.status, t.endpoint.idPath, t.outline(a, t.likelyID(a)))
	}
}

// letterOf goes by the order in which the probe met its ids.
func (t *trial) letterOf(id string) string {
	var ids Letters
	for _, s := range t.steps {
		for _, a := range s.answers {
			ids.Of(a.id)
		}
	}
	return ids.Of(id)
}

func (t *trial) outline(a answer, more string) string {
	kind, _, _ := mime.ParseMediaType(a.header.Get("Content-Type"))
	if a.body == "" {
		kind = "no body"
	} else if !t.secrets.Allows(kind) {
		kind = "a body of unknown type"
	}
	return strings.Join(slices.DeleteFunc([]string{http.StatusText(a.status), kind, more}, func(part string) bool { return part == "" }), ", ")
}

// errorCode looks where well-known APIs put one. A refusal with an id may be the write itself, whose code is data.
func (t *trial) errorCode(a answer) string {
	if !fields.IsJSON(a.body) {
		return ""
	}
	paths := []fields.Path{"error.code", "errors.0.code", "error_code", "errorCode", "error.type", "error"}
	if t.endpoint.idInBody(a) == "" {
		paths = append(paths, "code", "type")
	}
	for _, path := range paths {
		if code := path.Get(a.body); t.secrets.Allows(code) {
			return "code " + code
		}
	}
	return ""
}

// likelyID names the least nested field that sounds like an id.
func (t *trial) likelyID(a answer) string {
	ids := slices.DeleteFunc(fields.Leaves(a.body), func(l fields.Leaf) bool { return !namesID.MatchString(l.Name) })
	if len(ids) == 0 || !fields.IsJSON(a.body) {
		return ""
	}
	id := slices.MinFunc(ids, func(a, b fields.Leaf) int { return len(a.Path) - len(b.Path) })
	return "with a field " + t.secrets.Field(id.Path...)
}

// Letters names values A, B, C and so on, and then by number. An empty value has no name.
type Letters []string

// Of returns the name of a value, which gets the next one if it is new.
func (l *Letters) Of(value string) string {
	if value == "" {
		return ""
	}
	if !slices.Contains(*l, value) {
		*l = append(*l, value)
	}
	i := slices.Index(*l, value)
	if i < 26 {
		return string(rune('A' + i))
	}
	return strconv.Itoa(i + 1)
}
