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
	// quietTime without a request is taken to mean that a client has stopped.
	quietTime = 6 * time.Second
)

// Seat is one attendee's place in the room.
type Seat struct {
	Name string
	// ID may be shown to everyone. Secret is the guest's own, and opens its pages.
	ID, Secret string
	// Stream carries the guest's own page.
	Stream *live.Stream

	expires  time.Time
	progress atomic.Pointer[Progress]
	removed  atomic.Bool

	mu                            sync.Mutex // held while the services are asked or told
	requests                      int
	activeAt, readAt, restartedAt time.Time
}

// Progress is how far a guest has come. Nothing changes it.
type Progress struct {
	Level Level
	// Guest is the round of this level, which has a token of its own.
	Guest *loadgen.Guest
	loadgen.Standing
	// Unsettled means that it will have passed if it sends nothing more.
	Unsettled bool
}

// Progress is that of the last refresh.
func (s *Seat) Progress() *Progress { return s.progress.Load() }

// Gone reports a seat that was removed, or whose time is over.
func (s *Seat) Gone() bool { return s.removed.Load() || time.Now().After(s.expires) }

func (s *Seat) begin(level Level, guest *loadgen.Guest) {
	s.requests = 0
	s.progress.Store(&Progress{Level: level, Guest: guest, Standing: guest.Unstarted()})
}

// refresh costs one small request for a guest that is idle, as most are most of the time.
func (s *Seat) refresh(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := *s.Progress()
	requests, err := p.Guest.Requests(ctx)
	if err != nil {
		return err
	}
	if requests != s.requests {
		s.requests, s.activeAt = requests, time.Now()
	}
	if requests == 0 || (time.Since(s.activeAt) > settleTime && time.Since(s.readAt) < settleTime) {
		return nil
	}
	if p.Standing, err = p.Guest.Standing(ctx); err != nil {
		return err
	}
	// A client with orders that cannot be placed may be between two more attempts at them.
	p.Unsettled = p.Passed && p.Lane.Missing > 0 && time.Since(s.activeAt) < quietTime
	p.Passed = p.Passed && !p.Unsettled
	s.progress.Store(&p)
	s.readAt = time.Now()
	return nil
}

// Restart gives the guest an empty ledger and a full allowance, under the same token.
func (s *Seat) Restart(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.Gone():
		return ErrGone
	case time.Since(s.restartedAt) < restartPause:
		return errors.New("you started again a moment ago; wait " + restartPause.String() + " between starts")
	}
	p := s.Progress()
	if err := p.Guest.Restart(ctx); err != nil {
		return err
	}
	s.restartedAt = time.Now()
	s.begin(p.Level, p.Guest)
	return nil
}

// Climb moves a guest that has passed its level on to the next. The old token stops working,
// since a token carries its level's faults.
func (r *Room) Climb(ctx context.Context, s *Seat) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.Progress()
	switch {
	case s.Gone():
		return ErrGone
	case p.Level.Number == len(r.Levels):
		return errors.New("this is the last level")
	case !p.Passed:
		return errors.New("you have not passed this level yet")
	}
	next := r.Levels[p.Level.Number]
	guest, err := r.admit(ctx, next, s.expires)
	if err != nil {
		return err
	}
	s.begin(next, guest)
	_ = p.Guest.Release(ctx) // if this fails, the old orders go when their token expires
	return nil
}

// Remove frees the seat. The guest's orders are removed, and the gateway takes no more.
func (s *Seat) Remove(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.Progress().Guest.Release(ctx); err != nil {
		return err
	}
	s.removed.Store(true)
	return nil
}
