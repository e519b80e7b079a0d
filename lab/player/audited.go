package player

import (
	"maps"
	"slices"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/loadgen"
)

// Past rounds are kept for links to their traces, though the traces are dropped before either limit is reached.
const (
	keptRounds  = 64
	keptIntents = 20_000
)

// Audited is a round that has been audited.
type Audited struct {
	Report   *report.Report
	Scenario *scenario.Scenario
	// Traced has each lane's intents that were traced, in order of their numbers.
	Traced [][]loadgen.Intent
	// Records are what pictures are drawn from. Only a round for Hold has them.
	Records []report.Record
	Edition int
	// Outage means that the presenter added one, which the scenario's rules do not foresee.
	Outage bool
}

func newAudited(played *playing, result *loadgen.Result) *Audited {
	a := &Audited{Report: result.Report, Scenario: played.scenario, Edition: played.edition, Outage: played.outage}
	if played.hold != nil {
		a.Records = result.Records()
	}
	for _, intents := range result.Intents {
		traced := slices.DeleteFunc(intents, func(intent loadgen.Intent) bool { return !intent.TraceID().IsValid() })
		a.Traced = append(a.Traced, slices.Clone(traced[max(len(traced)-keptIntents, 0):]))
	}
	return a
}

// Totals add up the rounds since the last edit, other than those that were spoiled, by lane name.
// Only the intents and the findings are filled in.
type Totals map[string]report.Lane

func (t Totals) plus(r *report.Report) Totals {
	sum := Totals{}
	maps.Copy(sum, t)
	for _, l := range r.Lanes {
		total := sum[l.Name]
		total.Intents += l.Intents
		total.Duplicates += l.Duplicates
		total.Orphans += l.Orphans
		total.Lost += l.Lost
		total.WrongOrders += l.WrongOrders
		total.DoubleCharges += l.DoubleCharges
		sum[l.Name] = total
	}
	return sum
}

func (p *Player) keep(a *Audited, lesson int) {
	if lesson != p.lesson {
		return
	}
	p.kept = append(p.kept, a)
	for len(p.kept) > keptRounds || (len(p.kept) > 1 && tracedIn(p.kept) > keptIntents) {
		p.kept = slices.Delete(p.kept, 0, 1)
	}
	state := &p.state
	if a.Edition == state.Edition && len(a.Report.Spoiled) == 0 {
		state.Totals = state.Totals.plus(a.Report)
	}
	if a.replaces(state.Latest) {
		state.Latest = a
	}
	if state.First == nil || state.First.Report.Interrupted || len(state.First.Report.Spoiled) > 0 {
		state.First = state.Latest
	}
}

// replaces reports whether a is to be shown in place of latest. A round that a pause cut short
// never replaces a whole one with the same settings. Audits may end out of order.
func (a *Audited) replaces(latest *Audited) bool {
	switch {
	case latest == nil:
		return true
	case a.Edition == latest.Edition && a.Report.Interrupted != latest.Report.Interrupted:
		return latest.Report.Interrupted
	default:
		return a.Report.Round > latest.Report.Round
	}
}

func tracedIn(rounds []*Audited) (n int) {
	for _, round := range rounds {
		for _, lane := range round.Traced {
			n += len(lane)
		}
	}
	return n
}

// Round returns an audited round by its number, or nil if it is not kept.
func (p *Player) Round(number int) *Audited {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, a := range append([]*Audited{p.state.Latest}, p.kept...) {
		if a != nil && a.Report.Round == number {
			return a
		}
	}
	return nil
}

// Latest returns State.Latest, or while a new lesson has none, the last round of an earlier one.
// It is nil before the first audit.
func (p *Player) Latest() *Audited {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state.Latest == nil && len(p.kept) > 0 {
		return p.kept[len(p.kept)-1]
	}
	return p.state.Latest
}
