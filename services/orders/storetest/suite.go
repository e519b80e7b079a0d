// Package storetest is the conformance suite of order stores, with helpers for their other tests.
package storetest

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/services/orders"
)

// Promise names one thing that a right store does.
type Promise string

// The promises that a flawed store may break. No store may break the suite's others.
const (
	ReplaysARepeat         Promise = "replays a repeat"
	RefusesAChangedOrder   Promise = "refuses a changed order"
	KeyOutranksReference   Promise = "refuses a reused key though the reference is known"
	RenewsAnExpiredKey     Promise = "gives an expired key to the next order"
	MakesOneOrderOfOverlap Promise = "makes one order of 50 overlapping requests"
	SurvivesCrashAtOrder   Promise = "makes one order across a crash after the order"
	SurvivesCrashAtCommit  Promise = "makes one order across a crash after the commit"
)

func promises() map[Promise]func(*subject) error {
	return map[Promise]func(*subject) error{
		ReplaysARepeat:         replaysARepeat,
		RefusesAChangedOrder:   refusesAChangedOrder,
		KeyOutranksReference:   keyOutranksReference,
		RenewsAnExpiredKey:     renewsAnExpiredKey,
		MakesOneOrderOfOverlap: makesOneOrderOfOverlap,
		SurvivesCrashAtOrder:   survivesCrash(fault.AfterOrder, shop.Created, shop.Replayed),
		SurvivesCrashAtCommit:  survivesCrash(fault.AfterCommit, shop.Created, shop.Replayed),

		"makes one order across a crash before the commit": survivesCrash(fault.BeforeCommit, "", shop.Created),
		"stores the order that it confirms":                storesWhatItConfirms,
		"keeps tenants apart":                              keepsTenantsApart,
		"replays a known reference only when asked":        replaysAKnownReference,
		"stores nothing when the work fails":               storesNothingWhenWorkFails,
		"abandons an order whose caller has left":          abandonsWhenCallerLeaves,
		"works once on every request":                      worksOnEveryRequest,
		"halts on a repeat too":                            haltsOnARepeat,
	}
}

// Database is what a store keeps its orders in.
type Database interface {
	orders.Records
	io.Closer
}

// Opener opens the store under test on the file at path.
type Opener func(t *testing.T, path string) (orders.Store, Database)

// Run checks that a store breaks the given promises, and only those. It breaks one by making an
// order too many: any error, or a ledger that differs from the rows, fails the test regardless.
func Run(t *testing.T, open Opener, broken ...Promise) {
	checks := promises()
	for _, promise := range slices.Sorted(maps.Keys(checks)) {
		t.Run(string(promise), func(t *testing.T) {
			t.Parallel()
			s := &subject{T: t, open: open, path: filepath.Join(t.TempDir(), "orders.db")}
			s.store, s.db = open(t, s.path)
			defer func() { Must(t, s.db.Close()) }()
			breach := checks[promise](s)
			Audit(t, s.db, tenant)
			switch {
			case !slices.Contains(broken, promise):
				Must(t, breach)
			case !errors.Is(breach, errExtraOrder):
				t.Errorf("the flaw should have made an order too many, but the check gave: %v", breach)
			default:
				t.Log("broken, as it should be:", breach)
			}
		})
	}
}

const tenant = "acme"

var errExtraOrder = errors.New("an order too many")

// subject is the store under test, on a file of its own.
type subject struct {
	*testing.T
	open  Opener
	path  string
	store orders.Store
	db    Database
}

func (s *subject) restart() {
	Must(s, s.db.Close())
	s.store, s.db = s.open(s.T, s.path)
}

// place ends the test unless the placement has this outcome.
func (s *subject) place(p orders.Placement, want shop.Outcome) orders.Placed {
	s.Helper()
	placed, err := s.store.Place(s.Context(), p)
	if err != nil || placed.Outcome != want {
		s.Fatalf("Place = %q, %v; want %q", placed.Outcome, err, want)
	}
	return placed
}

// answers checks that a placement creates nothing, and has this outcome with the first's order and span.
func (s *subject) answers(p orders.Placement, want shop.Outcome, first orders.Placed) error {
	s.Helper()
	before := len(Audit(s, s.db, tenant))
	p.Intent, p.Origin = p.Intent+1, Span(2)
	placed, err := s.store.Place(s.Context(), p)
	Must(s, err)
	if err := s.holds(before); err != nil {
		return err
	}
	if placed.Outcome != want || placed.Order != first.Order || !placed.Origin.Equal(first.Origin) {
		return fmt.Errorf("got %+v, want it %s with %+v", placed, want, first)
	}
	return nil
}

// holds checks how many orders the tenant has.
func (s *subject) holds(want int) error {
	s.Helper()
	switch got := len(Audit(s, s.db, tenant)); {
	case got > want:
		return fmt.Errorf("%w: %d stored, want %d", errExtraOrder, got, want)
	case got < want:
		return fmt.Errorf("an order is lost: %d stored, want %d", got, want)
	}
	return nil
}
