package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/retry"
)

// Section is a group of the scoreboard's rows.
type Section struct {
	Title   string
	Figures []Figure
}

// Figure is a row of the scoreboard, with a cell for each lane.
type Figure struct {
	Label string
	Cells []string
	// Harm means that anything but 0 is bad news for a customer.
	Harm bool
}

// scoreboard gathers sections, a row at a time.
type scoreboard struct {
	lanes       []report.Lane
	differences []Difference
	sections    []Section
}

type counter = func(l *report.Lane) int

// Scoreboard picks the figures that say something about these lanes.
func Scoreboard(lanes []report.Lane) []Section {
	s := scoreboard{lanes: lanes, differences: Differences(lanes)}
	s.begin("Settings that differ")
	for _, d := range s.differences {
		s.append(Figure{Label: d.Key, Cells: d.Values})
	}
	s.traffic()
	s.timeouts()
	s.client()
	s.ledger()
	return slices.DeleteFunc(s.sections, func(s Section) bool { return len(s.Figures) == 0 })
}

func (s *scoreboard) traffic() {
	s.begin("Traffic")
	s.always("intents", func(l *report.Lane) int { return l.Intents })
	s.always("client's attempts", func(l *report.Lane) int { return l.Attempts })
	if s.rationed() {
		s.text("  for each intent", func(l *report.Lane) string { return fmt.Sprintf("%.2f", perIntent(l, l.Attempts)) })
	}
	s.unlessZero("lookups", func(l *report.Lane) int { return l.Lookups })
	if s.any(func(l *report.Lane) bool { return l.Arrivals.Gateway != l.Attempts }) {
		s.always("arrivals at gateway", func(l *report.Lane) int { return l.Arrivals.Gateway })
	}
	if s.any(func(l *report.Lane) bool { return l.Arrivals.Orders != l.Arrivals.Gateway }) {
		s.always("arrivals at orders", func(l *report.Lane) int { return l.Arrivals.Orders })
	}
	s.unlessZero("arrivals at payments", func(l *report.Lane) int { return l.Arrivals.Payments })
	s.unlessZero("recovery's calls", func(l *report.Lane) int { return l.RecoveryCalls })
	if s.differIn("client.pool", "client.protocol", "client.read-body") {
		s.always("client's new connections", func(l *report.Lane) int { return l.Connections.Client })
	}
	if s.differIn("gateway.pool", "gateway.protocol") {
		s.always("gateway's new connections", func(l *report.Lane) int { return l.Connections.Gateway })
	}
	s.unlessZero("faults fired", func(l *report.Lane) (fired int) {
		for _, f := range l.Faults {
			fired += f.Fired
		}
		return fired
	})
	s.unlessZero("shed by orders", func(l *report.Lane) int { return l.Shed })
	s.unlessZero("crashes", func(l *report.Lane) int { return l.Crashes })
	s.wasted("gateway", func(l *report.Lane) int { return l.WastedMs.Gateway })
	s.wasted("orders", func(l *report.Lane) int { return l.WastedMs.Orders })
	s.wasted("payments", func(l *report.Lane) int { return l.WastedMs.Payments })
}

// rationed means that the lanes trade success for load, which only ratios show.
func (s *scoreboard) rationed() bool { return s.differIn("client.budget", "client.breaker") }

func perIntent(l *report.Lane, n int) float64 { return float64(n) / float64(max(l.Intents, 1)) }

func (s *scoreboard) wasted(service string, ms counter) {
	if s.any(func(l *report.Lane) bool { return notableWaste(*l, ms(l)) }) {
		s.text("wasted work at "+service, func(l *report.Lane) string { return Milliseconds(ms(l)) })
	}
}

func (s *scoreboard) timeouts() {
	s.begin("Timeouts")
	for i, hop := range []string{"client", "gateway", "orders"} {
		for _, p := range phase.Phases() {
			s.unlessZero(hop+": "+string(p)+" phase", func(l *report.Lane) int { return *ofHop(&l.Timeouts, i).Of(p) })
		}
		// Where each phase's own limit fired, the clocks would only repeat the phases.
		if s.any(func(l *report.Lane) bool { return ofHop(&l.TimeoutsByClock, i).Phase != ofHop(&l.Timeouts, i).Total() }) {
			for _, c := range report.Clocks() {
				s.unlessZero("  by the "+string(c)+" clock", func(l *report.Lane) int { return *ofHop(&l.TimeoutsByClock, i).Of(c) })
			}
		}
	}
}

func ofHop[T report.ByPhase | report.ByClock](b *report.ByHop[T], hop int) *T {
	return [...]*T{&b.Client, &b.Gateway, &b.Orders}[hop]
}

func (s *scoreboard) client() {
	s.begin("The client was answered")
	s.unlessZero("409 key-reused", func(l *report.Lane) int { return l.Answers.KeyReused })
	s.unlessZero("409 in-progress", func(l *report.Lane) int { return l.Answers.InProgress })
	s.unlessZero("429 or 503", func(l *report.Lane) int { return l.Answers.Busy })
	s.unlessZero("a lasting refusal", func(l *report.Lane) int { return l.Answers.Rejected })
	s.unlessZero("an error, effect unknown", func(l *report.Lane) int { return l.Answers.Doubtful })

	s.begin("The client gave up")
	// Running out of attempts is the plain way to fail, and worth a row only beside another.
	if s.any(func(l *report.Lane) bool {
		return l.Stops != report.Stops{Confirmed: l.Stops.Confirmed, Attempts: l.Stops.Attempts}
	}) {
		for _, stop := range retry.Stops() {
			if stop != retry.StopConfirmed {
				s.unlessZero(DescribeStop(stop), func(l *report.Lane) int { return *l.Stops.Of(stop) })
			}
		}
	}

	s.begin("The customer waited")
	s.text("median", func(l *report.Lane) string { return Milliseconds(l.LatencyMs.P50) })
	s.text("p99", func(l *report.Lane) string { return Milliseconds(l.LatencyMs.P99) })
	if s.any(func(l *report.Lane) bool { return l.TimeoutsByClock.Client.Deadline > 0 && l.Attempts > l.Intents }) {
		s.text("last attempt, median", func(l *report.Lane) string { return Milliseconds(l.LastAttemptMs.P50) })
	}

	s.begin("The client believes")
	s.always("confirmed", func(l *report.Lane) int { return l.Belief.Confirmed })
	if s.rationed() {
		s.text("  share of intents", func(l *report.Lane) string { return fmt.Sprintf("%.1f%%", 100*perIntent(l, l.Belief.Confirmed)) })
	}
	s.unlessZero("failed", func(l *report.Lane) int { return l.Belief.Failed })
	s.unlessZero("unknown", func(l *report.Lane) int { return l.Belief.Unknown })
}

func (s *scoreboard) ledger() {
	s.begin("The ledger shows")
	s.always("orders", func(l *report.Lane) int { return l.Orders })
	s.unlessZero("replays", func(l *report.Lane) int { return l.Replayed })
	s.unlessZero("charges", func(l *report.Lane) int { return l.Charges })
	s.harm("duplicates", func(l *report.Lane) int { return l.Duplicates })
	s.harm("orphans (never confirmed)", func(l *report.Lane) int { return l.Orphans })
	s.harm("lost (confirmed, no order)", func(l *report.Lane) int { return l.Lost })
	s.harm("double charges", func(l *report.Lane) int { return l.DoubleCharges })
	s.harm("pending (unpaid)", func(l *report.Lane) int { return l.Pending })
}

// DescribeStop says in a few words why a client stopped trying.
func DescribeStop(stop retry.Stop) string {
	switch stop {
	case retry.StopAttempts:
		return "out of attempts"
	case retry.StopNotRetryable:
		return "not retryable"
	case retry.StopRetryAfter:
		return "Retry-After too long"
	case retry.StopDeadline:
		return "deadline reached"
	case retry.StopBudget:
		return "budget empty"
	case retry.StopBreaker:
		return "breaker open"
	default:
		return string(stop)
	}
}

func (s *scoreboard) begin(title string) { s.sections = append(s.sections, Section{Title: title}) }

func (s *scoreboard) append(f Figure) {
	last := &s.sections[len(s.sections)-1]
	last.Figures = append(last.Figures, f)
}

func (s *scoreboard) cells(cell func(*report.Lane) string) []string {
	cells := make([]string, len(s.lanes))
	for i := range s.lanes {
		cells[i] = cell(&s.lanes[i])
	}
	return cells
}

func (s *scoreboard) text(label string, cell func(*report.Lane) string) {
	s.append(Figure{Label: label, Cells: s.cells(cell)})
}

func (s *scoreboard) always(label string, n counter) {
	s.text(label, func(l *report.Lane) string { return Number(n(l)) })
}

func (s *scoreboard) unlessZero(label string, n counter) {
	if s.any(func(l *report.Lane) bool { return n(l) != 0 }) {
		s.always(label, n)
	}
}

func (s *scoreboard) harm(label string, n counter) {
	if s.any(func(l *report.Lane) bool { return n(l) != 0 }) {
		s.append(Figure{Label: label, Cells: s.cells(func(l *report.Lane) string { return Number(n(l)) }), Harm: true})
	}
}

func (s *scoreboard) any(holds func(*report.Lane) bool) bool {
	return slices.ContainsFunc(s.lanes, func(l report.Lane) bool { return holds(&l) })
}

func (s *scoreboard) differIn(prefixes ...string) bool {
	return slices.ContainsFunc(s.differences, func(d Difference) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(d.Key, prefix) })
	})
}
