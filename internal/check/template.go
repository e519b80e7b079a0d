package check

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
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
	return request{key: uuid.NewString(), unique: strconv.FormatInt(1e14+rand.Int64N(9e14), 10), body: b}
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

// markKey puts keyMark at a path in a JSON body, or in a field of a form. What is missing is added.
func markKey(text, path string) (string, error) {
	if isJSON(text) {
		return markKeyInJSON(text, strings.Split(path, "."))
	}
	if _, err := url.ParseQuery(text); err != nil || strings.ContainsAny(text, "{<\n") {
		return "", errors.New("the body is neither valid JSON nor a form")
	}
	for _, f := range formFields(text) {
		if f.name == path && strings.HasSuffix(text[:f.offset], "=") {
			return f.replace(text, keyMark), nil
		}
	}
	return strings.TrimPrefix(text+"&"+url.QueryEscape(path)+"="+keyMark, "&"), nil
}

func markKeyInJSON(text string, names []string) (string, error) {
	kind := jsontext.Value(text).Kind()
	if len(names) == 0 {
		if kind == '{' || kind == '[' {
			return "", errors.New("it names an object or an array, and a key is a string")
		}
		return `"` + keyMark + `"`, nil
	}
	all := members(text)
	if i := slices.IndexFunc(all, func(f field) bool { return f.name == names[0] }); i >= 0 {
		value, err := markKeyInJSON(all[i].value, names[1:])
		return all[i].replace(text, value), err
	}
	if kind != '{' {
		return "", fmt.Errorf("the body has no object to hold %.40q", names[0])
	}
	member := `"` + keyMark + `"`
	for i, name := range slices.Backward(names) {
		quoted, _ := jsontext.AppendQuote(nil, name) // it replaces invalid UTF-8 and goes on
		if member = string(quoted) + ":" + member; i > 0 {
			member = "{" + member + "}"
		}
	}
	if len(all) > 0 {
		member += ","
	}
	return strings.Replace(text, "{", "{"+member, 1), nil
}
