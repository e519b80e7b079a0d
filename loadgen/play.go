package loadgen

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/timing"
)

var errOverdue = errors.New("overdue")

// play starts each intent when it is due, whatever has become of the earlier ones. It calls
// arrived after the last, and returns once all have ended.
func (l *laneRound) play(ctx context.Context, arrived func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var inFlight sync.WaitGroup
	slots := l.slots.For(l.claims.LaneID, new(max(maxInFlight/len(l.lanes), 1)))
	count := l.scenario.Load.Intents()
	l.intents = make([]Intent, 0, count) // never regrown: each running intent has a pointer into it
	for a := range arrivals(l.scenario.Load, l.scenario.Seed) {
		if !l.await(a, slots) {
			break
		}
		l.intents = append(l.intents, Intent{Number: a.number, purchase: a.purchase})
		intent := &l.intents[a.number-1]
		l.recorder.Count("intents")
		l.timeline.count(a.due, func(s *report.Second) { s.Intents++ })
		inFlight.Go(func() {
			defer func() { <-slots }()
			l.place(ctx, a, intent)
			l.ended.Add(1)
		})
	}
	arrived()
	defer time.AfterFunc(l.drainTimeout(), func() { cancel(errOverdue) }).Stop()
	inFlight.Wait()
	l.client.Finish(ctx)
	l.interrupted = len(l.intents) < count || ctx.Err() != nil
	if errors.Is(context.Cause(ctx), errOverdue) {
		l.warn("intents that had not ended %s after the last arrival were canceled; give the client a deadline", l.drainTimeout())
	}
}

// await waits until an arrival is due and has a slot. It reports false if the arrivals are to stop.
func (l *laneRound) await(a arrival, slots chan<- struct{}) bool {
	early := time.Until(l.claims.Start.Add(a.due))
	if early < -maxLag {
		l.spoil("the load generator fell %s behind, and gave up the rest of the round", maxLag)
		return false
	}
	if l.expired() || timing.Sleep(l.arriving, early) != nil || l.arriving.Err() != nil {
		return false
	}
	select {
	case slots <- struct{}{}:
		return true
	case <-l.arriving.Done():
		return false
	}
}

// seal closes the round at each service in turn, so that nothing can reach one that is sealed.
// Until waiting ends, the requests that are left get up to the timeout to finish.
func (l *laneRound) seal(ctx, waiting context.Context) {
	drain := server.DrainRound
	if l.options.Looping {
		drain = server.DrainWork
	}
	timeout := sealTimeout + time.Duration(max(l.settings.Gateway.Deadline, l.settings.Orders.Deadline))
	l.sealed = tallies{}
	l.spoilIfUnserved(shop.Loadgen, l.recorder.Tally())
	for _, service := range l.services() {
		_, _ = l.control(waiting, service, drain, timeout) // the seal cuts off what is left, and counts it
		counts, err := l.control(ctx, service, server.SealRound, timeout)
		l.sealed[service] = counts
		l.spoilIfUnserved(service, counts)
		if err != nil {
			if ctx.Err() == nil { // otherwise the program is stopping
				l.Log.Warn("could not seal the round", "service", service, "lane", l.name, "err", err)
			}
			l.spoil("%s could not be sealed, so its counts are missing and orders may yet come", service)
		} else if counts.Partial {
			l.spoil("%s was restarted during the round, so its own counts are too low; the ledger's are exact", service)
		}
	}
}
