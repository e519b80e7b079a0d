// Package byhand is the exercise that opens a workshop: one order gets no answer, and
// the learner chooses what to send next. Every answer, order and span in it comes from the services.
package byhand

import (
	"context"
	"crypto/rand"
	"errors"
	mathrand "math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/launch"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
)

const (
	name = "by-hand"
	// lifetime is how long the learner has to choose. The exercise's orders go after it.
	lifetime = time.Hour
	// The first attempt is sure to time out, so its limit is all that the learner waits.
	firstLimit, retryLimit = 1500 * time.Millisecond, 10 * time.Second
	bookCents              = 1200
)

// Choice is what to send after the first attempt.
type Choice string

const (
	SameKey      Choice = "same-key"
	NewKey       Choice = "new-key"
	ChangedOrder Choice = "changed-order" // the same key, and another quantity
	OtherUser    Choice = "other-user"    // the same request, from someone else
)

// State is the exercise so far.
type State struct {
	// Busy means that an attempt is under way.
	Busy bool
	// Attempts has none, the first, or the first and the retry.
	Attempts []Attempt
	// Ledger has the learner's orders, and OthersLedger those of the other user.
	Ledger, OthersLedger []shop.Order
	// ByChance means that the learner was not told what would be lost. RequestLost says what was.
	ByChance, RequestLost bool
}

// Belief is what the client can know. A refusal of the retry does not end the doubt about the first attempt.
func (s State) Belief() report.Belief {
	switch {
	case s.Confirmed() != 0:
		return report.Confirmed
	case slices.ContainsFunc(s.Attempts, func(a Attempt) bool { return a.Doubtful }):
		return report.Unknown
	default:
		return report.Failed
	}
}

// Confirmed is the order that the client was told of, or 0.
func (s State) Confirmed() (id shop.OrderID) {
	for _, attempt := range s.Attempts {
		if attempt.Choice != OtherUser {
			id = max(id, attempt.Order)
		}
	}
	return id
}

// Exercise is shared by all who watch, and safe for concurrent use.
type Exercise struct {
	system  *launch.System
	publish func(State)

	mu    sync.Mutex // held for a whole step
	state State
	// token is the learner's, and othersToken the other user's.
	token, othersToken string
}

// New makes an exercise that tells publish of each new state.
func New(system *launch.System, publish func(State)) *Exercise {
	return &Exercise{system: system, publish: publish}
}

// Place begins afresh, as a new tenant whose first attempt loses its reply. By chance, it is as
// likely to be the request that is lost.
func (e *Exercise) Place(ctx context.Context, byChance bool) error {
	return e.step(func() error {
		e.state = State{ByChance: byChance, RequestLost: byChance && mathrand.N(2) == 0}
		lose := lane.NewFault(shop.Orders, fault.DropResponse)
		if e.state.RequestLost {
			lose = lane.NewFault(shop.Orders, fault.DropRequest)
		}
		lose.First = 1
		e.token, e.othersToken = e.newToken(lose), e.newToken()
		return e.attempt(ctx, Attempt{Number: 1, Key: newKey(), Quantity: 1}, firstLimit)
	})
}

func (e *Exercise) newToken(faults ...lane.Fault) string {
	claims := lane.Claims{
		Tenant: "hand:" + rand.Text()[:12], Expires: time.Now().Add(lifetime), Start: time.Now(),
		LaneID: name, Scenario: name, Lane: name, Services: lane.Defaults().Services,
	}
	claims.Faults = append(claims.Faults, faults...)
	return e.system.Signer.Sign(&claims)
}

// Retry sends the second attempt.
func (e *Exercise) Retry(ctx context.Context, choice Choice) error {
	return e.step(func() error {
		if len(e.state.Attempts) != 1 {
			return errors.New("place an order first; it can be retried once")
		}
		retry := Attempt{Choice: choice, Number: 2, Key: e.state.Attempts[0].Key, Quantity: 1}
		switch choice {
		case SameKey:
		case NewKey:
			retry.Key = newKey()
		case ChangedOrder:
			retry.Quantity = 2
		case OtherUser:
			retry.Number = 1
		default:
			return errors.New("the choices are same-key, new-key, changed-order and other-user")
		}
		return e.attempt(ctx, retry, retryLimit)
	})
}

// Clear goes back to before the first attempt.
func (e *Exercise) Clear() error {
	return e.step(func() error {
		e.state = State{}
		return nil
	})
}

func (e *Exercise) step(do func() error) error {
	if !e.mu.TryLock() {
		return errors.New("an attempt is still under way")
	}
	defer e.mu.Unlock()
	err := do()
	e.publish(e.state)
	return err
}

func (e *Exercise) attempt(ctx context.Context, attempt Attempt, limit time.Duration) (err error) {
	busy := e.state
	busy.Busy = true
	e.publish(busy)
	token := e.token
	if attempt.Choice == OtherUser {
		token = e.othersToken
	}
	e.state.Attempts = append(e.state.Attempts, e.send(ctx, token, attempt, limit))
	if e.state.Ledger, err = e.ledger(ctx, e.token); err == nil {
		e.state.OthersLedger, err = e.ledger(ctx, e.othersToken)
	}
	if err != nil {
		e.state = State{} // the attempt may have had an effect that cannot be shown
		return errors.New("the ledger cannot be read, so start again")
	}
	return nil
}

func newKey() string { return rand.Text()[:6] }
