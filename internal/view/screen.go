package view

import (
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
)

// Width is the most columns that a line takes.
const Width = 100

const (
	indent    = "  "
	checkMark = "✓"
	crossMark = "✗"
)

// tone is how some words stand out. It is a class on a page, and a colour in a terminal.
type tone string

const (
	plain   tone = ""
	strong  tone = "strong"
	faint   tone = "faint"
	bad     tone = "bad"
	good    tone = "good"
	caution tone = "caution"
	notable tone = "notable"
	neutral tone = "neutral"
)

// screen collects the lines of a report.
type screen struct {
	strings.Builder
	color bool
}

// paint does not use go-pretty's colours, which a global and the environment switch on and off.
func (s *screen) paint(t tone, content string) string {
	visible := strings.TrimRight(content, " ")
	if !s.color || t == plain || visible == "" {
		return content
	}
	codes := map[tone]string{strong: "1", faint: "2", bad: "1;31", good: "32", caution: "33", notable: "1;36", neutral: "34"}
	return "\x1b[" + codes[t] + "m" + visible + "\x1b[0m" + content[len(visible):]
}

func (s *screen) line(content string) { s.WriteString(strings.TrimRight(content, " ") + "\n") }

func (s *screen) blank() { s.line("") }

func (s *screen) heading(title, aside string) {
	s.blank()
	s.line(s.paint(strong, title) + "  " + s.paint(faint, aside))
}

// paragraph sanitizes and wraps content. The first line begins with lead, and the rest are indented as far.
func (s *screen) paragraph(lead string, t tone, content string) {
	margin := text.StringWidthWithoutEscSequences(lead)
	for _, line := range wrap(sanitize(content), Width-margin) {
		s.line(lead + s.paint(t, line))
		lead = strings.Repeat(" ", margin)
	}
}
