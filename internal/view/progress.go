package view

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	progressBar   = 24
	progressStage = 28 // with the bar and the counts, it fits 80 columns
	redrawEvery   = 50 * time.Millisecond
	// reportEvery spaces the lines of a long stage in a log.
	reportEvery = 10 * time.Second
	eraseLine   = "\r\x1b[K"
)

// Progress tells how far a run has come. It draws only within Update, so Stop has nothing to wait
// for. It is safe for concurrent use.
type Progress struct {
	out         io.Writer
	interactive bool

	mu      sync.Mutex
	stage   string
	drawn   time.Time
	stopped bool
}

// NewProgress redraws one line if interactive, and otherwise prints a line for each stage.
func NewProgress(w io.Writer, interactive bool) *Progress {
	return &Progress{out: w, interactive: interactive}
}

// Update may be called as often as is convenient. A total of 0 means that it is not known.
func (p *Progress) Update(stage string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	pause := reportEvery
	if p.interactive {
		pause = redrawEvery
	}
	if p.stopped || (stage == p.stage && time.Since(p.drawn) < pause) {
		return
	}
	p.stage, p.drawn = stage, time.Now()

	line, done := sanitize(stage), min(max(done, 0), total)
	switch {
	case total <= 0:
	case p.interactive:
		full := progressBar * done / total
		line = fmt.Sprintf("%s  %s%s  %s of %s", truncate(line, progressStage),
			strings.Repeat("█", full), strings.Repeat("░", progressBar-full), Number(done), Number(total))
	default:
		line += ": " + Number(done) + " of " + Number(total)
	}
	if p.interactive {
		// The cursor goes back to the margin, so that a log line overwrites the bar.
		p.write(eraseLine + truncate(line, 79) + "\r")
	} else {
		p.write(line + "\n")
	}
}

// Stop erases the bar. Later updates are ignored.
func (p *Progress) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.interactive && !p.stopped && !p.drawn.IsZero() {
		p.write(eraseLine)
	}
	p.stopped = true
}

// write ignores errors: a run is no worse for its progress going unseen.
func (p *Progress) write(s string) { _, _ = io.WriteString(p.out, s) }
