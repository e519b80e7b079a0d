package loadgen

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario"
)

// MaxGuestCount bounds the references of a guest, each of which the gateway keeps a record of.
const MaxGuestCount = 20_000

// CheckGuest refuses a scenario that a guest cannot play.
func CheckGuest(s *scenario.Scenario) error {
	first := s.Lanes[0]
	if slices.ContainsFunc(first.Settings.Faults, func(f lane.Fault) bool { return f.Kind == fault.Crash && f.Enabled }) {
		return fmt.Errorf("a guest cannot play %s: its first lane, %s, has a crash, which stops the order service for everyone; remove that fault, or choose another scenario", s.Name, first.Name)
	}
	if first.Settings.Orders.Answer == lane.BeforeCommit {
		return fmt.Errorf("a guest cannot play %s: in its first lane, %s, the service answers before it commits, so no client could tell a lost order; remove orders.answer, or choose another scenario", s.Name, first.Name)
	}
	work := first.Settings.Orders.Work.Quantile(0.5)
	for _, deadline := range []lane.Limit{first.Settings.Orders.Deadline, first.Settings.Gateway.Deadline} {
		if deadline > 0 && work >= time.Duration(deadline) {
			return fmt.Errorf("a guest cannot play %s: in its first lane, %s, an order takes %s and the services give up after %s, whatever a client does; shorten orders.work, or choose another scenario",
				s.Name, first.Name, work, time.Duration(deadline))
		}
	}
	if count := s.Load.Intents(); count > MaxGuestCount {
		return fmt.Errorf("a guest places at most %d references, and rate × duration is %d; lower either", MaxGuestCount, count)
	}
	return nil
}

// GuestOptions are the particulars of one guest.
type GuestOptions struct {
	// Stay is how long its token lasts.
	Stay time.Duration
	// Room is nil for a guest that has the services to itself.
	Room *lane.Allowance
	// Watcher is the room's. A guest that is alone gets its own.
	Watcher *Watcher
}

// Guest is a round whose load comes from someone's own client. It meets the faults and service
// settings of the scenario's first lane. Its methods are for one goroutine at a time.
type Guest struct {
	Token   string
	Expires time.Time
	// Count is the last of the references to place, which begin at 1.
	Count int

	lane    *laneRound
	watcher *Watcher
	// stall is one that the guest has felt since it last started. A watcher forgets old ones.
	stall string
}

// Admit opens a round for a guest. The times of its faults count from now.
func (g *Generator) Admit(ctx context.Context, s *scenario.Scenario, options GuestOptions) (*Guest, error) {
	if err := CheckGuest(s); err != nil {
		return nil, err
	}
	r := &Round{Generator: g, scenario: s, options: Options{Number: 1}, sample: 1, interferenceBefore: g.interference()}
	l := &laneRound{Round: r, name: lane.GuestLane, settings: lane.Settings{Services: s.Lanes[0].Settings.Services}}
	r.lanes = []*laneRound{l}
	l.prepareTenant(time.Now().Add(options.Stay + timeForAudit))

	// The guest's token ends before the auditor's, which leaves time to read the ledger.
	l.claims.LaneID, l.claims.Start = l.claims.Tenant, time.Now()
	l.claims.Guest = &lane.Guest{Count: s.Load.Intents(), Room: options.Room}
	l.switchOffCallerFaults()
	l.signAuditor()
	claims := *l.claims
	claims.Expires = time.Now().Add(options.Stay)
	guest := &Guest{Token: g.signer.Sign(&claims), Expires: claims.Expires, Count: claims.Guest.Count, lane: l, watcher: options.Watcher}
	if err := l.openServices(ctx); err != nil {
		return nil, err
	}
	if guest.watcher == nil {
		guest.watcher = &r.watcher
		g.Watch(ctx, guest.watcher, l.settings.Orders.Payment != nil)
	}
	return guest, nil
}

func (l *laneRound) switchOffCallerFaults() {
	l.settings.Faults = slices.Clone(l.settings.Faults)
	for i, f := range l.settings.Faults {
		if f.Enabled && f.InCaller() {
			l.settings.Faults[i].Enabled = false
			l.warn("the %s fault at %s is switched off: guests do not meet the faults that act in retrylab's own client", f.Kind, f.At)
		}
	}
	l.claims.Faults = l.settings.Faults
}

// Restart forgets the guest's orders, keys and attempts. Its token stays good.
func (g *Guest) Restart(ctx context.Context) error {
	if err := g.Release(ctx); err != nil {
		return err
	}
	g.stall = ""
	return g.lane.openServices(ctx)
}

// Release ends the guest's round, and removes its orders and charges.
func (g *Guest) Release(ctx context.Context) error { return g.lane.Release(ctx) }
