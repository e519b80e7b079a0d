package scenario

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Error is a scenario that cannot be played. No field holds a control character.
type Error struct {
	File string
	// Line is 0 if the cause lies outside the text: a missing file, or a flag.
	Line int
	// Message begins with the key, if one is to blame.
	Message string
	// Remedy is a sentence on what to do.
	Remedy string
}

func (e *Error) Error() string {
	text := e.Message + ". " + e.Remedy
	switch {
	case e.Line > 0:
		return fmt.Sprintf("%s:%d: %s", e.File, e.Line, text)
	case e.File != "":
		return e.File + ": " + text
	default:
		return text
	}
}

// place is a key, such as lanes[1].client.attempts, and its line.
type place struct {
	path string
	line int
}

func (p place) key(name string, line int) place {
	return place{strings.TrimPrefix(p.path+"."+name, "."), line}
}

func (p place) item(i, line int) place { return place{fmt.Sprintf("%s[%d]", p.path, i), line} }

func (p place) lastKey() string {
	name, _, _ := strings.Cut(p.path[strings.LastIndex(p.path, ".")+1:], "[")
	return name
}

func (p place) error(message, remedy string) error {
	if p.path != "" {
		message = p.path + ": " + message
	}
	return &Error{Line: p.line, Message: printable(message), Remedy: printable(remedy)}
}

// inFile completes an error of this package.
func inFile(file string, err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		e.File = printable(file)
	}
	return err
}

// printable escapes whatever a terminal would obey or hide, and cuts text that would flood it.
func printable(text string) string {
	const most = 600
	var b strings.Builder
	for _, r := range text {
		switch {
		case b.Len() >= most:
			return b.String() + "…"
		case unicode.IsPrint(r):
			b.WriteRune(r)
		default:
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}
