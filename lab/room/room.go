// Package room seats the attendees of a lab as guests, and keeps up with what each has placed.
package room

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/lab/live"
	"github.com/retrylab/retrylab/loadgen"
)

const (
	// MaxGuests is well below the 256 lanes that a service keeps, so the presenter's lanes still fit.
	MaxGuests = 100
	// MaxName is in characters.
	MaxName = 24
	// Stay is how long a seat and its token last.
	Stay = 4 * time.Hour

	// readers is how many guests' ledgers are read at once.
	readers = 4
)

// The refusals that no change to the request can avoid.
var (
	ErrFull = fmt.Errorf("the room is full, with %d guests", MaxGuests)
	ErrGone = errors.New("that guest has left the room")
)

// NameError is a name that cannot be had.
type NameError string

func (e NameError) Error() string { return string(e) }

// Room is safe for concurrent use.
type Room struct {
	// Task is the scenario that every guest meets, whatever the presenter plays.
	Task *scenario.Scenario

	generator *loadgen.Generator
	joining   sync.Mutex // keeps a name and a seat free while the services are told
	mu        sync.Mutex
	seats     []*Seat
}

// New makes an empty room. task comes from OpenTask.
func New(generator *loadgen.Generator, task *scenario.Scenario) *Room {
	return &Room{Task: task, generator: generator}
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
	name = strings.Join(strings.Fields(name), " ")
	r.joining.Lock()
	defer r.joining.Unlock()
	if err := r.checkFree(name); err != nil {
		return nil, err
	}
	guest, err := r.generator.Admit(ctx, r.Task, loadgen.GuestOptions{Stay: Stay, Room: new(r.Allowance())})
	if err != nil {
		return nil, err
	}
	seat := &Seat{Name: name, ID: rand.Text(), Secret: rand.Text(), Guest: guest, Stream: live.NewPlain()}
	seat.standing.Store(new(guest.Unstarted()))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seats = append(r.seats, seat)
	return seat, nil
}

func (r *Room) checkFree(name string) error {
	seats, length := r.Seats(), utf8.RuneCountInString(name)
	switch {
	case len(seats) >= MaxGuests:
		return ErrFull
	case length < 1 || length > MaxName:
		return NameError(fmt.Sprintf("a name has 1 to %d characters", MaxName))
	case !utf8.ValidString(name) || strings.ContainsFunc(name, func(c rune) bool { return !unicode.IsPrint(c) }):
		return NameError("a name may have only characters that can be seen")
	case slices.ContainsFunc(seats, func(s *Seat) bool { return strings.EqualFold(s.Name, name) }):
		return NameError("someone in the room has that name already")
	default:
		return nil
	}
}

// Refresh brings the guests' standings up to date, and returns the seats that have a new one or
// have gone. A guest whose ledger cannot be read keeps its last.
func (r *Room) Refresh(ctx context.Context) ([]*Seat, error) {
	seats, before := r.Seats(), map[*Seat]*loadgen.Standing{}
	var reading errgroup.Group
	reading.SetLimit(readers)
	for _, seat := range seats {
		before[seat] = seat.Standing()
		reading.Go(func() error { return seat.refresh(ctx) })
	}
	err := reading.Wait()
	changed := slices.DeleteFunc(seats, func(s *Seat) bool { return s.Standing() == before[s] })
	return append(changed, r.sweep()...), err
}
