package traces

import (
	"cmp"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/phase"
)

type node struct {
	Row
	parent   trace.SpanID
	start    time.Time
	children []*node
	placed   bool
}

// layout gathers the nodes in tree order.
type layout struct {
	Waterfall
	order []*node
	later []*node
}

func layOut(id trace.TraceID, t storedTrace) Waterfall {
	l := layout{TraceID: id, Cut: t.cut}
	nodes := make([]*node, 0, len(t.spans))
	byID := make(map[trace.SpanID]*node, len(t.spans))
	for _, encoded := range t.spans {
		span := encoded.decode()
		n := &node{Row: rowOf(span), parent: trace.SpanID(span.ParentSpanID()), start: timeOf(span.StartTimestamp())}
		nodes, byID[n.SpanID] = append(nodes, n), n
	}
	slices.SortStableFunc(nodes, func(a, b *node) int { return cmp.Or(a.rank()-b.rank(), a.start.Compare(b.start)) })

	var roots []*node
	for _, n := range nodes {
		if parent := byID[n.parent]; parent != nil {
			parent.children = append(parent.children, n)
			continue
		}
		roots = append(roots, n)
		l.Incomplete = l.Incomplete || n.missesParent()
	}
	// Whatever no root leads to is part of a cycle, and is drawn all the same.
	for _, n := range slices.Concat(roots, nodes) {
		if !n.placed {
			l.placeRoot(n)
		}
	}
	l.measure()
	return l.Waterfall
}

// rank puts an attempt's phases before its other children, and in their own order, which their
// starts cannot give when one has no length.
func (n *node) rank() int {
	phases := phase.Phases()
	if i := slices.Index(phases[:], n.Phase); i >= 0 {
		return i
	}
	return len(phases)
}

// missesParent judges a span whose parent is not held. The gateway may be called by a client
// that sends its spans elsewhere, or nowhere.
func (n *node) missesParent() bool {
	if !n.parent.IsValid() || n.Name == tracing.Audit {
		return false
	}
	switch n.Service {
	case shop.Gateway:
		return n.Kind != trace.SpanKindServer
	case shop.Loadgen, shop.Orders, shop.Payments:
		return true
	default:
		return false
	}
}

// placeRoot puts the audit and the recovery last, right under the root. A recovery's parent is the
// span that created the order, but what it does is not that attempt's doing.
func (l *layout) placeRoot(root *node) {
	l.later = nil
	l.place(root, 0, root.Name == tracing.Audit)
	slices.SortStableFunc(l.later, func(a, b *node) int { return a.start.Compare(b.start) })
	for _, n := range l.later {
		l.place(n, 1, true)
	}
}

func (l *layout) place(n *node, depth int, late bool) {
	n.placed, n.Depth, n.Late = true, depth, late
	l.order = append(l.order, n)
	for _, child := range n.children {
		switch {
		case child.placed:
		case !late && (child.Name == tracing.Audit || child.Name == tracing.RecoverOrder):
			l.later = append(l.later, child)
		default:
			l.place(child, depth+1, late)
			n.Orders = append(n.Orders, child.Orders...)
			n.Charges = append(n.Charges, child.Charges...)
		}
	}
}

func (l *layout) measure() {
	var end time.Time
	for _, n := range l.order {
		if n.Late {
			continue
		}
		if l.Start.IsZero() || n.start.Before(l.Start) {
			l.Start = n.start
		}
		if stop := n.start.Add(n.Duration); stop.After(end) {
			end = stop
		}
	}
	l.Duration = end.Sub(l.Start)
	for _, n := range l.order {
		n.Offset = n.start.Sub(l.Start)
		l.Rows = append(l.Rows, n.Row)
	}
}
