package server

import (
	"context"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/shop"
)

// The routes with which the load generator, holding an auditor's token, runs a lane's round.
const (
	OpenRound = "PUT /round"
	ReadTally = "GET /round"
	// DrainRound refuses later requests, and answers once the earlier ones have ended.
	DrainRound = "POST /round/drain"
	// DrainWork is DrainRound, but cuts off the requests that are queued or delayed.
	DrainWork = "POST /round/drain-work"
	// SealRound cuts off whatever is left, after which the tally is final.
	SealRound    = "POST /round/seal"
	ReleaseRound = "DELETE /round"
)

// flushLimit keeps a slow receiver of spans from holding up a seal.
const flushLimit = 5 * time.Second

// round is one lane's round at this service. It is kept until its tokens expire, so that a sealed
// round stays sealed.
type round[L Lane] struct {
	lane               L
	expires            time.Time
	gate               *gate
	recorder           *tally.Recorder
	quota              *quota // nil unless the lane is a guest's in a room
	pages              *semaphore.Weighted
	interferenceBefore tally.Interference
	settle             sync.Once
}

func (d *Door[L]) newRound(claims *lane.Claims, start tally.Tally) *round[L] {
	recorder := tally.NewRecorder(d.metrics.Lane(claims), start)
	for _, f := range claims.Faults {
		if f.At == d.service {
			recorder.Metrics.Fault(f.Kind)
		}
	}
	return &round[L]{
		lane: d.newLane(claims, recorder), expires: claims.Expires, gate: newGate(), recorder: recorder, quota: newQuota(claims),
		pages: semaphore.NewWeighted(maxPages), interferenceBefore: d.Interference(),
	}
}

// roundOf finds a pass's round. One that is first met other than by its opening was opened in
// an earlier life of this process.
func (d *Door[L]) roundOf(claims *lane.Claims, opening bool) *round[L] {
	if claims.Ordinary() {
		return d.ordinary
	}
	d.mu.RLock()
	found := d.rounds[claims.Tenant]
	d.mu.RUnlock()
	if found != nil && !opening {
		return found
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if found = d.rounds[claims.Tenant]; found != nil {
		if opening && claims.Guest != nil && found.gate.sealed.Err() != nil { // the guest starts again
			d.rounds[claims.Tenant] = d.newRound(claims, tally.Tally{})
		}
		return d.rounds[claims.Tenant]
	}
	earlier, saved := d.saved[claims.Tenant]
	start := earlier.Counts
	start.Partial = start.Partial || (!saved && !opening)
	made := d.newRound(claims, start)
	d.rounds[claims.Tenant] = made
	tenant := claims.Tenant
	time.AfterFunc(time.Until(claims.Expires), func() {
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
		expires: r.expires, quota: r.quota, pages: r.pages, interferenceBefore: r.interferenceBefore,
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
	counts.Interference = counts.Plus(r.interferenceBefore, d.Interference())
	return counts
}

func (d *Door[L]) routeControl() {
	d.control(OpenRound, func(ctx context.Context, r *round[L], _ *lane.Claims) error { return r.lane.Open(ctx) })
	d.control(ReadTally, func(context.Context, *round[L], *lane.Claims) error { return nil })
	drain := func(ctx context.Context, r *round[L], _ *lane.Claims) error {
		r.gate.seal(Sealed)
		return r.gate.drained(ctx)
	}
	d.control(DrainRound, drain)
	d.control(DrainWork, func(ctx context.Context, r *round[L], claims *lane.Claims) error {
		r.gate.dropQueued()
		return drain(ctx, r, claims)
	})
	d.control(SealRound, d.seal)
	d.control(ReleaseRound, func(ctx context.Context, r *round[L], claims *lane.Claims) error {
		r.gate.evict(Sealed)
		if err := r.gate.drained(ctx); err != nil {
			return err
		}
		defer d.shrink(claims.Tenant, r)
		return r.lane.Release(ctx, claims.Tenant)
	})
}

func (d *Door[L]) seal(ctx context.Context, r *round[L], claims *lane.Claims) error {
	r.gate.evict(Sealed)
	if err := r.gate.drained(ctx); err != nil {
		return err
	}
	// It is done once, so it must outlast an auditor whose connection breaks.
	r.settle.Do(func() { r.lane.Settle(context.WithoutCancel(ctx), claims) })
	ctx, cancel := context.WithTimeout(ctx, flushLimit)
	defer cancel()
	_ = d.Tracing.Flush(ctx) // what could not be sent shows in the tally as dropped
	return nil
}

// control adds a route for auditors. Each answers with the round's tally.
func (d *Door[L]) control(pattern string, act func(context.Context, *round[L], *lane.Claims) error) {
	d.route(pattern, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		claims, problem := d.verify(r)
		if problem == nil && !claims.Auditor {
			problem = shop.Forbidden.Problem("only the load generator may run a round")
		}
		if problem != nil {
			problem.Answer().Write(w)
			return
		}
		round := d.roundOf(claims, pattern == OpenRound)
		err := act(r.Context(), round, claims)
		d.holdIfFrozen()
		if err != nil {
			shop.Internal.Problem(err.Error()).Answer().Write(w)
			return
		}
		shop.JSON(http.StatusOK, d.tallyOf(round)).Write(w)
	}))
}
