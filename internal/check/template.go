package check

import (
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"uuid"
)

// Marks hold the places of a request's own values in a body or a URL. uniqueMark is a number, so
// that a JSON body stays valid with it both inside quotes and outside them.
const (
	uniqueMark = "907162534081726"
	keyMark    = "key-5d1c0e7a-mark"
)

var (
	uniqueTag = regexp.MustCompile(`\{\{ *unique *\}\}`)
	anyMark   = regexp.MustCompile(uniqueMark + "|" + keyMark)
)

// A request is what one attempt sends.
type request struct {
	key, unique         string
	body                *body
	otherUser, otherURL bool
}

// newRequest is a new write. Its unique value has 15 digits, which a float64 holds exactly.
func newRequest(b *body) request {
	return request{key: uuid.NewV4().String(), unique: strconv.FormatInt(1e14+rand.Int64N(9e14), 10), body: b}
}

// with is the same write, under the same key, with another body.
func (r request) with(b *body) request {
	r.body = b
	return r
}

// fill puts the request's values in the places of the marks.
func (r request) fill(text string) string {
	return strings.NewReplacer(uniqueMark, r.unique, keyMark, r.key).Replace(text)
}

func markUnique(text string) string { return uniqueTag.ReplaceAllString(text, uniqueMark) }
