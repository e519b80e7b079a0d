package web

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/internal/view/picture"
)

// Trace is a trace to draw.
type Trace struct {
	Title string
	// Aside stands beside the title.
	Aside string
	// Jaeger is the trace's address there, if any.
	Jaeger string
	// Waterfall has no rows if the trace was not kept.
	Waterfall traces.Waterfall
	// NoSequence leaves out the sequence diagram, which tells what went wrong.
	NoSequence bool
}

// Waterfalls are traces on one time axis.
type Waterfalls struct {
	Axis   time.Duration
	Traces []DrawnTrace
}

// DrawnTrace is a trace with its lines laid out.
type DrawnTrace struct {
	Trace
	Spans    []Span
	Sequence template.HTML
}

// Span is a line with its bars: its own, and along an attempt's those of its phases.
type Span struct {
	*view.Line
	Class string
	Bars  []Bar
}

// Bar is in percent of the axis.
type Bar struct {
	From, Width float64
	Class       string
}

// NewWaterfalls draws an outline of each trace, or every span.
func NewWaterfalls(shown []Trace, everySpan bool) Waterfalls {
	w := Waterfalls{Axis: time.Microsecond}
	for _, t := range shown {
		w.Axis = max(w.Axis, t.Waterfall.Duration)
	}
	lines := view.Outline
	if everySpan {
		lines = view.EverySpan
	}
	for _, t := range shown {
		drawn, phases := DrawnTrace{Trace: t}, phasesByAttempt(t.Waterfall)
		for _, line := range lines(t.Waterfall) {
			drawn.Spans = append(drawn.Spans, w.span(line, phases[line.Row.SpanID]))
		}
		if len(drawn.Spans) > 0 && !t.NoSequence {
			drawn.Sequence = picture.Sequence([]picture.Lane{{Traces: []traces.Waterfall{t.Waterfall}}}, picture.Options{})
		}
		w.Traces = append(w.Traces, drawn)
	}
	return w
}

// Middle is the time half-way along the axis.
func (w Waterfalls) Middle() time.Duration { return w.Axis / 2 }

func (w Waterfalls) span(line *view.Line, phases []traces.Row) Span {
	const deepest = 9
	s := Span{Line: line, Class: fmt.Sprintf("depth-%d %s", min(line.Row.Depth, deepest), serviceClass(line.Row))}
	own := w.bar(line.Row)
	switch {
	case line.Folded:
		own.Class = "folded"
	case line.Row.Blamed():
		s.Class += " blamed"
	case line.Row.Kind == trace.SpanKindClient:
		s.Class += " attempt"
	}
	if !line.Row.Late {
		s.Bars = append(s.Bars, own)
		// Thin bars are widened and so overlap. The longest phase lies on top.
		slices.SortStableFunc(phases, func(a, b traces.Row) int { return cmp.Compare(a.Duration, b.Duration) })
		for _, p := range phases {
			if p.Duration > 0 {
				bar := w.bar(p)
				bar.Class += " strip"
				s.Bars = append(s.Bars, bar)
			}
		}
	}
	return s
}

func (w Waterfalls) bar(row traces.Row) Bar {
	const thinnest = 0.3
	percent := func(d time.Duration) float64 { return math.Round(1e4*float64(d)/float64(w.Axis)) / 100 }
	b := Bar{From: min(percent(row.Offset), 100-thinnest), Width: max(percent(row.Duration), thinnest), Class: serviceClass(row)}
	if row.Phase != "" {
		b.Class = "phase-" + string(row.Phase)
	} else if row.Name == "backoff" {
		b.Class = "folded"
	}
	return b
}

func serviceClass(row traces.Row) string {
	if slices.Contains([]shop.Service{shop.Loadgen, shop.Gateway, shop.Orders, shop.Payments}, row.Service) {
		return "service-" + string(row.Service)
	}
	return "idle"
}

func phasesByAttempt(w traces.Waterfall) map[trace.SpanID][]traces.Row {
	phases, atDepth := map[trace.SpanID][]traces.Row{}, map[int]trace.SpanID{}
	for _, row := range w.Rows {
		if atDepth[row.Depth] = row.SpanID; row.Phase != "" {
			phases[atDepth[row.Depth-1]] = append(phases[atDepth[row.Depth-1]], row)
		}
	}
	return phases
}
