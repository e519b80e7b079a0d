package report

import (
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/retry"
)

const (
	traffic  Section = "Traffic"
	timeouts Section = "Timeouts"
	answers  Section = "The client was answered"
	stops    Section = "Why the client gave up"
	waits    Section = "The customer waited"
	beliefs  Section = "What the client knows"
	ledger   Section = "The ledger shows"
)

// WasteThreshold is the least wasted work that is shown. A service needs less to notice that its caller has left.
const WasteThreshold = 50 * time.Millisecond

// Figures is the table of figures, in the order in which they are shown.
func Figures() []Figure {
	return slices.Concat([]Figure{
		{Name: "intents", Section: traffic, Label: "purchases", When: always},
		{Name: "attempts", Section: traffic, Label: "client's attempts", When: always},
		{Name: "attempts / intents", Section: traffic, Label: "attempts per purchase", Unit: Ratio, When: limitsRetries,
			Derive: func(l *Lane) float64 { return l.perIntent(l.Attempts) }},
		{Name: "hedges", Section: traffic, Label: "hedges"},
		{Name: "lookups", Section: traffic, Label: "lookups"},
		{Name: "arrivals.gateway", Section: traffic, Label: "calls to the gateway", Metric: arrivals(shop.Gateway),
			When: func(l *Lane) bool { return l.Arrivals.Gateway != l.Attempts }},
		{Name: "arrivals.orders", Section: traffic, Label: "calls to orders", Metric: arrivals(shop.Orders),
			When: func(l *Lane) bool { return l.Arrivals.Orders != l.Arrivals.Gateway }},
		{Name: "arrivals.payments", Section: traffic, Label: "calls to payments", Metric: arrivals(shop.Payments)},
		{Name: "recovery_calls", Section: traffic, Label: "recovery's calls"},
		{Name: "connections.client", Section: traffic, Label: "client's new connections", When: func(l *Lane) bool {
			return !l.Settings.Client.ReadBody || connectsDifferently(l.Settings.Client.Policy, lane.Defaults().Client.Policy)
		}},
		{Name: "connections.gateway", Section: traffic, Label: "gateway's new connections",
			When: func(l *Lane) bool {
				return connectsDifferently(l.Settings.Gateway.Policy, lane.Defaults().Gateway.Policy)
			}},
		{Name: FaultsFired, Section: traffic, Label: "faults fired", Derive: faultsFired},
		{Name: "workers_busy", Section: traffic, Label: "workers busy", Unit: Share},
		{Name: "shed", Section: traffic, Label: "refused by a full queue",
			Metric: Metric{Service: shop.Orders, Name: "shed_total", Help: "Requests refused because the lane's queue was full."}},
		{Name: "packets_lost", Section: traffic, Label: "packets lost"},
		{Name: "crashes", Section: traffic, Label: "crashes"},
		{Name: "unfinished", Section: traffic, Label: "requests cut off at the end"},
		wasted(shop.Gateway), wasted(shop.Orders), wasted(shop.Payments),
	}, timeoutFigures(), []Figure{
		{Name: "answers.accepted", Section: answers, Label: "202 accepted"},
		{Name: "answers.key_reused", Section: answers, Label: "409 key-reused"},
		{Name: "answers.in_progress", Section: answers, Label: "409 in-progress"},
		{Name: "answers.busy", Section: answers, Label: "429 or 503"},
		{Name: "answers.rejected", Section: answers, Label: "a final refusal"},
		{Name: "answers.doubtful", Section: answers, Label: "an error, effect unknown"},

		stop(retry.StopConfirmed, "", "confirmed"),
		stop(retry.StopNotRetryable, stops, "not retryable"),
		// This reason counts first, also where the deadline was what ended that attempt.
		stop(retry.StopAttempts, stops, "last attempt failed"),
		stop(retry.StopRetryAfter, stops, "Retry-After too long"),
		stop(retry.StopDeadline, stops, "no time left"),
		stop(retry.StopBudget, stops, "budget empty"),
		stop(retry.StopBreaker, stops, "breaker open"),
		stop(retry.StopCanceled, stops, "canceled"),

		{Name: "latency_ms.p50", Section: waits, Label: "median wait", Unit: Milliseconds, When: always},
		{Name: "latency_ms.p90", Section: waits, Label: "p90 wait", Unit: Milliseconds, When: func(l *Lane) bool { return l.Intents >= 100 }},
		{Name: "latency_ms.p99", Section: waits, Label: "p99 wait", Unit: Milliseconds, When: always},
		// With fewer intents it would only be the longest wait.
		{Name: "latency_ms.p999", Section: waits, Label: "p99.9 wait", Unit: Milliseconds, When: func(l *Lane) bool { return l.Intents >= 1000 }},
		{Name: "last_attempt_ms.p50", Section: waits, Label: "median last attempt", Unit: Milliseconds,
			When: func(l *Lane) bool { return l.TimeoutsByClock.Client.Deadline > 0 && l.Attempts > l.Intents }},

		{Name: "belief.confirmed", Section: beliefs, Label: "confirmed", Metric: ended(Confirmed), When: always},
		{Name: "belief.confirmed / intents", Section: beliefs, Label: "share confirmed", Unit: Share, When: limitsRetries,
			Derive: func(l *Lane) float64 { return l.perIntent(l.Belief.Confirmed) }},
		{Name: "belief.failed", Section: beliefs, Label: "failed", Metric: ended(Failed)},
		{Name: "belief.unknown", Section: beliefs, Label: "unknown", Metric: ended(Unknown)},

		{Name: "orders", Section: ledger, Label: "orders", When: always},
		{Name: "undecided", Section: ledger, Label: "might still have got one"},
		{Name: "replayed", Section: ledger, Label: "replays"},
		{Name: "charges", Section: ledger, Label: "charges"},
		{Name: "duplicates", Section: ledger, Label: "duplicates", Harm: true, Metric: found(Duplicate)},
		{Name: "orphans", Section: ledger, Label: "orphans", Harm: true, Metric: found(Orphan)},
		{Name: "lost", Section: ledger, Label: "lost orders", Harm: true, Metric: found(Lost)},
		{Name: "wrong_orders", Section: ledger, Label: "given another's order", Harm: true, Metric: found(WrongOrder)},
		{Name: "double_charges", Section: ledger, Label: "double charges", Harm: true, Metric: found(DoubleCharge)},
		{Name: "unpaid", Section: ledger, Label: "orders with no charge", Harm: true},
		{Name: "pending - unpaid", Section: ledger, Label: "charged, not marked paid", Harm: true,
			Derive: func(l *Lane) float64 { return float64(l.ChargedButPending()) }},
	}, matrixFigures())
}

func faultsFired(l *Lane) (n float64) {
	for _, f := range l.Faults {
		n += float64(f.Fired)
	}
	return n
}

// ChargedButPending counts the orders whose charge the order service never heard of.
func (l *Lane) ChargedButPending() int { return max(l.Pending-l.Unpaid, 0) }

func (l *Lane) perIntent(n int) float64 { return float64(n) / float64(max(l.Intents, 1)) }

func always(*Lane) bool { return true }

// limitsRetries means that the lane trades success for load, which only ratios show.
func limitsRetries(l *Lane) bool {
	return l.Settings.Client.Budget != nil || l.Settings.Client.Breaker != nil || l.Settings.Client.Hedge != nil
}

func connectsDifferently(p, usual lane.Policy) bool {
	return p.Pool != usual.Pool || p.Protocol != usual.Protocol
}

func arrivals(at shop.Service) Metric {
	return Metric{Service: at, Name: "arrivals_total", Help: "POSTs that reached the service."}
}

func ended(b Belief) Metric {
	return Metric{shop.Loadgen, "intents_total", "Intents that ended, by the client's belief.", "belief", string(b)}
}

func found(f Finding) Metric {
	return Metric{shop.Loadgen, "audit_findings_total", "What the audits found.", "finding", string(f)}
}

func stop(reason retry.Stop, section Section, label string) Figure {
	return Figure{Name: StopName(reason), Section: section, Label: label,
		Metric: Metric{shop.Loadgen, "stops_total", "Intents by the reason for which the client stopped.", "reason", string(reason)}}
}

func wasted(at shop.Service) Figure {
	name := NameOf("wasted_ms", string(at))
	return Figure{Name: name, Section: traffic, Label: "wasted work at " + string(at), Unit: Milliseconds,
		When: func(l *Lane) bool {
			return l.field(name).Int() >= int64(max(l.Intents, 1))*WasteThreshold.Milliseconds()
		}}
}

func timeoutFigures() (figures []Figure) {
	for _, caller := range Callers() {
		for _, p := range phase.Phases() {
			figures = append(figures, Figure{Name: TimeoutName(caller, p), Section: timeouts, Label: caller + " timeouts: " + string(p) + " phase"})
		}
		// A phase's own limit has no row, since it would only repeat the phase.
		for _, limit := range [][2]string{{"idle", "idle limit"}, {"attempt", "attempt limit"}, {"deadline", "deadline"}} {
			figures = append(figures, Figure{Name: NameOf("timeouts_by_clock", caller, limit[0]), Section: timeouts, Label: "  of those, by the " + limit[1]})
		}
	}
	return figures
}

func matrixFigures() (figures []Figure) {
	for _, b := range AllBeliefs() {
		for orders, held := range []string{"no order in the ledger", "one order", "several orders"} {
			figures = append(figures, Figure{Name: CellName(b, orders), Label: string(b) + " purchases with " + held,
				Harm: orders > 1 || (orders == 1) != (b == Confirmed)})
		}
	}
	return figures
}
