package view

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/text"
)

// sanitize makes someone else's text safe for a terminal: one line, with nothing that moves the
// cursor, starts an escape sequence or reverses the direction of writing.
func sanitize(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// wrap breaks sanitized text into lines of at most width columns: at a space, or else after a hyphen,
// or else wherever it must. It returns at least one line.
func wrap(s string, width int) []string {
	var lines []string
	for s = strings.TrimSpace(s); ; {
		head := fit(s, width)
		if head == s {
			return append(lines, s)
		}
		if s[len(head)] != ' ' {
			if i := strings.LastIndexByte(head, ' '); i > 0 {
				head = head[:i]
			} else if i := strings.LastIndexByte(head, '-'); i > 0 {
				head = head[:i+1]
			}
		}
		lines = append(lines, strings.TrimSpace(head))
		s = strings.TrimSpace(s[len(head):])
	}
}

// fit returns the longest start of s that takes at most width columns.
func fit(s string, width int) string {
	const emojiStyle = '\uFE0F' // has no width, but widens the character before it
	for i, r := range s {
		if r == emojiStyle {
			width--
		}
		if width -= text.RuneWidth(r); width < 0 {
			return s[:i]
		}
	}
	return s
}

// truncate shortens s to width columns.
func truncate(s string, width int) string {
	if fit(s, width) == s {
		return s
	}
	return fit(s, width-text.RuneWidth('…')) + "…"
}

func padRight(s string, width int) string { return text.Pad(s, width, ' ') }

// Number writes 12345 as 12,345.
func Number(n int) string { return humanize.Comma(int64(n)) }

// Count writes n before the words that agree with it.
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Number(n) + " " + many
}

// Duration writes d to about three digits, such as 0.4 ms, 302 ms or 1.31 s.
func Duration(d time.Duration) string {
	switch ms := float64(d) / float64(time.Millisecond); {
	case d == 0:
		return "0 ms"
	case ms < 0.05:
		return "<0.1 ms"
	case ms < 9.95:
		return fmt.Sprintf("%.1f ms", ms)
	case ms < 999.5:
		return fmt.Sprintf("%.0f ms", ms)
	case ms < 9995:
		return fmt.Sprintf("%.2f s", ms/1000)
	case ms < 99950:
		return fmt.Sprintf("%.1f s", ms/1000)
	default:
		return fmt.Sprintf("%.0f s", ms/1000)
	}
}

// Milliseconds is Duration for a figure of the report.
func Milliseconds[T int | float64](ms T) string {
	return Duration(time.Duration(float64(ms) * float64(time.Millisecond)))
}

// decimal writes x with at most the given number of places.
func decimal(x float64, places int) string {
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(x, 'f', places, 64), "0"), ".")
}
