package room

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/retrylab/retrylab/lab/live"
	"github.com/retrylab/retrylab/loadgen"
)

const (
	// restartPause keeps starting again, which renews the allowance, from being a way around it.
	restartPause = 5 * time.Second
	// settleTime is how long after a guest's last request its ledger is read at every refresh,
	// and how often from then on.
	settleTime = 15 * time.Second
)

// ErrTooSoon refuses a guest who has only just started again.
var ErrTooSoon = errors.New("you started again a moment ago; wait " + restartPause.String() + " between starts")

// Seat is one attendee's place in the room.
type Seat struct {
	Name string
	// ID may be shown to everyone. Secret is the guest's own, and opens its pages.
	ID, Secret string
	Guest      *loadgen.Guest
	// Stream carries the guest's own page.
	Stream *live.Stream

	standing atomic.Pointer[loadgen.Standing]
	removed  atomic.Bool

	mu                            sync.Mutex // held while the services are asked or told
	requests                      int
	activeAt, readAt, restartedAt time.Time
}

// Standing is that of the last refresh.
func (s *Seat) Standing() *loadgen.Standing { return s.standing.Load() }

// Gone reports a seat that was removed, or whose token has expired.
func (s *Seat) Gone() bool { return s.removed.Load() || time.Now().After(s.Guest.Expires) }

// refresh costs one small request for a guest that is idle, as most are most of the time.
func (s *Seat) refresh(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests, err := s.Guest.Requests(ctx)
	if err != nil {
		return err
	}
	if requests != s.requests {
		s.requests, s.activeAt = requests, time.Now()
	}
	if requests == 0 || (time.Since(s.activeAt) > settleTime && time.Since(s.readAt) < settleTime) {
		return nil
	}
	standing, err := s.Guest.Standing(ctx)
	if err == nil {
		s.standing.Store(&standing)
		s.readAt = time.Now()
	}
	return err
}

// Restart gives the guest an empty ledger and a full allowance, under the same token.
func (s *Seat) Restart(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.Gone():
		return ErrGone
	case time.Since(s.restartedAt) < restartPause:
		return ErrTooSoon
	}
	if err := s.Guest.Restart(ctx); err != nil {
		return err
	}
	s.requests, s.restartedAt = 0, time.Now()
	s.standing.Store(new(s.Guest.Unstarted()))
	return nil
}

// Remove frees the seat. The guest's orders are removed, and the gateway takes no more.
func (s *Seat) Remove(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.Guest.Release(ctx); err != nil {
		return err
	}
	s.removed.Store(true)
	return nil
}
