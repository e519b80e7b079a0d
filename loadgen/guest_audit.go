package loadgen

import (
	"context"
	"fmt"
	"slices"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/shop"
)

// Standing is what a guest has placed. What it believes nobody else can know, so the figures that
// rest on belief, and those that only a client can measure, are zero.
type Standing struct {
	Lane report.Lane
	// References has them all. Reference n is at place n-1.
	References []report.Reference
	Warnings   []string
}

// Unstarted is the standing of a guest that has sent nothing.
func (g *Guest) Unstarted() Standing { return g.reading().judge(report.Lane{}, tally.Tally{}, nil) }

// Requests counts the guest's attempts so far, and whatever was turned away. It is cheap to ask.
func (g *Guest) Requests(ctx context.Context) (int, error) {
	gateway, err := g.lane.control(ctx, shop.Gateway, server.ReadTally, readLimit)
	return gateway.Arrivals + gateway.TurnedAway, err
}

// Standing reads the ledger and leaves the round open, so orders may yet come.
func (g *Guest) Standing(ctx context.Context) (Standing, error) {
	l := g.reading()
	soFar, err := l.readTallies(ctx)
	if err != nil {
		return Standing{}, err
	}
	return l.standing(ctx, soFar)
}

// Audit seals the round and judges the guest, which passes with no duplicate and nothing missing.
func (g *Guest) Audit(ctx context.Context) (*report.Report, error) {
	l := g.reading()
	l.seal(ctx, ctx)
	standing, err := l.standing(ctx, l.sealed)
	if err != nil {
		return nil, fmt.Errorf("the round cannot be audited: %w", err)
	}
	lane := standing.Lane
	for _, reference := range lane.WrongReferences {
		l.traceDuplicate(ctx, reference)
	}
	l.flush(ctx)
	if lane.Attempts > 0 {
		l.warnOf([]report.Lane{lane})
	}
	whole := l.newReport()
	whole.Lanes[0], whole.Warnings = lane, append(whole.Warnings, l.warnings...)
	l.reportInterference(whole, []*laneRound{l})
	whole.Passed = lane.Duplicates == 0 && lane.Missing == 0 && len(whole.Spoiled) == 0
	return whole, nil
}

// reading returns a lane that one reading of the ledger may fill in.
func (g *Guest) reading() *laneRound {
	l := &laneRound{
		Round: g.lane.Round, name: g.lane.name, settings: g.lane.settings, claims: g.lane.claims, auditorToken: g.lane.auditorToken,
		recorder: g.lane.recorder, warnings: slices.Clone(g.lane.warnings), intents: make([]Intent, g.Count),
	}
	l.figures.metrics = g.lane.figures.metrics
	for i := range l.intents {
		l.intents[i].Number = i + 1
	}
	return l
}

func (l *laneRound) standing(ctx context.Context, t tallies) (Standing, error) {
	lane := l.summary(t)
	ids, err := l.joinLedger(ctx, &lane)
	if err != nil {
		return Standing{}, err
	}
	return l.judge(lane, t[shop.Gateway], ids), nil
}

// judge holds the orders that were joined to the references against the task.
func (l *laneRound) judge(lane report.Lane, gateway tally.Tally, ids map[int][]string) Standing {
	lane.Intents, lane.Attempts = len(l.intents), gateway.Arrivals
	references := make([]report.Reference, len(l.intents))
	for i, intent := range l.intents {
		attempts := gateway.References[i+1]
		references[i] = report.Reference{
			Reference: i + 1, Orders: append([]string{}, ids[intent.Number]...),
			Attempts: attempts.Count, FirstAttempts: attempts.First(),
		}
		lane.Duplicates += max(intent.Orders-1, 0)
		lane.DoubleCharges += max(intent.Charges-1, 0)
		countOrderless(&lane, &intent)
		if !references[i].Right() && !intent.Undecided() {
			lane.WrongReferences = append(lane.WrongReferences, references[i])
		}
	}
	l.warnOfGuest(gateway)
	return Standing{Lane: lane, References: references, Warnings: l.warnings}
}

func (l *laneRound) warnOfGuest(gateway tally.Tally) {
	if strays := gateway.References[0]; strays.Count > 0 {
		refusal := ""
		if first := strays.First()[0]; first.Code != "" {
			refusal = fmt.Sprintf(" (the first drew %d %s: %s)", first.Status, first.Code, first.Detail)
		}
		l.warn(`%d of the attempts named no reference from 1 to %d, so their orders count for none%s; send a body such as {"amount_cents":1200,"reference":"1"}`,
			strays.Count, len(l.intents), refusal)
	}
	if room := l.claims.Guest.Room; gateway.TurnedAway > 0 {
		l.warn("%d of the requests were turned away: a guest may send %d a second, %d at once and %d in all",
			gateway.TurnedAway, room.Rate, room.InFlight, room.Requests)
	}
}

// traceDuplicate hangs the finding under the last attempt that is known, where a search finds it.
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
