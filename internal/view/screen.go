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

// tone is the parameter of an ANSI colour sequence.
type tone string

const (
	plain   tone = ""
	strong  tone = "1"
	faint   tone = "2"
	bad     tone = "1;31"
	good    tone = "32"
	caution tone = "33"
	notable tone = "1;36"
	neutral tone = "34"
)

// screen collects the lines of a report.
type screen struct {
	strings.Builder
	color bool
}

// paint does not use go-pretty's colours, which a global and the environment switch on and off.
func (s *screen) paint(t tone, content string) string {
	inked := strings.TrimRight(content, " ")
	if !s.color || t == plain || inked == "" {
		return content
	}
	return "\x1b[" + string(t) + "m" + inked + "\x1b[0m" + content[len(inked):]
}

func (s *screen) line(content string) { s.WriteString(strings.TrimRight(content, " ") + "\n") }

func (s *screen) blank() { s.line("") }

func (s *screen) heading(title, aside string) {
	s.blank()
	s.line(s.paint(strong, title) + "  " + s.paint(faint, aside))
}

// paragraph cleans and wraps content, and hangs it beside lead.
func (s *screen) paragraph(lead string, t tone, content string) {
	margin := text.StringWidthWithoutEscSequences(lead)
	for _, line := range wrap(clean(content), Width-margin) {
		s.line(lead + s.paint(t, line))
		lead = strings.Repeat(" ", margin)
	}
}
