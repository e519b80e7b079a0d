package lane

import (
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/shop"
)

// Fault is a fault, where it acts, and on which requests.
type Fault struct {
	At   shop.Service `json:"at" yaml:"at"`
	Kind fault.Kind   `json:"kind" yaml:"kind"`

	// Enabled false keeps the fault in its place, so that the others draw as before.
	Enabled     bool     `json:"enabled" yaml:"enabled"`
	Probability float64  `json:"probability" yaml:"probability"`
	First       int      `json:"first" yaml:"first"`   // 0: every attempt
	Intent      int      `json:"intent" yaml:"intent"` // 0: every intent
	From        Duration `json:"from" yaml:"from"`
	Until       Limit    `json:"until" yaml:"until"`

	// Action holds the keys that only this kind has.
	Action fault.Action `json:"-" yaml:"-"`
}

// NewFault makes a fault that always acts, with none of its own keys set.
func NewFault(at shop.Service, kind fault.Kind) Fault {
	return Fault{At: at, Kind: kind, Enabled: true, Probability: 1, Action: kind.Descriptor().Action}
}

// InDialer reports a fault that acts on new connections, in the caller's process.
func (f Fault) InDialer() bool {
	_, ok := f.Action.(fault.InDialer)
	return ok
}

// InSocket reports a fault that acts on datagrams, in the caller's process.
func (f Fault) InSocket() bool {
	_, ok := f.Action.(fault.InSocket)
	return ok
}

// InCaller reports a fault that only retrylab's own client can meet.
func (f Fault) InCaller() bool { return f.InDialer() || f.InSocket() }

// ActiveAt reports whether the fault can act at that time into the round.
func (f Fault) ActiveAt(elapsed time.Duration) bool {
	elapsed = max(elapsed, 0)
	return f.Enabled && f.Probability > 0 && elapsed >= time.Duration(f.From) &&
		(f.Until == 0 || elapsed < time.Duration(f.Until))
}

// Covers reports whether `intent` and `first` let the fault act on an attempt.
func (f Fault) Covers(path shop.Path) bool {
	attempt := path.ClientAttempt()
	return (f.Intent == 0 || f.Intent == path.Intent) && (f.First == 0 || (attempt >= 1 && attempt <= f.First))
}
