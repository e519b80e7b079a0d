package main

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"log/slog"
	"os"
	"time"

	"golang.org/x/term"
	"golang.org/x/time/rate"
)

// terminal is where a command prints: results on out, progress and logs on err.
type terminal struct {
	out, err io.Writer
	color    bool // on out
	// interactive means that err is a terminal, on which a line can be redrawn.
	interactive bool
}

func newTerminal() terminal {
	capable := os.Getenv("TERM") != "dumb"
	return terminal{
		out: os.Stdout, err: os.Stderr,
		color:       capable && term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "",
		interactive: capable && term.IsTerminal(int(os.Stderr.Fd())),
	}
}

// log drops lines once they come too fast, so that a failure which every request meets, such as a
// full disk, does not flood the terminal.
func (t terminal) log() *slog.Logger {
	return slog.New(slog.NewTextHandler(limitedWriter{t.err, rate.NewLimiter(rate.Every(2*time.Second), 5)}, nil))
}

type limitedWriter struct {
	out   io.Writer
	lines *rate.Limiter
}

func (w limitedWriter) Write(line []byte) (int, error) {
	if !w.lines.Allow() {
		return len(line), nil
	}
	return w.out.Write(line)
}

func printJSON[T any](out io.Writer, value T) error {
	encoder := jsontext.NewEncoder(out, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return json.MarshalEncode(encoder, value, json.Deterministic(true))
}
