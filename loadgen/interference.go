package loadgen

import (
	"fmt"
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/shop"
)

const (
	// A stall of warnedStall gets a warning. One of longStall spoils a round even with no timeout,
	// since it moves the load against the times of faults and keys.
	warnedStall = time.Second
	longStall   = 3 * time.Second
	// guestStall takes longStall's place for a guest, whose limits and timeouts nobody else knows.
	guestStall = 500 * time.Millisecond
)

// interference is the total of the generator's own process.
func (g *Generator) interference() tally.Interference {
	return tally.Interference{SpansDropped: int(g.tracing.Dropped()), SpansMissing: int(g.tracing.Missing())}
}

// interferenceAt says what the machine did to a process during the round. Every lane was open from
// the round's start, so each tally has its process's count up to that lane's seal.
func (r *Round) interferenceAt(service shop.Service, sealed []*laneRound) (interference tally.Interference) {
	if service == shop.Loadgen {
		return interference.Plus(r.interferenceBefore, r.interference())
	}
	for _, l := range sealed {
		interference = interference.Max(l.sealed[service].Interference)
	}
	return interference
}

// reportInterference adds to a report what the machine, and not the scenario, did to the round.
// The report must have its lanes, and the results of its rules.
func (r *Round) reportInterference(whole *report.Report, sealed []*laneRound) {
	spoil := func(format string, values ...any) {
		whole.Spoiled = append(whole.Spoiled, fmt.Sprintf(format, values...))
	}
	warn := func(format string, values ...any) {
		whole.Warnings = append(whole.Warnings, fmt.Sprintf(format, values...))
	}
	r.watcher.Stop()
	stalls, missing := r.watcher.seen(), 0
	for _, service := range []shop.Service{shop.Loadgen, shop.Gateway, shop.Orders, shop.Payments} {
		interference := r.interferenceAt(service, sealed)
		whole.SpansDropped += interference.SpansDropped
		missing += interference.SpansMissing
		stalls = append(stalls, slowWrites(service, interference)...)
		if interference.FailedWrites > 0 {
			spoil("%s could not write to its database (%s; failed writes: %d); the disk may be full or broken",
				service, interference.WriteError, interference.FailedWrites)
		}
		if interference.Refused > 0 {
			spoil("%s could not take more connections; use smaller pools, or raise ulimit -n", service)
		}
	}
	for i, l := range sealed {
		lags := nameStalls("the load generator started an intent %s late", l.lags.All())
		if reason := slownessIn(&whole.Lanes[i], l.claims.Start, slices.Concat(stalls, lags), whole.Expect); reason != "" {
			l.spoil("%s", reason)
		}
		whole.Spoiled = append(whole.Spoiled, l.spoiled...)
	}
	tooLong := longStall
	if sealed[0].guest() {
		tooLong = guestStall
	}
	if long, found := worst(stalls, lasting(tooLong)); found {
		spoil("%s, which is too long to trust what followed", long)
	} else if long, found := worst(stalls, lasting(warnedStall)); found && len(whole.Spoiled) == 0 {
		warn("%s; the latencies include that", long)
	}
	if missing > 0 {
		warn("%d spans were dropped, so some traces are not whole; no count depends on them", missing)
	}
	if unexported := whole.SpansDropped - missing; unexported > 0 {
		warn("OTEL_EXPORTER_OTLP_ENDPOINT did not take %d spans in time; the traces and counts here do not depend on it", unexported)
	}
}

func slowWrites(service shop.Service, interference tally.Interference) []namedStall {
	return nameStalls("a write to the disk took "+string(service)+" %s", interference.SlowWrites)
}

// spoilIfUnserved spoils the round if a process refused the lane's requests at a limit of its own.
func (l *laneRound) spoilIfUnserved(service shop.Service, counts tally.Tally) {
	if counts.Unserved > 0 {
		l.spoil("%s ran out of sockets or reached its cap on requests (requests lost: %d); use smaller pools or a lower rate, or raise ulimit -n",
			service, counts.Unserved)
	}
}

// expired goes by the wall clock, as the services do. Only a machine's sleep, or a clock that is
// set, gets a round this far.
func (l *laneRound) expired() bool { return time.Now().After(l.claims.Expires.Truncate(time.Second)) }
