package server

import (
	"context"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/server/serve"
	"github.com/retrylab/retrylab/internal/shop"
)

// The routes with which the load generator, holding an auditor's token, runs a lane's round.
const (
	OpenRound    = "PUT /round"
	ReadTally    = "GET /round"
	SealRound    = "POST /round/seal"
	ReleaseRound = "DELETE /round"
)

// flushLimit keeps a slow receiver of spans from holding up a seal.
const flushLimit = 5 * time.Second

// round is one lane's round at this service. It is kept until its tokens expire, so that a sealed
// round stays sealed.
type round[L Lane] struct {
	lane          L
	expires       time.Time
	gate          *gate
	recorder      *tally.Recorder
	meter         *meter // nil unless the lane is a guest's in a room
	pages         *semaphore.Weighted
	troubleBefore tally.Trouble
	settle        sync.Once
}

func (d *Door[L]) newRound(pass *lane.Pass, start tally.Tally) *round[L] {
	recorder := tally.NewRecorder(d.metrics.Lane(pass), start)
	for _, f := range pass.Faults {
		if f.At == d.service {
			recorder.Metrics.Fault(f.Kind)
		}
	}
	return &round[L]{
		lane: d.newLane(pass, recorder), expires: pass.Expires, gate: newGate(), recorder: recorder, meter: newMeter(pass),
		pages: semaphore.NewWeighted(maxPages), troubleBefore: d.trouble(),
	}
}

// roundOf finds a pass's round. One that is first met other than by its opening was opened in
// an earlier life of this process.
func (d *Door[L]) roundOf(pass *lane.Pass, opening bool) *round[L] {
	if pass.Ordinary() {
		return d.ordinary
	}
	d.mu.RLock()
	found := d.rounds[pass.Tenant]
	d.mu.RUnlock()
	if found != nil && !opening {
		return found
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if found = d.rounds[pass.Tenant]; found != nil {
		if opening && pass.Guest != nil && found.gate.sealed.Err() != nil { // the guest starts again
			d.rounds[pass.Tenant] = d.newRound(pass, tally.Tally{})
		}
		return d.rounds[pass.Tenant]
	}
	earlier, saved := d.saved[pass.Tenant]
	start := earlier.Counts
	start.Partial = start.Partial || (!saved && !opening)
	made := d.newRound(pass, start)
	d.rounds[pass.Tenant] = made
	tenant := pass.Tenant
	time.AfterFunc(time.Until(pass.Expires), func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.rounds[tenant].gate.evict(Sealed)
		delete(d.rounds, tenant)
	})
	return made
}

// shrink leaves of a released round only its sealed gate and its counts, so that it does not keep
// a lane's pools and series in memory until its tokens expire.
func (d *Door[L]) shrink(tenant string, r *round[L]) {
	rest := &round[L]{
		lane: d.ordinary.lane, gate: r.gate, recorder: tally.NewRecorder(d.ordinary.recorder.Metrics, r.recorder.Tally()),
		expires: r.expires, meter: r.meter, pages: r.pages, troubleBefore: r.troubleBefore,
	}
	rest.settle.Do(func() {})
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.rounds[tenant] == r {
		d.rounds[tenant] = rest
	}
}

func (d *Door[L]) tallyOf(r *round[L]) tally.Tally {
	counts := r.recorder.Tally()
	counts.Trouble = counts.Plus(r.troubleBefore, d.trouble())
	return counts
}

func (d *Door[L]) trouble() tally.Trouble {
	return tally.Trouble{
		SpansDropped: int(d.Tracing.Dropped()), SpansMissing: int(d.Tracing.Missing()),
		Paused: d.pauses.Total(), Crowded: int(d.crowded.Load()),
	}
}

func (d *Door[L]) routeControl() {
	d.control(OpenRound, func(ctx context.Context, r *round[L], _ *lane.Pass) error { return r.lane.Open(ctx) })
	d.control(ReadTally, func(context.Context, *round[L], *lane.Pass) error { return nil })
	d.control(SealRound, d.seal)
	d.control(ReleaseRound, func(ctx context.Context, r *round[L], pass *lane.Pass) error {
		r.gate.evict(Sealed)
		if err := r.gate.drained(ctx); err != nil {
			return err
		}
		defer d.shrink(pass.Tenant, r)
		return r.lane.Release(ctx, pass.Tenant)
	})
}

func (d *Door[L]) seal(ctx context.Context, r *round[L], pass *lane.Pass) error {
	r.gate.seal(Sealed)
	if err := r.gate.drained(ctx); err != nil {
		return err
	}
	// It is done once, so it must outlast an auditor whose connection breaks.
	r.settle.Do(func() { r.lane.Settle(context.WithoutCancel(ctx), pass) })
	ctx, cancel := context.WithTimeout(ctx, flushLimit)
	defer cancel()
	_ = d.Tracing.Flush(ctx) // what could not be sent shows in the tally as dropped
	return nil
}

// control adds a route for auditors. Each answers with the round's tally.
func (d *Door[L]) control(pattern string, act func(context.Context, *round[L], *lane.Pass) error) {
	d.route(pattern, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pass, problem := d.verify(r)
		if problem == nil && !pass.Auditor {
			problem = shop.Forbidden.Problem("only the load generator may run a round")
		}
		if problem != nil {
			problem.Answer().Write(w)
			return
		}
		d.crowded.Store(int64(serve.ConnectionOf(r).Crowded()))
		round := d.roundOf(pass, pattern == OpenRound)
		err := act(r.Context(), round, pass)
		d.holdIfFrozen()
		if err != nil {
			shop.Internal.Problem(err.Error()).Answer().Write(w)
			return
		}
		shop.JSON(http.StatusOK, d.tallyOf(round)).Write(w)
	}))
}
