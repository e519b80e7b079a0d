package judge

import (
	"net/http"
	"time"
)

// Call is one thing that a client wanted done, with the attempts that it made for it.
type Call struct {
	// ID names the call in findings. The same call has the same ID in every Run of the program.
	ID, Run      int
	Method, Path string
	// Attempts are in the order in which they began.
	Attempts []Attempt
	// Incomplete means that there were, or may yet be, other attempts. What the record shows is
	// still judged, and what it lacks is not.
	Incomplete bool
}

// Attempt is one request, as a server saw it.
type Attempt struct {
	// Began and Ended count from any moment that is the same for the whole call. An attempt ends
	// when its answer is sent, or when either side closes the connection.
	Began, Ended time.Duration
	Key          string
	Body         Body
	// Lookup marks a read that asks whether the call had its effect, and Found one that learned so.
	Lookup, Found bool

	End End
	// Status is 0 if no status line was sent.
	Status     int
	RetryAfter time.Duration
	// Final marks a 409 which says that a repeat cannot help. A bare one may mean "in progress".
	Final bool
}

// End is how an attempt ended.
type End int

const (
	Answered    End = iota // a whole answer was sent
	HungUp                 // the client stopped waiting
	Broken                 // the server's side closed the connection
	Unconnected            // the connection was refused
	Waiting                // the client was still waiting when the time was up
)

// meaning is what the end of an attempt tells a client.
type meaning int

const (
	unknown     meaning = iota // it may have had its effect
	unavailable                // 503: it should have had none, but some servers are wrong about that
	notNow                     // it had none, and a repeat may work
	never                      // it had none, and a repeat is refused too
	confirmed
)

func (o Options) meaningOf(a Attempt) meaning {
	switch class := a.Status / 100; {
	case a.End == Unconnected:
		return notNow
	case (class == 2 || a.Status == http.StatusFound || a.Status == http.StatusSeeOther) && (a.End == Answered || o.StatusConfirms):
		return confirmed
	case a.End != Answered, a.Status == http.StatusConflict && !a.Final:
		return unknown
	case a.Status == http.StatusServiceUnavailable:
		return unavailable
	case class == 3, a.Status == http.StatusRequestTimeout, a.Status == http.StatusTooEarly, a.Status == http.StatusTooManyRequests,
		a.Status == http.StatusUnauthorized: // the repeat may have a new token
		return notNow
	case class == 4:
		return never
	default:
		return unknown
	}
}

// writes reports a call that is not safe to repeat by its method alone.
func (c Call) writes() bool { return c.Method == http.MethodPost || c.Method == http.MethodPatch }

// sent is an attempt that is no lookup, with its place in Call.Attempts.
type sent struct {
	Attempt
	place int
}

func (c Call) sends() (sends []sent) {
	for i, a := range c.Attempts {
		if !a.Lookup {
			sends = append(sends, sent{a, i})
		}
	}
	return sends
}

// eachPair visits each attempt together with each one before it, the nearest first.
func (c Call) eachPair(visit func(earlier, later sent)) {
	sends := c.sends()
	for i, later := range sends {
		for j := i - 1; j >= 0; j-- {
			visit(sends[j], later)
		}
	}
}

// Confirms reports a whole answer which says that the request had its effect.
func (a Attempt) Confirms() bool { return Options{}.meaningOf(a) == confirmed }

// RefusedForGood reports an answer after which a repeat of the same request cannot help.
func (a Attempt) RefusedForGood() bool { return Options{}.meaningOf(a) == never }
