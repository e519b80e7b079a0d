// Package redact makes other people's text fit for a public log: it takes out credentials, bodies
// and control characters.
package redact

import (
	"strings"
	"unicode"
)

// Generated reports a word that looks like an id or a token: long, and with a digit or many capitals.
func Generated(word string) bool {
	const shortest = 16
	return len(word) >= shortest && (strings.ContainsAny(word, "0123456789") || 4*count(word, unicode.IsUpper) > len(word))
}

func count(text string, chosen func(rune) bool) (n int) {
	for _, r := range text {
		if chosen(r) {
			n++
		}
	}
	return n
}

// Path replaces each segment that looks generated with *, since some APIs put a credential there.
func Path(escaped string) string {
	segments := strings.Split(escaped, "/")
	for i, segment := range segments {
		if Generated(segment) {
			segments[i] = "*"
		}
	}
	return shorten(strings.Join(segments, "/"))
}

func shorten(text string) string {
	const most = 200
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

// Printable replaces the characters that could steer a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
