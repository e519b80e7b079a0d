package proxy

import (
	"cmp"
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/retrylab/retrylab/internal/check/redact"
)

// Match chooses requests by method, by path, or by both. In a path, * stands for any part of one segment.
type Match struct{ method, path string }

// UnmarshalText reads "POST /v1/charges", "POST" or "/v1/charges/*".
func (m *Match) UnmarshalText(text []byte) error {
	words := strings.Fields(string(text))
	if len(words) > 0 && !strings.HasPrefix(words[0], "/") {
		m.method, words = strings.ToUpper(words[0]), words[1:]
	}
	if len(words) > 0 {
		m.path, words = words[0], words[1:]
	}
	_, err := path.Match(m.path, "")
	badMethod := m.method != "" && !httpguts.ValidHeaderFieldName(m.method) // both are tokens
	if err != nil || len(words) > 0 || *m == (Match{}) || badMethod || cmp.Or(m.path, "/")[0] != '/' || strings.Contains(m.path, "?") {
		return errors.New("write a method, a path with no query, or both, such as 'POST /v1/charges' or '/orders/*/pay'")
	}
	return nil
}

func (m Match) String() string { return strings.TrimSpace(m.method + " " + redact.Path(m.path)) }

// Matches chooses a request that any of them does, and every request if there are none.
type Matches []Match

func (ms Matches) String() string {
	var all []string
	for _, m := range ms {
		all = append(all, m.String())
	}
	return strings.Join(all, ", ")
}

// Has reports whether a request is chosen.
func (ms Matches) Has(r *http.Request) bool {
	return len(ms) == 0 || slices.ContainsFunc(ms, func(m Match) bool {
		onPath, _ := path.Match(m.path, r.URL.Path)
		return (m.method == "" || m.method == r.Method) && (m.path == "" || onPath)
	})
}
