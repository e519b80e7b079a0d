package lab

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/phase"
)

// listedTraces is how many of those that match a search are shown.
const listedTraces = 50

var traceIDPrefix = regexp.MustCompile(`^[0-9a-f]{0,32}$`)

// searchPage is the form of /traces, and what it found.
type searchPage struct {
	traces.Query
	Lanes    []string
	Phases   [4]phase.Phase
	Outcomes []traces.Outcome
	// Slowest orders the list by duration, and not by time.
	Slowest bool
	Refusal string

	Kept, Matched int
	Listed        []listedTrace
}

// listedTrace is a line in a list of traces.
type listedTrace struct {
	traces.Summary
	// Width is its duration in percent of the list's longest.
	Width float64
}

type serviceSpans struct {
	Service shop.Service
	Spans   int
}

// Services lists those that have spans in the trace.
func (t listedTrace) Services() (all []serviceSpans) {
	for i, service := range traces.Services() {
		if t.Spans[i] > 0 {
			all = append(all, serviceSpans{service, t.Spans[i]})
		}
	}
	return all
}

func listTraces(summaries []traces.Summary) []listedTrace {
	longest, listed := time.Microsecond, make([]listedTrace, len(summaries))
	for _, s := range summaries {
		longest = max(longest, s.Duration)
	}
	for i, s := range summaries {
		listed[i] = listedTrace{s, max(float64(1000*s.Duration/longest)/10, 1)}
	}
	return listed
}

func (l *Lab) searchTraces(w http.ResponseWriter, r *http.Request) {
	form := r.URL.Query()
	p := searchPage{Phases: phase.Phases(), Outcomes: traces.Outcomes(), Slowest: form.Get("order") == "slowest", Query: traces.Query{
		Lane: form.Get("lane"), Phase: phase.Phase(form.Get("phase")), Outcome: traces.Outcome(form.Get("outcome")), ID: traceIDIn(form.Get("id")),
	}}
	if id, err := trace.TraceIDFromHex(p.ID); err == nil && l.System.Traces.Has(id) {
		http.Redirect(w, r, "/traces/"+id.String(), http.StatusSeeOther)
		return
	}
	found := l.System.Traces.Summaries()
	p.Kept, p.Lanes = len(found), lanesOf(found, p.Lane)
	status := http.StatusBadRequest
	if p.Refusal = p.check(); p.Refusal == "" {
		status, found = http.StatusOK, slices.DeleteFunc(found, func(s traces.Summary) bool { return !p.Matches(s) })
		if p.Slowest {
			slices.SortStableFunc(found, func(a, b traces.Summary) int { return cmp.Compare(b.Duration, a.Duration) })
		}
		p.Matched, p.Listed = len(found), listTraces(found[:min(len(found), listedTraces)])
	}
	for _, t := range p.Listed {
		l.pins.listed.Pin(t.TraceID)
	}
	l.show(w, r, page{Title: "Traces", Status: status, Body: l.render("search", p)})
}

// traceIDIn takes an id as people paste it: in either case, alone or in a traceparent.
func traceIDIn(text string) string {
	text = strings.ToLower(strings.TrimSpace(text))
	if parts := strings.Split(text, "-"); len(parts) == 4 && len(parts[1]) == 32 {
		return parts[1]
	}
	return text
}

// check says what is wrong with the search, or returns "".
func (p searchPage) check() string {
	switch {
	case p.Phase != "" && !slices.Contains(p.Phases[:], p.Phase):
		return fmt.Sprintf("There is no phase %.40q. Choose one from the list.", p.Phase)
	case p.Outcome != "" && !slices.Contains(p.Outcomes, p.Outcome):
		return fmt.Sprintf("There is no outcome %.40q. Choose one from the list.", p.Outcome)
	case !traceIDPrefix.MatchString(p.ID):
		return "A trace id has 32 characters, each 0 to 9 or a to f. Its first few are enough."
	default:
		return ""
	}
}

// lanesOf includes the lane that was asked for, so that the form still shows it.
func lanesOf(summaries []traces.Summary, asked string) []string {
	lanes := []string{asked}
	for _, s := range summaries {
		lanes = append(lanes, s.Lane)
	}
	slices.Sort(lanes)
	return slices.DeleteFunc(slices.Compact(lanes), func(lane string) bool { return lane == "" })
}
