package lab

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/loadgen"
	"github.com/retrylab/retrylab/phase"
)

// share says how much of a figure one intent accounts for. It calls trace only where the client's
// own record cannot tell.
type share func(intent *loadgen.Intent, trace func() traces.Waterfall) int

// tracesPath is where the lab shows the traces behind a figure. For one that no intent has a share
// of, such as a median, those are all of the lane's.
func tracesPath(round int, lane string, name report.Name) string {
	name = report.Name(strings.TrimSuffix(string(name), " / intents"))
	if shares()[name] == nil {
		name = "intents"
	}
	return "/traces?" + url.Values{"round": {strconv.Itoa(round)}, "lane": {lane}, "show": {string(name)}}.Encode()
}

// shares has the figures whose traces can be opened.
func shares() map[report.Name]share {
	all := map[report.Name]share{
		"intents":             where(func(*loadgen.Intent) bool { return true }),
		"attempts":            counted(func(i *loadgen.Intent) int { return i.Attempts }),
		"orders":              counted(func(i *loadgen.Intent) int { return i.Orders }),
		"charges":             counted(func(i *loadgen.Intent) int { return i.Charges }),
		"answers.key_reused":  refusals(shop.KeyReused),
		"answers.in_progress": refusals(shop.InProgress),
		"duplicates":          counted(func(i *loadgen.Intent) int { return max(i.Orders-1, 0) }),
		"double_charges":      counted(func(i *loadgen.Intent) int { return max(i.Charges-1, 0) }),
		"unpaid":              counted(func(i *loadgen.Intent) int { return i.Unpaid }),
		"orphans":             where(func(i *loadgen.Intent) bool { return slices.Contains(i.Findings(), report.Orphan) }),
		"lost":                where(func(i *loadgen.Intent) bool { return slices.Contains(i.Findings(), report.Lost) }),
		"wrong_orders":        where(func(i *loadgen.Intent) bool { return i.OrderOf != 0 }),
		"replayed":            spans(func(r traces.Row) bool { return r.Service == shop.Orders && r.Name == tracing.ReplayOrder }),
	}
	for _, belief := range report.AllBeliefs() {
		all[report.BeliefName(belief)] = where(func(i *loadgen.Intent) bool { return i.Belief == belief })
		for orders := range 3 {
			cell := report.CellName(belief, orders)
			all[cell] = where(func(i *loadgen.Intent) bool { return report.CellName(i.Belief, i.Orders) == cell })
		}
	}
	for _, service := range []shop.Service{shop.Gateway, shop.Orders, shop.Payments} {
		all["arrivals."+report.Name(service)] = spans(func(r traces.Row) bool {
			return r.Service == service && r.Kind == trace.SpanKindServer && strings.HasPrefix(r.Name, http.MethodPost)
		})
	}
	for n, p := range phase.Phases() {
		all[report.TimeoutName("client", p)] = counted(func(i *loadgen.Intent) int { return i.Timeouts[n] })
		for _, service := range []shop.Service{shop.Gateway, shop.Orders} {
			all[report.TimeoutName(string(service), p)] = spans(func(r traces.Row) bool { return r.Service == service && r.Blamed() && r.Phase == p })
		}
	}
	return all
}

// refusals counts the gateway's answers with a code.
func refusals(code shop.Code) share {
	return spans(func(r traces.Row) bool {
		return r.Service == shop.Gateway && r.Kind == trace.SpanKindServer && r.Problem == code
	})
}

func counted(count func(*loadgen.Intent) int) share {
	return func(i *loadgen.Intent, _ func() traces.Waterfall) int { return count(i) }
}

func where(holds func(*loadgen.Intent) bool) share {
	return counted(func(i *loadgen.Intent) int {
		if holds(i) {
			return 1
		}
		return 0
	})
}

func spans(match func(traces.Row) bool) share {
	return func(_ *loadgen.Intent, trace func() traces.Waterfall) (n int) {
		for _, row := range trace().Rows {
			if match(row) {
				n++
			}
		}
		return n
	}
}
