// Package picture draws a round's lanes side by side as SVG, from its spans and records. What it
// draws needs no script and no inline style, and takes its colours from package web's stylesheet.
package picture

import (
	_ "embed" // for the figure's template
	"hash/fnv"
	"html/template"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/tracing/traces"
)

//go:embed figure.html
var figureTemplate string

// Round is an audited round, as plain data.
type Round struct {
	Report *report.Report
	// Records has one for each of the report's lanes.
	Records []report.Record
	// Shown is one purchase's trace in each lane, as far as they were kept.
	Shown []traces.Shown
}

// Options fit a picture into a page.
type Options struct {
	// Link gives the address that a mark of this trace opens, or "" for none. It may be nil.
	Link func(trace.TraceID) string
	// Above and Below are put beside a lane's title and under its panel. They are by the lane's name.
	Above, Below map[string]template.HTML
}

func (o Options) link(id trace.TraceID) string {
	if o.Link == nil || !id.IsValid() {
		return ""
	}
	return o.Link(id)
}

// Draw returns a figure with a panel for each lane, all on one scale.
func Draw(kind report.Picture, r Round, o Options) template.HTML {
	switch kind {
	case report.CustomersPicture:
		return drawCustomers(r, o).html(kind, o)
	case report.AttemptsPicture:
		return drawAttempts(r, o).html(kind, o)
	case report.CallsPicture:
		return drawCalls(r.tracedLanes(), o).html(kind, o)
	case report.QueuePicture:
		return drawQueue(r, o).html(kind, o)
	default:
		return Sequence(r.tracedLanes(), o)
	}
}

// Suggest chooses the picture for a scenario that names none, by what happened in the round.
func Suggest(r Round) report.Picture {
	inAnyLane := func(holds func(report.Lane) bool) bool { return slices.ContainsFunc(r.Report.Lanes, holds) }
	switch {
	case slices.ContainsFunc(r.Records, queueBuiltUp):
		return report.QueuePicture
	case inAnyLane(func(l report.Lane) bool { return l.Arrivals.Orders > 2*l.Arrivals.Gateway }) && len(r.Shown) > 0:
		return report.CallsPicture
	case inAnyLane(func(l report.Lane) bool { return l.Duplicates+l.Orphans+l.Lost+l.DoubleCharges+l.WrongOrders > 0 }):
		return report.CustomersPicture
	default:
		return report.AttemptsPicture
	}
}

// Lane is a panel that is drawn from traces.
type Lane struct {
	Title string
	// Traces are those of one purchase, in order. There are none if they were not kept.
	Traces []traces.Waterfall
}

func (r Round) tracedLanes() []Lane {
	lanes := make([]Lane, len(r.Report.Lanes))
	for i, l := range r.Report.Lanes {
		lanes[i].Title = l.Name
		if at := slices.IndexFunc(r.Shown, func(s traces.Shown) bool { return s.Lane == l.Name }); at >= 0 {
			lanes[i].Traces = []traces.Waterfall{r.Shown[at].Waterfall}
		}
	}
	return lanes
}

// figure is a picture before it is put into HTML.
type figure struct {
	Panels []panel
	// Note says how to read the picture, and Legend what its marks mean.
	Note   string
	Legend []key
	// Steps is how many a sequence has in its longest lane.
	Steps   int
	Crowded bool
}

type panel struct {
	Title string
	// Plot is empty if the lane's trace was not kept.
	Plot template.HTML
	// Sentences are a sequence's steps in words.
	Sentences []string
	// Captions say in words what the plot shows. Their links are the keyboard's way to the traces.
	Captions []key
}

// key is a few words, after a swatch if it has a class of one.
type key struct{ Class, Symbol, Text, Tone, Link string }

func (f figure) html(kind report.Picture, o Options) template.HTML {
	// A live page keeps a sequence at its step for as long as the id stays the same.
	id := fnv.New64a()
	for _, p := range f.Panels {
		_, _ = id.Write([]byte(template.HTML(p.Title) + p.Plot + o.Above[p.Title] + o.Below[p.Title])) // a hash takes all
	}
	var html strings.Builder
	_ = template.Must(template.New("").Parse(figureTemplate)).Execute(&html, struct { // fails only if the writer does
		figure
		Options
		Kind report.Picture
		ID   string
	}{f, o, kind, strconv.FormatUint(id.Sum64(), 36)})
	return template.HTML(html.String())
}
