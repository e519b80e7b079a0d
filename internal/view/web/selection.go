package web

import (
	"net/url"
	"slices"
	"strconv"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/attr"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/loadgen"
	"github.com/retrylab/retrylab/phase"
)

// Selection is a figure of a lane whose traces can be opened.
type Selection struct {
	// Name stands in links.
	Name string
	// One and Many follow the figure.
	One, Many string
	Count     func(*report.Lane) int
	// Share is how much of the figure an intent accounts for. It calls trace only where the
	// client's own record cannot tell.
	Share func(intent *loadgen.Intent, trace func() traces.Waterfall) int
}

// Describe writes the figure, such as "31 duplicates".
func (s Selection) Describe(l *report.Lane) string { return view.Count(s.Count(l), s.One, s.Many) }

// TracesPath is where the lab shows a selection's traces.
func TracesPath(round int, lane, selection string) string {
	return "/traces?" + url.Values{"round": {strconv.Itoa(round)}, "lane": {lane}, "show": {selection}}.Encode()
}

// Select finds a selection by its name.
func Select(name string) (Selection, bool) {
	all := findings()
	for _, belief := range report.AllBeliefs() {
		for orders := range 3 {
			all = append(all, cellSelection(belief, orders))
		}
	}
	for _, t := range timeoutKinds() {
		all = append(all, t.selection())
	}
	if i := slices.IndexFunc(all, func(s Selection) bool { return s.Name == name }); i >= 0 {
		return all[i], true
	}
	return Selection{}, false
}

func findings() []Selection {
	has := func(finding report.Finding) func(*loadgen.Intent, func() traces.Waterfall) int {
		return func(i *loadgen.Intent, _ func() traces.Waterfall) int {
			return oneIf(slices.Contains(i.Findings(), finding))
		}
	}
	return []Selection{
		{"intents", "intent", "intents", func(l *report.Lane) int { return l.Intents },
			func(*loadgen.Intent, func() traces.Waterfall) int { return 1 }},
		{"duplicates", "duplicate", "duplicates", func(l *report.Lane) int { return l.Duplicates },
			func(i *loadgen.Intent, _ func() traces.Waterfall) int { return int(max(i.Orders-1, 0)) }},
		{"orphans", "orphan", "orphans", func(l *report.Lane) int { return l.Orphans }, has(report.Orphan)},
		{"lost", "lost order", "lost orders", func(l *report.Lane) int { return l.Lost }, has(report.Lost)},
		{"double-charges", "double charge", "double charges", func(l *report.Lane) int { return l.DoubleCharges },
			func(i *loadgen.Intent, _ func() traces.Waterfall) int { return int(max(i.Charges-1, 0)) }},
		{"pending", "unpaid order", "unpaid orders", func(l *report.Lane) int { return l.Pending },
			func(i *loadgen.Intent, _ func() traces.Waterfall) int { return oneIf(i.Pending) }},
		{"replays", "replay", "replays", func(l *report.Lane) int { return l.Replayed },
			countRows(func(r traces.Row) bool {
				return r.Service == shop.Orders && r.Name == attr.ReplayOrder
			})},
	}
}

// cellSelection takes 2 orders for several.
func cellSelection(belief report.Belief, orders int) Selection {
	held := [...]string{" with no order", " with one order", " with several orders"}[orders]
	return Selection{
		Name: string(belief) + "-" + [...]string{"none", "one", "several"}[orders],
		One:  string(belief) + " intent" + held, Many: string(belief) + " intents" + held,
		Count: func(l *report.Lane) int { return *l.Matrix.Of(belief).Of(orders) },
		Share: func(i *loadgen.Intent, _ func() traces.Waterfall) int {
			return oneIf(i.Belief() == belief && min(int(i.Orders), 2) == orders)
		},
	}
}

// timeoutKind is the timeouts of one caller in one phase.
type timeoutKind struct {
	hop     string
	service shop.Service
	phase   phase.Phase
}

func timeoutKinds() (kinds []timeoutKind) {
	for _, caller := range []timeoutKind{{hop: "client", service: shop.Loadgen}, {hop: "gateway", service: shop.Gateway}, {hop: "orders", service: shop.Orders}} {
		for _, caller.phase = range phase.Phases() {
			kinds = append(kinds, caller)
		}
	}
	return kinds
}

func (t timeoutKind) name() string { return "timeouts-" + t.hop + "-" + string(t.phase) }

func (t timeoutKind) count(l *report.Lane) int {
	switch t.service {
	case shop.Loadgen:
		return *l.Timeouts.Client.Of(t.phase)
	case shop.Gateway:
		return *l.Timeouts.Gateway.Of(t.phase)
	default:
		return *l.Timeouts.Orders.Of(t.phase)
	}
}

func (t timeoutKind) selection() Selection {
	where := " at the " + t.hop + " in the " + string(t.phase) + " phase"
	if t.service == shop.Orders {
		where = " at orders in the " + string(t.phase) + " phase"
	}
	s := Selection{Name: t.name(), One: "timeout" + where, Many: "timeouts" + where, Count: t.count}
	s.Share = countRows(func(r traces.Row) bool { return r.Service == t.service && r.Blamed() && r.Phase == t.phase })
	if phases := phase.Phases(); t.service == shop.Loadgen {
		s.Share = func(i *loadgen.Intent, _ func() traces.Waterfall) int {
			return int(i.Timeouts[slices.Index(phases[:], t.phase)])
		}
	}
	return s
}

func countRows(match func(traces.Row) bool) func(*loadgen.Intent, func() traces.Waterfall) int {
	return func(_ *loadgen.Intent, trace func() traces.Waterfall) (n int) {
		for _, row := range trace().Rows {
			n += oneIf(match(row))
		}
		return n
	}
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
