package loadgen

import (
	"fmt"
	"time"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/shop"
)

// longPause is the time that a process may stand still, with a warning, before the round cannot pass.
const longPause = 3 * time.Second

// interference is the total of the generator's own process.
func (g *Generator) interference() tally.Interference {
	return tally.Interference{SpansDropped: int(g.tracing.Dropped()), SpansMissing: int(g.tracing.Missing()), Paused: g.auditor.pauses.Total()}
}

// interferenceAt says what befell a process during the round. Every lane was open from the round's
// start, so each tally has its process's count up to that lane's seal.
func (r *Round) interferenceAt(service shop.Service, sealed []*laneRound) (interference tally.Interference) {
	if service == shop.Loadgen {
		return interference.Plus(r.interferenceBefore, r.interference())
	}
	for _, l := range sealed {
		interference = interference.Max(l.sealed[service].Interference)
	}
	return interference
}

// reportInterference warns of what the machine, and not the scenario, did to the round. It reports
// whether the figures are still the lanes' own.
func (r *Round) reportInterference(whole *report.Report, sealed []*laneRound) (sound bool) {
	warn := func(format string, values ...any) {
		whole.Warnings = append(whole.Warnings, fmt.Sprintf(format, values...))
	}
	sound = true
	missing := 0
	for _, service := range []shop.Service{shop.Loadgen, shop.Gateway, shop.Orders, shop.Payments} {
		interference := r.interferenceAt(service, sealed)
		whole.SpansDropped += interference.SpansDropped
		missing += interference.SpansMissing
		if interference.Paused > 0 {
			sound = sound && interference.Paused < longPause
			warn("%s stood still for %s (suspended, asleep or without CPU); the timeouts, latencies and burst of load that followed are not the lanes' own",
				service, interference.Paused.Round(100*time.Millisecond))
		}
		if interference.Crowded > 0 {
			sound = false
			warn("%s had no room for more connections %d times, which is no part of the scenario; use smaller pools, or raise ulimit -n or GOMEMLIMIT", service, interference.Crowded)
		}
	}
	if missing > 0 {
		warn("%d spans were dropped, so some traces are not whole; no count depends on them", missing)
	}
	if unexported := whole.SpansDropped - missing; unexported > 0 {
		warn("OTEL_EXPORTER_OTLP_ENDPOINT did not take %d spans in time; the traces and counts here do not depend on it", unexported)
	}
	return sound
}

// warnOfShortage tells of the lane's requests that a process had no socket or no room for.
func (l *laneRound) warnOfShortage(service shop.Service, counts tally.Tally) {
	if counts.Unserved > 0 {
		l.unsound = true
		l.warn("%s ran out of sockets or of room for %d requests, which is no part of the scenario; use smaller pools or a lower rate, or raise ulimit -n or GOMEMLIMIT",
			service, counts.Unserved)
	}
}

// expired goes by the wall clock, as the services do. Only a machine's sleep, or a clock that is
// set, gets a round this far.
func (l *laneRound) expired() bool { return time.Now().After(l.claims.Expires.Truncate(time.Second)) }
