package server

import (
	"context"
	"hash/maphash"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/shop"
)

// round is one lane's round at this service. It is kept until its tokens expire, so that a sealed
// round stays sealed.
type round struct {
	lane               Lane
	expires            time.Time
	barrier            *barrier
	recorder           *tally.Recorder
	quota              *quota // nil unless the lane is a guest's in a room
	pages              *semaphore.Weighted
	hashSeed           maphash.Seed // keeps its attempts apart from other rounds' in the resendCounter
	interferenceBefore tally.Interference
	settle             sync.Once
	late               atomic.Int64 // POSTs after its end
}

// joinRound gives a request its round, and refuses a POST that comes after the round's end.
func (s *Server[L]) joinRound(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := requestOf(r)
		req.round = s.roundOf(req.Claims, false)
		req.Tally = req.round.recorder
		req.work, req.cancel = context.WithCancelCause(context.WithoutCancel(r.Context()))
		defer req.cancel(nil)
		if req.post {
			if !req.round.barrier.enter(req) {
				req.countIfLate()
				shop.Unavailable.Problem("the token's round is over").Answer().Write(w)
				return
			}
			defer req.round.barrier.leave(req)
		}
		next.ServeHTTP(w, r)
	})
}

// countIfLate is for a POST that was still on its way when the round ended. It is unfinished if it
// would have gone on without its caller.
func (r *Request) countIfLate() {
	path, problem := shop.ParsePath(r.HTTP.Header.Get(shop.HeaderAttempt))
	if problem == nil && r.guest == nil && r.outlivesCaller() && r.round.late.Add(1) <= maxRequests {
		r.Tally.Unfinished(path)
	}
}

func (s *Server[L]) newRound(claims *lane.Claims, start tally.Tally) *round {
	recorder := tally.NewRecorder(s.metrics.Lane(claims), start)
	for _, f := range claims.Faults {
		if f.At == s.service {
			recorder.Metrics.Faults.WithLabelValues(string(f.Kind)) // so that the series starts at 0
		}
	}
	return &round{
		lane: s.newLane(claims, recorder), expires: claims.Expires, barrier: newBarrier(), recorder: recorder, quota: newQuota(claims),
		pages: semaphore.NewWeighted(maxPages), hashSeed: maphash.MakeSeed(), interferenceBefore: s.Interference(),
	}
}

// roundOf finds or makes the round of a token. An unknown round that is not being opened is from
// before a restart of this process.
func (s *Server[L]) roundOf(claims *lane.Claims, opening bool) *round {
	if claims.Ordinary() {
		return s.ordinary
	}
	tenant := claims.Tenant
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.rounds[tenant]; found != nil {
		if opening && claims.Guest != nil && found.barrier.closed.Err() != nil { // the guest starts again
			s.rounds[tenant] = s.newRound(claims, tally.Tally{})
		}
		return s.rounds[tenant]
	}
	earlier, saved := s.saved[tenant]
	start := earlier.Counts
	start.Partial = start.Partial || (!saved && !opening)
	s.rounds[tenant] = s.newRound(claims, start)
	time.AfterFunc(time.Until(claims.Expires), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.rounds[tenant].barrier.close(Sealed)
		delete(s.rounds, tenant)
	})
	return s.rounds[tenant]
}

// shrink keeps only the closed barrier and the counts of a released round, so that a lane's pools
// and series do not stay in memory until its tokens expire.
func (s *Server[L]) shrink(tenant string, r *round) {
	rest := &round{
		lane: s.ordinary.lane, barrier: r.barrier, recorder: tally.NewRecorder(s.ordinary.recorder.Metrics, r.recorder.Tally()),
		expires: r.expires, quota: r.quota, pages: r.pages, interferenceBefore: r.interferenceBefore,
	}
	rest.settle.Do(func() {})
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rounds[tenant] == r {
		s.rounds[tenant] = rest
	}
}

func (s *Server[L]) tallyOf(r *round) tally.Tally {
	counts := r.recorder.Tally()
	counts.Interference = counts.Plus(r.interferenceBefore, s.Interference())
	return counts
}
