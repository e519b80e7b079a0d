// Package phase is an HTTP transport that times and limits the four phases of
// an attempt, and says which phase was running when a limit fired.
//
// The phases are pool-wait, connect, server and body-read. They follow one
// another with no gap or overlap. Under a sampled span each becomes a child of
// that span, so put a [Transport] beneath otelhttp's, which makes one CLIENT
// span for each attempt.
//
// One attempt is one send: where net/http would repeat a request because a
// pooled connection died, a Transport fails and leaves the choice to its caller.
package phase

import "time"

// A Phase is one of the four consecutive parts of an attempt.
type Phase string

// The phases, in the order in which an attempt passes through them.
const (
	PoolWait Phase = "pool-wait" // waiting for a free connection, or for a place in the pool to open one
	Connect  Phase = "connect"   // DNS, TCP or QUIC, a proxy's tunnel and TLS; of zero length on a reused connection
	Server   Phase = "server"    // sending the request, and waiting for the final headers
	BodyRead Phase = "body-read" // from the headers to the end of the body
)

// Positions in Phases.
const (
	poolWait = iota
	connect
	server
	bodyRead
)

// Phases lists the phases in order.
func Phases() [4]Phase { return [4]Phase{PoolWait, Connect, Server, BodyRead} }

// A Clock is the kind of limit that ended an attempt.
type Clock string

// The clocks.
const (
	ClockPhase    Clock = "phase"    // the running phase's own limit
	ClockIdle     Clock = "idle"     // Limits.BodyIdle
	ClockAttempt  Clock = "attempt"  // Limits.Attempt
	ClockDeadline Clock = "deadline" // the deadline of the request's context
)

// Limits bound an attempt. Zero means no limit, except that Connect is then 30 seconds.
type Limits struct {
	// Attempt covers all four phases together.
	Attempt time.Duration
	// Each of these counts from the start of its own phase.
	PoolWait, Connect, Server, BodyRead time.Duration
	// BodyIdle bounds one Read of the body. The time that the caller spends
	// between reads does not count.
	BodyIdle time.Duration
}

func (l *Limits) ofPhase(i int) time.Duration {
	return [4]time.Duration{l.PoolWait, l.Connect, l.Server, l.BodyRead}[i]
}
