package view

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func play(interactive bool) string {
	var out strings.Builder
	progress := NewProgress(&out, interactive)
	progress.Update("starting", 0, 0)
	for done := range 1200 {
		progress.Update("playing", done, 1200)
		time.Sleep(10 * time.Millisecond)
	}
	progress.Stop()
	progress.Update("late", 0, 0)
	return out.String()
}

func TestProgressInALogIsAFewPlainLines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if got, want := play(false), "starting\nplaying: 0 of 1,200\nplaying: 1,000 of 1,200\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestProgressOnATerminalIsOneLineThatStopErases(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := play(true)
		if strings.Contains(got, "\n") || !strings.HasSuffix(got, eraseLine) || !strings.Contains(got, "████████████░░░░░░░░░░░░  600 of 1,200") {
			t.Errorf("got %q", got)
		}
	})
}
