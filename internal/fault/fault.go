// Package fault holds the ways in which a request can be made to go wrong, one to a file.
// Whether a fault acts on a request is decided elsewhere.
package fault

import (
	"context"
	"net/http"
	"time"

	"github.com/retrylab/retrylab/internal/shop"
)

// Kind names a fault.
type Kind string

const (
	Delay           Kind = "delay"
	Status          Kind = "status"
	DropRequest     Kind = "drop-request"
	DropResponse    Kind = "drop-response"
	Reset           Kind = "reset"
	Drip            Kind = "drip"
	CutBody         Kind = "cut-body"
	StallConnect    Kind = "stall-connect"
	RefuseConnect   Kind = "refuse-connect"
	StaleConnection Kind = "stale-connection"
	Crash           Kind = "crash"
)

// Kinds lists every fault.
func Kinds() []Kind {
	return []Kind{Delay, Status, DropRequest, DropResponse, Reset, Drip, CutBody, StallConnect, RefuseConnect, StaleConnection, Crash}
}

// Exchange is a request at a service's door, and the settings of the fault that acts on it.
type Exchange struct {
	Writer http.ResponseWriter
	// Handle does the request's work.
	Handle func() shop.Answer
	// Awaited reports whether there is still a caller to answer, and a process to do it.
	Awaited func() bool
	// Disconnect resets the connection.
	Disconnect func()

	Status     int
	RetryAfter time.Duration
	Handled    bool
	Every      time.Duration
}

// Ending says how much of an answer a fault sent.
type Ending struct {
	Status int  // 0 if no headers were sent
	Whole  bool // otherwise the response must be aborted
}

// Action plays a fault. It stops waiting when ctx ends.
type Action func(ctx context.Context, x Exchange) Ending

// Action is nil for the faults that leave the exchange alone: a delay, a crash, and the dial faults.
func (k Kind) Action() Action {
	switch k {
	case Status:
		return status
	case DropRequest:
		return dropRequest
	case DropResponse:
		return dropResponse
	case Reset:
		return reset
	case Drip:
		return drip
	case CutBody:
		return cutBody
	case StaleConnection:
		return staleConnection
	default:
		return nil
	}
}

// Dial is nil except for the faults that act in the calling hop's dialer.
func (k Kind) Dial() func(ctx context.Context) error {
	switch k {
	case StallConnect:
		return stallConnect
	case RefuseConnect:
		return refuseConnect
	default:
		return nil
	}
}
