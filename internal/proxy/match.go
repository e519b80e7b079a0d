package proxy

import (
	"cmp"
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"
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

func (m Match) String() string { return strings.TrimSpace(m.method + " " + MaskPath(m.path)) }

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

// MaskPath replaces each segment that looks generated with *, since some APIs put a credential there.
func MaskPath(escaped string) string {
	const most = 200
	segments := strings.Split(escaped, "/")
	for i, segment := range segments {
		if Generated(segment) {
			segments[i] = "*"
		}
	}
	masked := strings.Join(segments, "/")
	if len(masked) > most {
		return masked[:most] + "…"
	}
	return masked
}

// Generated reports a word that looks like an id or a token: long, and with a digit or many capitals.
func Generated(word string) bool {
	const shortest = 16
	capitals := 0
	for _, r := range word {
		if unicode.IsUpper(r) {
			capitals++
		}
	}
	return len(word) >= shortest && (strings.ContainsAny(word, "0123456789") || 4*capitals > len(word))
}
