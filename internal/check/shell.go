package check

import (
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
)

// A word is one argument of a shell command.
type word []piece

// A piece is either literal text or a variable's name.
type piece struct{ text, variable string }

func literal(text string) word { return word{{text: text}} }

// String is for reading; quoted is for a shell.
func (w word) String() string {
	var b strings.Builder
	for _, p := range w {
		b.WriteString(p.text)
		if p.variable != "" {
			b.WriteString("$" + p.variable)
		}
	}
	return b.String()
}

// quoted is read as the word by a POSIX shell, with the variable that marks gives for each mark.
func (w word) quoted(marks map[string]string) string {
	expand := func(variable string) string { return `'"$` + variable + `"'` }
	var b strings.Builder
	for _, p := range w {
		b.WriteString(anyMark.ReplaceAllStringFunc(strings.ReplaceAll(p.text, "'", `'"'"'`), func(mark string) string { return expand(marks[mark]) }))
		if p.variable != "" {
			b.WriteString(expand(p.variable))
		}
	}
	if b.Len() == 0 {
		return "''"
	}
	return strings.ReplaceAll("'"+b.String()+"'", "''", "")
}

// A command is shell text that breaks its lines between arguments, to fit the terminal.
type command string

func (c *command) add(argument string) {
	line := (*c)[strings.LastIndexByte(string(*c), '\n')+1:]
	if text.StringWidth(string(line)+" "+argument+` \`) > width {
		*c += " \\\n "
	}
	*c += command(" " + argument)
}
