package command

import (
	"encoding/base64"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/retrylab/retrylab/internal/proxy"
)

const (
	shownLines      = 3
	shownColumn     = 200
	maxSecrets      = 1000
	maxSecretLength = 8 << 10
	hidden          = "***"
)

var (
	// quoted matches what may be a body or a value: anything in brackets or quotes, a query, a URL's password.
	quoted = regexp.MustCompile(`\{.*|<\w.*|"[^"]*"?|\?\S+|//[^/\s]*@`)
	// assigned captures what stands before a value that is given a name or a scheme.
	assigned = regexp.MustCompile(`(?i)(\w=|\b(?:bearer|basic) +|(?:password|secret|token|key|auth|authorization|cookie|signature)'?: *(?:bearer +|basic +)?)\S+`)
	word     = regexp.MustCompile(`[\w+=-]+`)
)

// secrets are the words that requests carried in their headers, queries and bodies.
type secrets struct {
	words []string
	// partial means that more was sent than is kept, so no text can be made safe.
	partial bool
}

func (s *secrets) add(values ...string) {
	for _, value := range values {
		for w := range strings.FieldsFuncSeq(value, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`;,=<>"`, r) }) {
			switch {
			case s.partial:
				return
			case len(w) < 4 || slices.Contains(s.words, w): // a shorter one matches by chance
			case len(s.words) == maxSecrets || len(w) > maxSecretLength:
				s.partial = true
			default:
				s.words = append(s.words, strings.Clone(w))
			}
		}
	}
}

func (s *secrets) learnBody(values []string, whole bool) {
	s.partial = s.partial || !whole
	s.add(values...)
}

func (s *secrets) learn(r *http.Request) {
	for name, values := range r.Header {
		if slices.Contains([]string{"Accept", "Accept-Encoding", "Connection", "Content-Length", "Content-Type", "User-Agent"}, name) {
			continue
		}
		s.add(values...)
		for _, value := range values {
			for part := range strings.FieldsSeq(value) {
				if plain, err := base64.StdEncoding.DecodeString(part); err == nil {
					s.add(strings.Split(string(plain), ":")...)
				}
			}
		}
	}
	for _, values := range r.URL.Query() {
		s.add(values...)
	}
}

// lastWords are the last lines of a program's standard error, without what may be a credential or a body.
func (s *secrets) lastWords(stderr string) string {
	lines := strings.FieldsFunc(stderr, func(r rune) bool { return r == '\n' || r == '\r' })
	if s.partial && len(lines) > 0 {
		return ". Its standard error is not shown, because it sent more than can be hidden in it"
	}
	var shown strings.Builder
	for _, line := range lines[max(len(lines)-shownLines, 0):] {
		line = assigned.ReplaceAllString(quoted.ReplaceAllString(line, hidden), "${1}"+hidden)
		for _, secret := range slices.SortedFunc(slices.Values(s.words), func(a, b string) int { return len(b) - len(a) }) {
			line = strings.ReplaceAll(line, secret, hidden)
		}
		line = word.ReplaceAllStringFunc(line, func(w string) string {
			if proxy.Generated(w) {
				return hidden
			}
			return w
		})
		printable := slices.DeleteFunc([]rune(line), func(r rune) bool { return !unicode.IsPrint(r) })
		shown.WriteString("\n  " + string(printable[:min(len(printable), shownColumn)]))
	}
	if shown.Len() == 0 {
		return ""
	}
	return ". Its standard error ended with:" + shown.String()
}
