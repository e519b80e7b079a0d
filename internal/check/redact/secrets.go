package redact

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	// MaxWords is how many different words Secrets keeps.
	MaxWords      = 1000
	maxWordLength = 8 << 10
	// minSearched is the shortest word that is looked for in other text. A shorter one matches by chance.
	minSearched = 4
	hidden      = "***"
)

var (
	// quoted matches what may be a body or a value: anything in brackets or quotes, a query, a URL's password.
	quoted = regexp.MustCompile(`\{.*|<\w.*|"[^"]*"?|\?\S+|//[^/\s]*@`)
	// assigned captures what stands before a value that is given a name or a scheme.
	assigned = regexp.MustCompile(`(?i)(\w=|\b(?:bearer|basic) +|(?:password|secret|token|key|auth|authorization|cookie|signature)'?: *(?:bearer +|basic +)?)\S+`)
	word     = regexp.MustCompile(`[\w+=-]+`)

	nameShape = regexp.MustCompile(`^[\w.+/-]{1,60}$`)
	namePart  = regexp.MustCompile(`[A-Za-z0-9]+`)
)

// Secrets are the words that requests carried. Any of them may be a credential or personal data.
type Secrets struct {
	words []string // longest first
	// Partial means that more was sent than is kept, so no text can be made safe.
	Partial bool
}

// Add notes the words of some values.
func (s *Secrets) Add(values ...string) {
	for _, value := range values {
		for w := range strings.FieldsFuncSeq(value, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`;,=<>"`, r) }) {
			switch {
			case s.Partial:
				return
			case slices.Contains(s.words, w):
			case len(s.words) == MaxWords || len(w) > maxWordLength:
				s.Partial = true
			default:
				place, _ := slices.BinarySearchFunc(s.words, w, func(a, b string) int { return len(b) - len(a) })
				s.words = slices.Insert(s.words, place, strings.Clone(w))
			}
		}
	}
}

// AddRequest notes the query and the headers, with the user and password of Basic.
func (s *Secrets) AddRequest(address *url.URL, header http.Header) {
	for name, values := range header {
		if slices.Contains([]string{"Accept", "Accept-Encoding", "Connection", "Content-Length", "Content-Type", "User-Agent"}, name) {
			continue
		}
		s.Add(values...)
		for part := range strings.FieldsSeq(strings.Join(values, " ")) {
			if plain, err := base64.StdEncoding.DecodeString(part); err == nil {
				s.Add(strings.Split(string(plain), ":")...)
			}
		}
	}
	for pair := range strings.SplitSeq(address.RawQuery, "&") {
		value := pair[strings.Index(pair, "=")+1:] // all of it, if it has no name
		plain, _ := url.QueryUnescape(value)
		s.Add(value, plain)
	}
}

// Line makes a program's output one short line, without what may be a credential or a body.
func (s *Secrets) Line(text string) string {
	if s.Partial {
		return hidden
	}
	line := strings.Join(strings.Fields(text), " ")
	line = assigned.ReplaceAllString(quoted.ReplaceAllString(line, hidden), "${1}"+hidden)
	for _, secret := range s.words {
		if len(secret) >= minSearched {
			line = strings.ReplaceAll(line, secret, hidden)
		}
	}
	line = word.ReplaceAllStringFunc(line, func(w string) string {
		if Generated(w) {
			return hidden
		}
		return w
	})
	return shorten(Printable(line))
}

// Allows reports whether a name may be printed: that of a field, a header, a media type or an
// error. It must be made of words, and echo nothing that was sent.
func (s *Secrets) Allows(name string) bool {
	const maxDigits = 6
	if !nameShape.MatchString(name) || count(name, unicode.IsDigit) > maxDigits || slices.ContainsFunc(namePart.FindAllString(name, -1), Generated) {
		return false
	}
	name = strings.ToLower(name)
	return !s.Partial && !slices.ContainsFunc(s.words, func(secret string) bool {
		secret = strings.ToLower(secret)
		return name == secret || len(secret) >= minSearched && strings.Contains(name, secret) || len(name) >= 2*minSearched && strings.Contains(secret, name)
	})
}

// Field writes the path of a field, with * for a name that may be data, as the key of a map is.
func (s *Secrets) Field(path ...string) string {
	shown := slices.Clone(path)
	for i, name := range path {
		if isIndex := len(name) < 3 && count(name, unicode.IsDigit) == len(name); !isIndex && !s.Allows(name) {
			shown[i] = "*"
		}
	}
	return strings.Join(shown, ".")
}
