package view

import (
	"fmt"
	"slices"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/traces"
)

func (l *Line) isRequest() bool {
	return l.Row.Kind == trace.SpanKindClient || l.Row.Kind == trace.SpanKindServer
}

// signature is the same for requests that went the same way, whatever their times and effects.
func (l *Line) signature() string {
	r := l.Row
	if !l.isRequest() {
		return ""
	}
	var blamed traces.Timeout
	if r.Timeout != nil {
		blamed.Phase, blamed.Clock = r.Timeout.Phase, r.Timeout.Clock
	}
	return fmt.Sprintln(r.Name, r.Status, r.Fault, r.ErrorType, blamed) + join(l.children, (*Line).signature, "")
}

// abridge leaves out the inside of a request that went like the one before it and had no effect,
// all but its blamed phase.
func abridge(siblings []*Line) {
	previous := ""
	for _, l := range siblings {
		signature := l.signature()
		repeat := l.isRequest() && signature == previous && len(l.Row.Orders)+len(l.Row.Charges) == 0
		if l.isRequest() {
			previous = signature
		}
		if repeat && len(inOrder(l.children)) > 2 {
			l.Notes = slices.Concat(l.Notes, []Note{{faint, "as before"}}, fanOut([]*Line{l}, 1))
			l.children = slices.DeleteFunc(l.children, func(c *Line) bool { return !c.Row.Blamed() })
		}
		abridge(l.children)
	}
}

// fold hides each request that went like the one before it. Of the others it keeps at most keep,
// the last among them.
func fold(siblings []*Line, keep int) []*Line {
	signatures, last := make([]string, len(siblings)), -1
	drawn, previous, left := make([]bool, len(siblings)), "", keep
	for i, l := range siblings {
		if signatures[i] = l.signature(); l.isRequest() && signatures[i] != previous {
			drawn[i], previous, last = left > 1, signatures[i], i
			left--
		}
	}
	if last >= 0 {
		drawn[last] = true
	}

	var result []*Line
	for i := 0; i < len(siblings); i++ {
		l := siblings[i]
		if !l.isRequest() || drawn[i] {
			l.children = fold(l.children, keep)
			if result = append(result, l); l.isRequest() {
				previous = signatures[i]
			}
			continue
		}
		end, alike := i, true
		for j := i; j < len(siblings) && !drawn[j]; j++ {
			if siblings[j].isRequest() {
				end, alike = j, alike && signatures[j] == previous
			}
		}
		result = append(result, summary(siblings[i:end+1], alike))
		i = end
	}
	return result
}

// summary is one line for a run of requests and the waits between them.
func summary(run []*Line, alike bool) *Line {
	first, last := run[0].Row, run[len(run)-1].Row
	folded := &Line{Folded: true, Row: traces.Row{
		Depth: first.Depth, Offset: first.Offset, Duration: last.Offset + last.Duration - first.Offset, Late: first.Late,
	}}
	requests, timeouts := 0, 0
	var effects []traces.Effect
	for _, l := range run {
		if l.isRequest() {
			requests++
		}
		if l.Row.Timeout != nil {
			timeouts++
		}
		effects = slices.Concat(effects, l.Row.Orders, l.Row.Charges)
	}
	if folded.Label = Number(requests) + " more requests"; requests == 1 {
		folded.Label = run[0].Label + " …"
	}
	switch {
	case timeouts == 1 && requests == 1:
		folded.Notes = []Note{{bad, "timed out"}}
	case timeouts > 0:
		folded.Notes = []Note{{bad, Number(timeouts) + " timed out"}}
	case alike || requests == 1:
		folded.Notes = answerNotes(first)
	}
	folded.Notes = slices.Concat(folded.Notes, fanOut(run, requests), effectNotes(effects))
	return folded
}

// fanOut counts the calls that hidden requests led to, if they multiplied on the way.
func fanOut(hidden []*Line, requests int) []Note {
	arrivals := map[shop.Service]int{}
	for _, l := range inOrder(hidden) {
		if l.Row.Kind == trace.SpanKindServer {
			arrivals[l.Row.Service]++
		}
	}
	for _, service := range []shop.Service{shop.Payments, shop.Orders} {
		if n := arrivals[service]; n > requests {
			return []Note{{caution, fmt.Sprintf("%s calls to %s", Number(n), service)}}
		}
	}
	return nil
}
