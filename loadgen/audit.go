package loadgen

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
)

// lagWarning is the lag at the 99th percentile above which the figures carry a warning.
const lagWarning = 100 * time.Millisecond

var errExpired = errors.New("its tokens and orders have expired, as they do when the machine sleeps for long; play it again")

// Result is an audited round.
type Result struct {
	Report *report.Report
	// Intents has each lane's, in the order of the report's lanes. Intent n is at index n-1.
	Intents [][]Intent

	workloads []report.Workload
}

// Audit waits until the round's intents have ended and it is sealed, then compares what the client
// believes with the ledger. It fails only if the ledger cannot be read.
func (r *Round) Audit(ctx context.Context) (*Result, error) {
	defer r.stopSealing()
	defer context.AfterFunc(ctx, r.stopSealing)()
	<-r.played
	s := r.scenario
	result := &Result{Intents: make([][]Intent, len(r.lanes)), Report: r.newReport()}
	whole := result.Report
	err := r.eachLane(func(l *laneRound) (err error) {
		whole.Lanes[l.index], err = l.audit(ctx)
		return err
	})
	if err != nil {
		if slices.ContainsFunc(r.lanes, (*laneRound).expired) {
			err = errExpired
		}
		return nil, fmt.Errorf("the round cannot be audited: %w", err)
	}
	r.flush(ctx)
	proxiesWork := true
	for i, l := range r.lanes {
		result.Intents[i] = l.intents
		result.workloads = append(result.workloads, l.sealed[shop.Orders].Workload)
		l.addWarnings(whole.Lanes)
		whole.Warnings = append(whole.Warnings, l.warnings...)
		whole.Interrupted = whole.Interrupted || l.interrupted
		proxiesWork = proxiesWork && !l.proxyBroken
	}
	held := s.Judge(whole)
	r.reportInterference(whole, r.lanes)
	whole.Passed = held && proxiesWork && !whole.Interrupted && len(whole.Spoiled) == 0
	return result, nil
}

func (r *Round) newReport() *report.Report {
	s := r.scenario
	return &report.Report{
		Scenario: s.Name, Title: s.Title, Seed: s.Seed, Round: r.options.Number, Sample: r.sample,
		Spoiled: []string{}, Warnings: []string{}, Expect: []report.Expectation{}, Lanes: make([]report.Lane, len(r.lanes)),
	}
}

func (l *laneRound) audit(ctx context.Context) (report.Lane, error) {
	lane := l.summary(l.sealed)
	ids, err := l.joinLedger(ctx, &lane)
	if err != nil {
		return lane, err
	}
	found := report.Counts{}
	for i := range l.intents {
		intent := &l.intents[i]
		found[report.CellName(intent.Belief, intent.Orders)]++
		countIfNoOrder(&lane, intent)
		for _, finding := range intent.Findings() {
			figure, amount := findingCount(finding, intent)
			found[figure] += amount
			l.recorder.Metrics.Add(figure, amount)
			l.traceFinding(ctx, intent, finding, ids[intent.Number])
		}
	}
	lane.Add(found)
	lane.LatencyMs = spread(l.intents, func(i *Intent) (time.Duration, bool) { return i.Latency, true })
	lane.ConfirmedLatencyMs = spread(l.intents, func(i *Intent) (time.Duration, bool) { return i.Latency, i.Belief == report.Confirmed })
	lane.LagMs = spread(l.intents, func(i *Intent) (time.Duration, bool) { return i.lag, true })
	lane.LastAttemptMs = spread(l.intents, func(i *Intent) (time.Duration, bool) { return i.lastAttempt, i.Attempts > 0 })
	return lane, nil
}

// findingCount says which of a lane's figures a finding adds to, and how much.
func findingCount(finding report.Finding, intent *Intent) (report.Name, int) {
	switch finding {
	case report.Duplicate:
		return "duplicates", intent.Orders - 1
	case report.DoubleCharge:
		return "double_charges", intent.Charges - 1
	case report.Orphan:
		return "orphans", 1
	case report.WrongOrder:
		return "wrong_orders", 1
	default:
		return "lost", 1
	}
}

func (l *laneRound) traceFinding(ctx context.Context, intent *Intent, finding report.Finding, ids []string) {
	if intent.span == nil {
		return
	}
	_, span := l.tracer.Start(trace.ContextWithSpanContext(ctx, *intent.span), tracing.Audit, trace.WithAttributes(
		tracing.Finding.String(string(finding)), tracing.AuditOrders.StringSlice(ids),
		tracing.Scenario.String(l.scenario.Name), tracing.Lane.String(l.name)))
	switch {
	case finding == report.WrongOrder:
		span.SetAttributes(tracing.AuditDetail.String(fmt.Sprintf("was given %s of purchase %d", intent.ConfirmedID, intent.OrderOf)))
	case finding == report.Lost && intent.accepted:
		span.SetAttributes(tracing.AuditDetail.String("accepted but never committed"))
	}
	span.End()
}

func (l *laneRound) addWarnings(lanes []report.Lane) {
	lane := lanes[l.index]
	if lane.LagMs.P99 > float64(lagWarning.Milliseconds()) {
		l.warn("the load generator fell behind, starting intents up to %.0f ms late; the latencies include that", lane.LagMs.Max)
	}
	l.warnOfProxy(lane)
	for i, f := range l.settings.Faults {
		fired := func(other report.Lane) bool { return other.Faults[i].Fired > 0 }
		// A fault that fired in another lane is set up correctly, so this lane's escape is a result.
		elsewhere := i < len(l.scenario.Faults) && slices.ContainsFunc(lanes, fired)
		if f.Enabled && f.Probability > 0 && !fired(lane) && !elsewhere && !l.interrupted && !l.proxyBroken && len(l.spoiled) == 0 {
			l.warn("the %s fault at %s never fired", f.Kind, f.At)
		}
	}
}
