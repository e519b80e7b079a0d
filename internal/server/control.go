package server

import (
	"context"
	"net/http"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
)

// The routes with which the load generator, holding an auditor's token, runs a lane's round.
const (
	OpenRound = "PUT /round"
	ReadTally = "GET /round"
	// DrainRound refuses later requests, and answers once the earlier ones have ended.
	DrainRound = "POST /round/drain"
	// DrainWork is DrainRound, but cuts off the queued and delayed requests that would outlive their callers.
	DrainWork = "POST /round/drain-work"
	// SealRound cuts off whatever is left, after which the tally is final.
	SealRound    = "POST /round/seal"
	ReleaseRound = "DELETE /round"
)

// flushTimeout keeps a slow receiver of spans from holding up a seal.
const flushTimeout = 5 * time.Second

func (s *Server[L]) routeControl() {
	s.control(OpenRound, func(ctx context.Context, r *round, _ *lane.Claims) error { return r.lane.Open(ctx) })
	s.control(ReadTally, func(context.Context, *round, *lane.Claims) error { return nil })
	s.control(DrainRound, func(ctx context.Context, r *round, _ *lane.Claims) error { return r.barrier.drain(ctx, nil) })
	s.control(DrainWork, func(ctx context.Context, r *round, _ *lane.Claims) error {
		r.barrier.dropQueued()
		return r.barrier.drain(ctx, nil)
	})
	s.control(SealRound, s.seal)
	s.control(ReleaseRound, s.release)
}

// control adds a route for auditors. Each answers with the round's tally.
func (s *Server[L]) control(pattern string, act func(context.Context, *round, *lane.Claims) error) {
	s.route(pattern, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		claims, problem := s.verify(r)
		if problem == nil && !claims.Auditor {
			problem = shop.Forbidden.Problem("only the load generator may run a round")
		}
		if problem != nil {
			problem.Answer().Write(w)
			return
		}
		round := s.roundOf(claims, pattern == OpenRound)
		err := act(r.Context(), round, claims)
		s.blockIfCrashed() // net/http would send a large tally before silenceAfterCrash could stop it
		if err != nil {
			shop.Internal.Problem(err.Error()).Answer().Write(w)
			return
		}
		shop.JSON(http.StatusOK, s.tallyOf(round)).Write(w)
	}))
}

func (s *Server[L]) seal(ctx context.Context, r *round, claims *lane.Claims) error {
	if err := r.barrier.drain(ctx, Sealed); err != nil {
		return err
	}
	// It is done once, so it must outlast an auditor whose connection breaks.
	r.settle.Do(func() { r.lane.Settle(context.WithoutCancel(ctx), claims) })
	ctx, cancel := context.WithTimeout(ctx, flushTimeout)
	defer cancel()
	_ = s.Tracing.Flush(ctx) // what could not be sent shows in the tally as dropped
	return nil
}

func (s *Server[L]) release(ctx context.Context, r *round, claims *lane.Claims) error {
	if err := r.barrier.drain(ctx, Sealed); err != nil {
		return err
	}
	defer s.shrink(claims.Tenant, r)
	return r.lane.Release(ctx, claims.Tenant)
}
