// Package fault holds the ways in which a request can be made to go wrong. Each kind is whole in one
// file. The package knows nothing of the traffic, and the caller draws which faults a request meets.
package fault

import (
	"context"
	"net"
	"net/http"
	"time"
)

// All registers every kind.
func All() []Descriptor {
	return []Descriptor{
		delay(),
		slow(),
		status(),
		dropRequest(),
		dropResponse(),
		reset(),
		drip(),
		cutBody(),
		stallConnect(),
		refuseConnect(),
		staleConnection(),
		dropPackets(),
		crash(),
	}
}

// Kind names a fault.
type Kind string

// Descriptor finds a kind in All. It is zero for an unknown one.
func (k Kind) Descriptor() Descriptor {
	for _, d := range All() {
		if d.Kind == k {
			return d
		}
	}
	return Descriptor{}
}

// Descriptor is all that the rest of the program knows of a kind.
type Descriptor struct {
	Kind Kind
	// Effect marks the fault in a drawing of the system, in plain words that its keys may follow.
	Effect string
	// OnReply puts that mark on the way back from the service.
	OnReply bool
	// Action has no key set. Its type says where the fault acts.
	Action Action
	// Keys has one entry for each field of Action, in the same order.
	Keys []Key
	// Offer puts the kind in the lab's menu, unless it is zero.
	Offer Offer
}

// Key is the name of a field in a scenario, and the values that it takes. The field is a bool, an
// int, a float64, a string, a timing.Duration or a timing.Latency.
type Key struct {
	Name, Example string
	Optional      bool

	Min, Max     float64       // of a number
	Shortest     time.Duration // of a duration
	WholeSeconds bool
	Words        []string // of a string
}

// Offer is a fault that the lab adds with one click.
type Offer struct {
	Label string
	Keys  string // as in a scenario, such as "for: 700ms"
	// AtEdge puts it at the service that the client calls, since a hop in between would hide it.
	AtEdge bool
}

// Action is a comparable struct of a fault's own keys, with their JSON names. It is also one of
// Delaying, OnRequest, InDialer, InSocket, InWork and AtCommit.
type Action interface {
	// Describe gives the words that follow the kind's name, and any further remarks.
	Describe() (keys string, remarks []string)
}

type (
	// Delaying holds a request up before anything else acts on it. chance is a draw in [0, 1).
	Delaying interface {
		Delay(chance float64) time.Duration
	}
	// OnRequest acts in front of a handler. It stops waiting when r's context ends, and like any
	// handler it panics with http.ErrAbortHandler to leave the response unfinished.
	OnRequest interface {
		Serve(w http.ResponseWriter, r *http.Request, next http.Handler, host Host)
	}
	// InDialer fails a new connection, in the caller's process.
	InDialer interface {
		Dial(ctx context.Context) error
	}
	// InSocket acts on the datagrams of a UDP socket, in the caller's process. drawn says whether it
	// acts on the next one.
	InSocket interface {
		Wrap(socket net.Conn, drawn func() bool) net.Conn
	}
	// InWork changes how long a service's work takes.
	InWork interface {
		Stretch(work time.Duration) time.Duration
	}
	// AtCommit ends the process at a point of its commit.
	AtCommit interface {
		CrashPoint() Point
	}
)

// noKeys is part of every action that has no keys.
type noKeys struct{}

func (noKeys) Describe() (string, []string) { return "", nil }
