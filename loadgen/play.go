package loadgen

import (
	"context"
	"errors"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/heap"
	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/shop"
)

const shortSleep = 10 * time.Millisecond

var errOverdue = errors.New("overdue")

// play starts each intent when it is due, whatever has become of the earlier ones. It calls
// arrived after the last, and returns once all have ended.
func (l *laneRound) play(ctx context.Context, arrived func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	inFlight := newCrew()
	room := l.rooms.For(l.claims.LaneID, new(l.mostInFlight()))
	count := l.scenario.Load.Intents()
	l.intents = make([]Intent, 0, count) // never regrown: each running intent holds its place
	for a := range arrivals(l.scenario.Load, l.scenario.Seed) {
		if !l.await(a, room) {
			break
		}
		l.intents = append(l.intents, Intent{Number: int32(a.number), purchase: int32(a.purchase)})
		intent := &l.intents[a.number-1]
		l.figures.began(a.due)
		inFlight.Go(func() {
			defer func() { <-room }()
			l.place(ctx, a, intent)
			l.ended.Add(1)
		})
	}
	arrived()
	defer time.AfterFunc(l.drainLimit(), func() { cancel(errOverdue) }).Stop()
	inFlight.Wait()
	l.cutShort = len(l.intents) < count || ctx.Err() != nil
	if errors.Is(context.Cause(ctx), errOverdue) {
		l.warn("intents that had not ended %s after the last arrival were canceled; give the client a deadline", l.drainLimit())
	}
}

func (l *laneRound) mostInFlight() int {
	return max(int(min(maxInFlight, heap.Limit()/limitPerIntent))/len(l.lanes), 1)
}

// await waits until an arrival is due and has room. It reports false if the arrivals are to stop.
func (l *laneRound) await(a arrival, room chan<- struct{}) bool {
	early := time.Until(l.claims.Start.Add(a.due))
	if early < -maxLag {
		l.warn("the load generator fell %s behind, and gave up the rest of the round", maxLag)
		return false
	}
	if l.arriving.Err() != nil || l.expired() || !l.sleep(early) {
		return false
	}
	for heap.Full(len(room) * len(l.lanes)) {
		if !l.sleep(shortSleep) {
			return false
		}
	}
	select {
	case room <- struct{}{}:
		return true
	case <-l.arriving.Done():
		return false
	}
}

// sleep reports false if the arrivals are stopped meanwhile. A short sleep is not worth a timer
// that can be stopped.
func (l *laneRound) sleep(d time.Duration) bool {
	if d > shortSleep {
		return fault.Wait(l.arriving, d) == nil
	}
	time.Sleep(d)
	return l.arriving.Err() == nil
}

// seal closes the round at each service in turn, so that nothing can reach one that is sealed.
// Until waiting ends, the requests that are left get up to the limit to finish.
func (l *laneRound) seal(ctx, waiting context.Context) {
	drain := server.DrainRound
	if l.options.Looping {
		drain = server.DrainWork
	}
	limit := sealLimit + time.Duration(max(l.settings.Gateway.Deadline, l.settings.Orders.Deadline))
	l.sealed = tallies{}
	l.warnOfShortage(shop.Loadgen, l.recorder.Tally())
	for _, service := range l.services() {
		_, _ = l.control(waiting, service, drain, limit) // the seal cuts off what is left, and counts it
		counts, err := l.control(ctx, service, server.SealRound, limit)
		l.sealed[service] = counts
		l.warnOfShortage(service, counts)
		if err != nil {
			l.unsound = true
			l.warn("%s could not be sealed, so its counts are missing and orders may yet come: %v", service, err)
		} else if counts.Partial {
			l.unsound = true
			l.warn("%s was restarted during the round, so its own counts are too low; the ledger's are exact", service)
		}
	}
}
