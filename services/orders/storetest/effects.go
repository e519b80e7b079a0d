package storetest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/shop"
)

func storesWhatItConfirms(s *subject) error {
	p := Placement(tenant, "钥匙 '; --")
	p.Draft.Book, p.Draft.Reference, p.Status = "a\x00b 📚 \ufeff\r\n", "\x00007", shop.Pending
	before := time.Now().Truncate(time.Microsecond)
	placed := s.place(p, shop.Created)
	want := shop.Order{ID: 1, Draft: p.Draft, Intent: p.Intent, Status: p.Status, CreatedAt: placed.Order.CreatedAt}
	if placed.Order != want || want.CreatedAt.Before(before) || want.CreatedAt.After(time.Now()) {
		return fmt.Errorf("confirmed %+v, want %+v created just now", placed.Order, want)
	}
	s.restart()
	stored, err := s.db.Get(s.Context(), tenant, want.ID)
	Must(s, err)
	origin, err := s.db.Origin(s.Context(), tenant, want.ID)
	Must(s, err)
	if stored != want || !origin.Equal(p.Origin) {
		return fmt.Errorf("stored %+v from %v, want %+v from %v", stored, origin, want, p.Origin)
	}
	return s.holds(1)
}

func storesNothingWhenWorkFails(s *subject) error {
	failure := errors.New("the work failed")
	return s.endsWith(s.Context(), failure, func(context.Context) error { return failure })
}

func abandonsWhenCallerLeaves(s *subject) error {
	left := errors.New("the caller left")
	ctx, leave := context.WithCancelCause(s.Context())
	defer leave(nil)
	return s.endsWith(ctx, left, func(context.Context) error {
		leave(left)
		return nil
	})
}

// endsWith checks that a placement with this work fails so, and leaves its key free.
func (s *subject) endsWith(ctx context.Context, want error, work func(context.Context) error) error {
	p := Placement(tenant, "key")
	p.Work = work
	if _, err := s.store.Place(ctx, p); !errors.Is(err, want) {
		return fmt.Errorf("got %w, want %w", err, want)
	}
	s.place(Placement(tenant, "key"), shop.Created)
	return s.holds(1)
}

func worksOnEveryRequest(s *subject) error {
	calls, p := 0, Placement(tenant, "key")
	p.Work = func(context.Context) error {
		calls++
		return nil
	}
	for request := 1; request <= 2; request++ {
		_, err := s.store.Place(s.Context(), p)
		Must(s, err)
		if calls != request {
			return fmt.Errorf("worked %d times for %d requests", calls, request)
		}
	}
	return nil
}

// survivesCrash halts a placement, which has the first outcome, and retries it after a restart.
func survivesCrash(at fault.Point, halted, retried shop.Outcome) func(*subject) error {
	return func(s *subject) error {
		p := Placement(tenant, "key")
		p.HaltAt = at
		s.place(p, halted)
		s.hasHalted()
		s.restart()
		placed, err := s.store.Place(s.Context(), Placement(tenant, "key"))
		Must(s, err)
		if err := s.holds(1); err != nil {
			return err
		}
		if placed.Outcome != retried {
			return fmt.Errorf("the retry was %s, want %s", placed.Outcome, retried)
		}
		return nil
	}
}

func haltsOnARepeat(s *subject) error {
	p := referenced("key", "17") // so that even a store with no keys replays it
	s.place(p, shop.Created)
	for at, outcome := range map[fault.Point]shop.Outcome{
		fault.BeforeCommit: "", fault.AfterOrder: shop.Replayed, fault.AfterCommit: shop.Replayed,
	} {
		p.HaltAt = at
		s.place(p, outcome)
		s.hasHalted()
		s.restart()
	}
	return s.holds(1)
}

func (s *subject) hasHalted() {
	s.Helper()
	if placed, err := s.store.Place(s.Context(), Placement(tenant, "later")); !errors.Is(err, fault.ErrHalted) {
		s.Fatalf("after the halt, Place = %q, %v", placed.Outcome, err)
	}
}
