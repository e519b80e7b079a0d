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
	shownLines  = 3
	shownColumn = 200
	maxSecrets  = 1000
	hidden      = "***"
)

var (
	// quoted matches what may be a body or a value: anything in brackets or quotes, a query, a URL's password.
	quoted = regexp.MustCompile(`\{.*|<\w.*|"[^"]*"?|\?\S+|//[^/\s]*@`)
	// assigned captures what stands before a value that is given a name or a scheme.
	assigned = regexp.MustCompile(`(?i)(\w=|\b(?:bearer|basic) +|(?:password|secret|token|key|auth|authorization|cookie|signature)'?: *(?:bearer +|basic +)?)\S+`)
	word     = regexp.MustCompile(`[\w+=-]+`)
)

// secrets are the values that requests carried in their headers and queries.
type secrets []string

func (s *secrets) learn(r *http.Request) {
	add := func(values ...string) {
		for _, value := range values {
			if len(value) >= 4 && len(*s) < maxSecrets && !slices.Contains(*s, value) { // a shorter one matches by chance
				*s = append(*s, value)
			}
		}
	}
	for name, values := range r.Header {
		if slices.Contains([]string{"Accept", "Accept-Encoding", "Connection", "Content-Length", "Content-Type", "User-Agent"}, name) {
			continue
		}
		for _, value := range values {
			for _, part := range strings.FieldsFunc(value, func(r rune) bool { return r == ' ' || r == ';' || r == ',' }) {
				add(part)
				if plain, err := base64.StdEncoding.DecodeString(part); err == nil {
					add(strings.Split(string(plain), ":")...)
				}
			}
		}
	}
	for _, values := range r.URL.Query() {
		add(values...)
	}
}

// lastWords are the last lines of a program's standard error, without what may be a credential or a body.
func (s secrets) lastWords(stderr string) string {
	lines := strings.FieldsFunc(stderr, func(r rune) bool { return r == '\n' || r == '\r' })
	var shown strings.Builder
	for _, line := range lines[max(len(lines)-shownLines, 0):] {
		line = assigned.ReplaceAllString(quoted.ReplaceAllString(line, hidden), "${1}"+hidden)
		for _, secret := range slices.SortedFunc(slices.Values(s), func(a, b string) int { return len(b) - len(a) }) {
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
