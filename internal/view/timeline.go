package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
)

const (
	// minTimeline is the fewest seconds of load in which a lane can be seen to fall or recover.
	minTimeline   = 6
	timelineWidth = 36
)

// timeline draws each lane's attempts and confirmations a second, all on one scale.
func (s *screen) timeline(lanes []report.Lane) {
	seconds := 0
	for _, l := range lanes {
		for _, at := range l.Timeline {
			if at.Intents > 0 {
				seconds = max(seconds, at.Second+1)
			}
		}
	}
	if seconds < minTimeline {
		return
	}
	step := ceilDiv(seconds, timelineWidth)
	cell := min(timelineWidth/ceilDiv(seconds, step), 4)

	type series struct {
		lane, label string
		tone        tone
		rates       []float64
	}
	var all []series
	top := 1.0
	for _, l := range lanes {
		attempts := rates(l.Timeline, seconds, step, func(at report.Second) int { return at.Attempts })
		confirmed := rates(l.Timeline, seconds, step, func(at report.Second) int { return at.Confirmed })
		all = append(all, series{l.Name, "attempts", caution, attempts}, series{"", "confirmed", good, confirmed})
		top = max(top, slices.Max(attempts), slices.Max(confirmed))
	}

	s.heading("Second by second", fmt.Sprintf("0 to %d s; a full block is %.0f a second", seconds, top))
	if marks := faultMarks(SharedFaults(lanes), seconds, step, cell); marks != "" {
		s.line(fmt.Sprintf("%s%-9s  %s", s.name("", nameWidth(lanes)), "fault", s.paint(bad, marks)))
	}
	for _, line := range all {
		var spark strings.Builder
		for _, rate := range line.rates {
			spark.WriteString(strings.Repeat(block(rate/top), cell))
		}
		s.line(fmt.Sprintf("%s%-9s  %s  %s", s.name(line.lane, nameWidth(lanes)), line.label,
			s.paint(line.tone, spark.String()), s.paint(faint, fmt.Sprintf("ends at %.0f", line.rates[len(line.rates)-1]))))
	}
}

// faultMarks shows when the faults that come and go were acting. It is empty if there are none.
func faultMarks(faults []lane.Fault, seconds, step, cell int) string {
	var marks strings.Builder
	width := time.Duration(step) * time.Second / time.Duration(cell)
	for at := width / 2; at < time.Duration(seconds)*time.Second; at += width {
		mark := " "
		if slices.ContainsFunc(faults, func(f lane.Fault) bool { return (f.From > 0 || f.Until > 0) && f.ActiveAt(at) }) {
			mark = crossMark
		}
		marks.WriteString(mark)
	}
	return strings.TrimRight(marks.String(), " ")
}

// rates averages a count over each step of the first seconds.
func rates(timeline []report.Second, seconds, step int, of func(report.Second) int) []float64 {
	means := make([]float64, ceilDiv(seconds, step))
	for _, at := range timeline {
		if i := at.Second / step; at.Second >= 0 && at.Second < seconds {
			means[i] += float64(of(at)) / float64(min(step, seconds-i*step))
		}
	}
	return means
}

// block is the bar for a share of the scale. Only 0 is a dot, so that a small rate can be told from none.
func block(share float64) string {
	if share <= 0 {
		return "·"
	}
	blocks := []rune("▁▂▃▄▅▆▇█")
	return string(blocks[min(max(int(share*float64(len(blocks))+0.5), 1), len(blocks))-1])
}
