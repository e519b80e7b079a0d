package loadgen

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/scenario/rule"
	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/shop"
)

// Standing is what a guest has placed. What it believes nobody else can know, so the figures that
// rest on belief, and those that only a client can measure, are zero.
type Standing struct {
	Lane report.Lane
	// References has them all. Reference n is at index n-1.
	References []report.Reference
	Warnings   []string
	// Passed means that no finding is a failure, no wrong reference is the guest's doing, no attempt
	// is still at work, and every rule of guest.expect holds.
	Passed bool
	// Stall describes one of the machine that may be why it has not passed. It is then blamed only
	// for what no stall can cause.
	Stall string
}

// Unstarted is the standing of a guest that has sent nothing.
func (g *Guest) Unstarted() Standing {
	return g.copyLane().judge(report.Lane{}, tally.Tally{}, nil, false)
}

// Requests counts the guest's attempts so far, and whatever was turned away. It is cheap to ask.
func (g *Guest) Requests(ctx context.Context) (int, error) {
	gateway, err := g.lane.control(ctx, shop.Gateway, server.ReadTally, readTimeout)
	return gateway.Counts["arrivals.gateway"] + gateway.TurnedAway, err
}

// Standing reads the ledger and leaves the round open, so orders may yet come.
func (g *Guest) Standing(ctx context.Context) (Standing, error) {
	l := g.copyLane()
	soFar, err := l.readTallies(ctx)
	if err != nil {
		return Standing{}, err
	}
	standing, err := l.standing(ctx, soFar, false)
	if g.stall = cmp.Or(g.stall, stallFelt(g.watcher, soFar)); g.stall != "" && !standing.Passed {
		standing.excuseStall(g.stall)
	}
	return standing, err
}

// Audit seals the round and judges the guest. One that was stopped before its end is not blamed
// for the retries that it had no time for.
func (g *Guest) Audit(ctx context.Context, stopped bool) (*report.Report, error) {
	l := g.copyLane()
	l.seal(ctx, ctx)
	standing, err := l.standing(ctx, l.sealed, stopped)
	if err != nil {
		return nil, fmt.Errorf("the round cannot be audited: %w", err)
	}
	lane := standing.Lane
	for _, reference := range lane.WrongReferences {
		l.traceDuplicate(ctx, reference)
	}
	l.flush(ctx)
	if lane.Attempts > 0 {
		l.addWarnings([]report.Lane{lane})
	}
	l.warnOfIgnoredRules()
	whole := l.newReport()
	whole.Lanes[0], whole.Warnings = lane, append(whole.Warnings, l.warnings...)
	l.reportInterference(whole, []*laneRound{l})
	whole.Passed = standing.Passed && !stopped && len(whole.Spoiled) == 0
	return whole, nil
}

// copyLane returns a fresh copy of the guest's lane, for one read of the ledger to fill in.
func (g *Guest) copyLane() *laneRound {
	l := &laneRound{
		Round: g.lane.Round, name: g.lane.name, settings: g.lane.settings, claims: g.lane.claims, auditorToken: g.lane.auditorToken,
		recorder: g.lane.recorder, warnings: slices.Clone(g.lane.warnings), intents: make([]Intent, g.Count),
	}
	for i := range l.intents {
		l.intents[i].Number = i + 1
	}
	return l
}

func (l *laneRound) standing(ctx context.Context, t tallies, stopped bool) (Standing, error) {
	lane := l.summary(t)
	ids, err := l.joinLedger(ctx, &lane)
	if err != nil {
		return Standing{}, err
	}
	return l.judge(lane, t[shop.Gateway], ids, stopped), nil
}

// judge checks what the guest sent against the rules, and that each reference has exactly one order.
func (l *laneRound) judge(lane report.Lane, gateway tally.Tally, ids map[int][]string, stopped bool) Standing {
	lane.Intents, lane.Attempts = len(l.intents), lane.Arrivals.Gateway
	calls := guestCalls(len(l.intents), gateway)
	result := judgeGuest(&lane, calls, stopped || gateway.TurnedAway > 0)
	references := make([]report.Reference, len(calls))
	for i, c := range calls {
		intent := &l.intents[i]
		r := report.Reference{Reference: c.reference, Orders: append([]string{}, ids[intent.Number]...), Attempts: c.Count, FirstAttempts: c.First()}
		lane.Duplicates += max(intent.Orders-1, 0)
		lane.DoubleCharges += max(intent.Charges-1, 0)
		countIfNoOrder(&lane, intent)
		if intent.Orders > 1 {
			r.Cause, r.Excused = c.whyDuplicated(l.settings.Orders)
		} else if intent.Orders == 0 && !intent.Undecided() {
			r.Cause, r.Excused = c.whyMissing(l.settings.Services)
		}
		if references[i] = r; r.Cause != "" {
			lane.WrongReferences = append(lane.WrongReferences, r)
		}
	}
	passed := !result.Failed() && lane.Blamed() == 0 && !slices.ContainsFunc(calls, guestCall.open)
	if rules := l.scenario.Guest.Expect; len(rules) > 0 {
		figures := rule.Read(&report.Report{Lanes: []report.Lane{lane}})
		for _, one := range rules {
			held := one.Judge(figures, lane.Name)
			lane.Expect, passed = append(lane.Expect, held), passed && held.Passed
		}
	}
	l.warnOfGuest(gateway)
	return Standing{Lane: lane, References: references, Warnings: l.warnings, Passed: passed}
}

func (l *laneRound) warnOfIgnoredRules() {
	s := l.scenario
	hasRules := len(s.Expect) > 0 || slices.ContainsFunc(s.Lanes, func(one scenario.Lane) bool { return len(one.Expect) > 0 })
	if hasRules && len(s.Guest.Expect) == 0 {
		l.warn("the scenario's expect rules are for its own lanes, and were ignored; rules for a guest go under guest.expect")
	}
}

func (l *laneRound) warnOfGuest(gateway tally.Tally) {
	if strays := gateway.References[0]; strays.Count > 0 {
		refusal := ""
		if first := strays.First()[0]; first.Code != "" {
			refusal = fmt.Sprintf(" (the first got %d %s: %s)", first.Status, first.Code, first.Detail)
		}
		l.warn(`%d of the attempts named no reference from 1 to %d, so their orders count for none%s; send a body such as {"amount_cents":1200,"reference":"1"}`,
			strays.Count, len(l.intents), refusal)
	}
	if gateway.Partial && l.sealed == nil { // a seal says so itself
		l.warn("the gateway was restarted, and has lost its record of the earlier attempts; the orders are exact")
	}
	if room := l.claims.Guest.Room; gateway.TurnedAway > 0 {
		l.warn("%d of the requests were turned away: a guest may send %d a second, %d at once and %d in all",
			gateway.TurnedAway, room.Rate, room.InFlight, room.Requests)
	}
}

// traceDuplicate adds the finding's span under the last attempt that is known, where a search finds it.
func (l *laneRound) traceDuplicate(ctx context.Context, reference report.Reference) {
	if len(reference.Orders) < 2 || len(reference.FirstAttempts) == 0 {
		return
	}
	last := reference.FirstAttempts[len(reference.FirstAttempts)-1]
	traceID, err := trace.TraceIDFromHex(last.TraceID)
	spanID, _ := trace.SpanIDFromHex(last.SpanID) // it has both or neither
	if err == nil {
		parent := trace.NewSpanContext(trace.SpanContextConfig{TraceID: traceID, SpanID: spanID, TraceFlags: trace.FlagsSampled})
		l.traceFinding(ctx, &Intent{span: &parent}, report.Duplicate, reference.Orders)
	}
}
