package loadgen

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/report/stall"
	"github.com/retrylab/retrylab/retry"
)

// This file decides whether the machine's slowness could have changed a lane's results.
// docs/report.md gives the rule in words.

// A namedStall is a stall with words that say what stalled.
type namedStall struct {
	stall.Stall
	// what is a format for the length, such as "orders stalled for %s".
	what string
}

func (s namedStall) String() string { return fmt.Sprintf(s.what, s.Length.Round(10*time.Millisecond)) }

func nameStalls(what string, stalls []stall.Stall) (all []namedStall) {
	for _, s := range stalls {
		all = append(all, namedStall{s, what})
	}
	return all
}

// worst returns the longest of the stalls that matter. One stall shows in several places, so all
// must list causes before their effects: the first that is nearly as long is the one to name.
func worst(all []namedStall, matters func(namedStall) bool) (found namedStall, ok bool) {
	for _, s := range all {
		if matters(s) && s.Length*3/4 > found.Length {
			found, ok = s, true
		}
	}
	return found, ok
}

func lasting(least time.Duration) func(namedStall) bool {
	return func(s namedStall) bool { return s.Length >= least }
}

// slownessIn says how the machine could have changed the results of a lane that began at start.
// It returns "" if it could not have. shared are the rules of the whole round.
func slownessIn(l *report.Lane, start time.Time, all []namedStall, shared []report.Expectation) string {
	for _, limit := range firedLimits(l) {
		// Three quarters, because a request also waits in places that are not measured.
		tooLong := limit.slack(l) * 3 / 4
		near := func(s namedStall) bool { return limit.firedNear(l, s.End.Sub(start), s.Length) }
		if cause, found := worst(all, func(s namedStall) bool { return s.Length >= tooLong && near(s) }); found {
			return fmt.Sprintf("%s, which could have made a %s fire", cause, limit)
		}
		for _, last := range all {
			if total := stalledBefore(last.End, limit.length, all); total >= tooLong && near(last) {
				return fmt.Sprintf("short stalls added up to %s, which could have made a %s fire", total.Round(10*time.Millisecond), limit)
			}
		}
	}
	if l.Timeouts.Client.Total()+l.Timeouts.Gateway.Total()+l.Timeouts.Orders.Total() > 0 && !asksForWaiting(l) {
		return "requests timed out although no fault, work or backoff made them wait: the machine was too slow for this scenario's load and limits"
	}
	failedOnLatency := func(e report.Expectation) bool { return !e.Passed && strings.Contains(e.Rule, "latency_ms") }
	cause, found := worst(all, func(s namedStall) bool {
		return s.Length >= 2*stall.Shortest && float64(s.Length.Milliseconds()) >= l.LatencyMs.Max/2
	})
	if found && slices.ContainsFunc(slices.Concat(l.Expect, shared), failedOnLatency) {
		return cause.String() + ", which could have made a rule on latency fail"
	}
	return ""
}

// stalledBefore adds up the stalls that ended in the window before a given time.
func stalledBefore(end time.Time, window time.Duration, all []namedStall) time.Duration {
	var inside []stall.Stall
	for _, s := range all {
		if s.End.After(end.Add(-window)) && !s.End.After(end) {
			inside = append(inside, s.Stall)
		}
	}
	return stall.TotalSince(inside, end.Add(-window))
}

// firedLimit is one of a lane's limits that ended at least one request, or began a hedge.
type firedLimit struct {
	length time.Duration
	// spansWork means that its clock runs while the services work.
	spansWork bool
	// timeline means that the lane's timeline has the seconds in which it fired.
	timeline bool
	hedge    bool
}

func (f firedLimit) String() string {
	if f.hedge {
		return f.length.String() + " hedge"
	}
	return f.length.String() + " timeout"
}

func firedLimits(l *report.Lane) (fired []firedLimit) {
	hop := func(policy lane.Policy, phases report.ByPhase, clocks report.ByClock, timeline bool) {
		add := func(count int, limit lane.Limit, spansWork bool) {
			if count > 0 && limit > 0 {
				fired = append(fired, firedLimit{length: time.Duration(limit), spansWork: spansWork, timeline: timeline})
			}
		}
		add(min(clocks.Phase, phases.PoolWait), policy.Timeouts.PoolWait, false)
		add(min(clocks.Phase, phases.Connect), policy.Timeouts.Connect, false)
		add(min(clocks.Phase, phases.Server), policy.Timeouts.Server, true)
		add(min(clocks.Phase, phases.BodyRead), policy.Timeouts.BodyRead, false)
		add(clocks.Idle, policy.Timeouts.BodyIdle, false)
		add(clocks.Attempt, policy.Timeouts.Attempt, true)
		add(clocks.Deadline, policy.Deadline, true)
		if policy.Hedge != nil && l.Hedges > 0 {
			fired = append(fired, firedLimit{length: time.Duration(policy.Hedge.After), spansWork: true, hedge: true})
		}
	}
	settings := l.Settings
	hop(settings.Client.Policy, l.Timeouts.Client, l.TimeoutsByClock.Client, true)
	hop(settings.Gateway.Policy, l.Timeouts.Gateway, l.TimeoutsByClock.Gateway, false)
	if payment := settings.Orders.Payment; payment != nil {
		hop(payment.Policy, l.Timeouts.Orders, l.TimeoutsByClock.Orders, false)
	}
	if l.Answers.Doubtful > 0 && settings.Orders.Deadline > 0 { // the order service's own deadline shows only as a 504
		fired = append(fired, firedLimit{length: time.Duration(settings.Orders.Deadline), spansWork: true})
	}
	return fired
}

// slack is what the limit leaves after the lane's median work and delays. A wait that does not fit
// is left out: the requests that meet it time out on any machine.
func (f firedLimit) slack(l *report.Lane) time.Duration {
	slack := f.length
	spend := func(wait lane.Latency) {
		if median := time.Duration(wait.P50); f.spansWork && median < slack {
			slack -= median
		}
	}
	spend(l.Settings.Orders.Work)
	if l.Settings.Orders.Payment != nil {
		spend(l.Settings.Payments.Work)
	}
	for _, setting := range l.Settings.Faults {
		if delay, ok := setting.Action.(fault.DelayAction); ok && setting.Enabled {
			spend(delay.For)
		}
	}
	return slack
}

// firedNear reports whether the limit may have fired during a stall that ended so long into the
// round, or while the backlog cleared, which may take as long again.
func (f firedLimit) firedNear(l *report.Lane, end, length time.Duration) bool {
	first, last := int((end-length)/time.Second), int((end+length+f.length)/time.Second)
	return !f.timeline || slices.ContainsFunc(l.Timeline, func(s report.Second) bool {
		return s.Timeouts > 0 && s.Second >= first && s.Second <= last
	})
}

// asksForWaiting reports whether anything in the lane itself could have used up a request's time.
func asksForWaiting(l *report.Lane) bool {
	s := l.Settings
	policies, work := []lane.Policy{s.Client.Policy, s.Gateway.Policy}, s.Orders.Work.P50
	if s.Orders.Payment != nil {
		policies, work = append(policies, s.Orders.Payment.Policy), work+s.Payments.Work.P50
	}
	failures := l.Answers.Rejected
	for i, f := range s.Faults {
		status, isStatus := f.Action.(fault.StatusAction)
		instant := f.Kind == fault.Reset || f.Kind == fault.RefuseConnect || (isStatus && status.RetryAfter == 0)
		if l.Faults[i].Fired > 0 && !instant {
			return true
		}
		failures += l.Faults[i].Fired
	}
	backsOff := slices.ContainsFunc(policies, func(p lane.Policy) bool { return p.Attempts > 1 && p.Backoff.Kind != retry.None })
	return work > 0 || s.Client.Via != "" || (failures > 0 && backsOff)
}
