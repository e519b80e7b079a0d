// Package room seats the attendees of a lab as guests, and keeps up with what each has placed.
package room

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/retrylab/retrylab/lab/live"
	"github.com/retrylab/retrylab/loadgen"
)

const (
	// MaxGuests is well below the 256 lanes that a service keeps, so the presenter's lanes still fit.
	MaxGuests = 100
	// Stay is how long a seat and its token last.
	Stay = 4 * time.Hour

	// readers is how many guests' ledgers are read at once.
	readers = 4
)

// ErrGone refuses a change to a seat that has ended.
var ErrGone = errors.New("that guest has left the room")

// Room is safe for concurrent use.
type Room struct {
	// Levels are what every guest meets in turn, whatever the presenter plays.
	Levels []Level

	generator *loadgen.Generator
	joining   sync.Mutex // keeps a name and a seat free while the services are told
	// watcher runs while there are guests. It is started and stopped under joining.
	watcher loadgen.Watcher

	mu    sync.Mutex
	seats []*Seat
}

// New makes an empty room. levels come from OpenLevels.
func New(generator *loadgen.Generator, levels []Level) *Room {
	return &Room{Levels: levels, generator: generator}
}

// Seats lists the guests in the order in which they came.
func (r *Room) Seats() []*Seat {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.seats), (*Seat).Gone)
}

// sweep forgets the seats that are gone, and returns them.
func (r *Room) sweep() (gone []*Seat) {
	r.mu.Lock()
	defer r.mu.Unlock()
	gone = slices.DeleteFunc(slices.Clone(r.seats), func(s *Seat) bool { return !s.Gone() })
	r.seats = slices.DeleteFunc(r.seats, func(s *Seat) bool { return slices.Contains(gone, s) })
	return gone
}

// Find returns the seat that has this secret, or nil.
func (r *Room) Find(secret string) *Seat {
	for _, seat := range r.Seats() {
		if subtle.ConstantTimeCompare([]byte(secret), []byte(seat.Secret)) == 1 {
			return seat
		}
	}
	return nil
}

// Join seats a new guest.
func (r *Room) Join(ctx context.Context, name string) (*Seat, error) {
	name = tidySpaces(name)
	r.joining.Lock()
	defer r.joining.Unlock()
	if err := r.checkFree(name); err != nil {
		return nil, err
	}
	seat := &Seat{Name: name, ID: rand.Text(), Secret: rand.Text(), Stream: live.NewPlain(), expires: time.Now().Add(Stay)}
	guest, err := r.admit(ctx, r.Levels[0], seat.expires)
	if err != nil {
		return nil, err
	}
	seat.begin(r.Levels[0], guest)
	r.generator.Watch(ctx, &r.watcher, slices.ContainsFunc(r.Levels, func(l Level) bool { return l.Pays() }))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seats = append(r.seats, seat)
	return seat, nil
}

func (r *Room) admit(ctx context.Context, level Level, expires time.Time) (*loadgen.Guest, error) {
	return r.generator.Admit(ctx, level.Scenario, loadgen.GuestOptions{Stay: time.Until(expires), Room: new(level.Allowance()), Watcher: &r.watcher})
}

func (r *Room) checkFree(name string) error {
	switch seats, err := r.Seats(), checkName(name); {
	case len(seats) >= MaxGuests:
		return fmt.Errorf("the room is full, with %d guests", MaxGuests)
	case err != nil:
		return err
	case slices.ContainsFunc(seats, func(s *Seat) bool { return sameName(s.Name, name) }):
		return NameError("someone in the room has that name already")
	default:
		return nil
	}
}

// Refresh brings the guests' standings up to date, and returns the seats that have a new one or
// have gone. A guest whose ledger cannot be read keeps its last.
func (r *Room) Refresh(ctx context.Context) ([]*Seat, error) {
	seats, before := r.Seats(), map[*Seat]*Progress{}
	var reading errgroup.Group
	reading.SetLimit(readers)
	for _, seat := range seats {
		before[seat] = seat.Progress()
		reading.Go(func() error { return seat.refresh(ctx) })
	}
	err := reading.Wait()
	if r.joining.TryLock() { // or else someone is joining
		if len(r.Seats()) == 0 {
			r.watcher.Stop()
		}
		r.joining.Unlock()
	}
	changed := slices.DeleteFunc(seats, func(s *Seat) bool { return s.Progress() == before[s] })
	return append(changed, r.sweep()...), err
}
