package view

import (
	"fmt"
	"slices"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/traces"
)

func (b *branch) request() bool {
	return b.row.Kind == trace.SpanKindClient || b.row.Kind == trace.SpanKindServer
}

// signature is the same for requests that went the same way, whatever their times and effects.
func (b *branch) signature() string {
	r := b.row
	if !b.request() {
		return ""
	}
	var blamed traces.Timeout
	if r.Timeout != nil {
		blamed.Phase, blamed.Clock = r.Timeout.Phase, r.Timeout.Clock
	}
	return fmt.Sprintln(r.Name, r.Status, r.Fault, r.ErrorType, blamed) + join(b.children, (*branch).signature, "")
}

// abridge leaves out the inside of a request that went like the one before it and had no effect,
// all but its blamed phase.
func abridge(siblings []*branch) {
	previous := ""
	for _, b := range siblings {
		signature := b.signature()
		repeat := b.request() && signature == previous && len(b.row.Orders)+len(b.row.Charges) == 0
		if b.request() {
			previous = signature
		}
		if repeat && size(b.children) > 2 {
			b.notes = slices.Concat(b.notes, []Note{{faint, "as before"}}, fanOut([]*branch{b}, 1))
			b.children = slices.DeleteFunc(b.children, func(c *branch) bool { return !c.row.Blamed() })
		}
		abridge(b.children)
	}
}

// fold hides each request that went like the one before it. Of the others it keeps at most keep,
// the last among them.
func fold(siblings []*branch, keep int) []*branch {
	signatures, last := make([]string, len(siblings)), -1
	drawn, previous, left := make([]bool, len(siblings)), "", keep
	for i, b := range siblings {
		if signatures[i] = b.signature(); b.request() && signatures[i] != previous {
			drawn[i], previous, last = left > 1, signatures[i], i
			left--
		}
	}
	if last >= 0 {
		drawn[last] = true
	}

	var result []*branch
	for i := 0; i < len(siblings); i++ {
		b := siblings[i]
		if !b.request() || drawn[i] {
			b.children = fold(b.children, keep)
			if result = append(result, b); b.request() {
				previous = signatures[i]
			}
			continue
		}
		end, alike := i, true
		for j := i; j < len(siblings) && !drawn[j]; j++ {
			if siblings[j].request() {
				end, alike = j, alike && signatures[j] == previous
			}
		}
		result = append(result, summary(siblings[i:end+1], alike))
		i = end
	}
	return result
}

// summary is one line for a run of requests and the waits between them.
func summary(run []*branch, alike bool) *branch {
	first, last := run[0].row, run[len(run)-1].row
	folded := &branch{folded: true, row: traces.Row{
		Offset: first.Offset, Duration: last.Offset + last.Duration - first.Offset, Late: first.Late,
	}}
	requests, timeouts := 0, 0
	var effects []traces.Effect
	for _, b := range run {
		if b.request() {
			requests++
		}
		if b.row.Timeout != nil {
			timeouts++
		}
		effects = slices.Concat(effects, b.row.Orders, b.row.Charges)
	}
	if folded.label = Number(requests) + " more requests"; requests == 1 {
		folded.label = run[0].label + " …"
	}
	switch {
	case timeouts == 1 && requests == 1:
		folded.notes = []Note{{bad, "timed out"}}
	case timeouts > 0:
		folded.notes = []Note{{bad, Number(timeouts) + " timed out"}}
	case alike || requests == 1:
		folded.notes = answerNotes(first)
	}
	folded.notes = slices.Concat(folded.notes, fanOut(run, requests), effectNotes(effects))
	return folded
}

// fanOut counts the calls that hidden requests led to, if they multiplied on the way.
func fanOut(hidden []*branch, requests int) []Note {
	for _, service := range []shop.Service{shop.Payments, shop.Orders} {
		if n := arrivals(hidden, service); n > requests {
			return []Note{{caution, fmt.Sprintf("%s calls to %s", Number(n), service)}}
		}
	}
	return nil
}

func arrivals(branches []*branch, service shop.Service) int {
	n := 0
	for _, b := range branches {
		if b.row.Kind == trace.SpanKindServer && b.row.Service == service {
			n++
		}
		n += arrivals(b.children, service)
	}
	return n
}
