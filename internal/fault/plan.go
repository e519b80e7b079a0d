package fault

import (
	"net/http"
	"time"
)

// Drawn is a fault that was drawn for a request.
type Drawn struct {
	Index  int // in the caller's list of faults
	Action Action
	Chance float64 // a draw of its own in [0, 1), for the length of a delay
}

// Plan is the faults that act on one request: all delays, all that act in the work, and the first
// of the others.
type Plan struct {
	Delays, Work []Drawn
	First        Drawn // zero if there is none
}

// afterIdle is an action that needs a connection which has lain idle.
type afterIdle interface{ idleFor() time.Duration }

// Add takes the next fault that was drawn. idle is how long the request's connection lay unused.
func (p *Plan) Add(d Drawn, idle time.Duration) {
	if action, ok := d.Action.(afterIdle); ok && idle <= action.idleFor() {
		return
	}
	switch d.Action.(type) {
	case Delaying:
		p.Delays = append(p.Delays, d)
	case InWork:
		p.Work = append(p.Work, d)
	case OnRequest, AtCommit:
		if p.First.Action == nil {
			p.First = d
		}
	}
}

// Delay is the sum of the delays.
func (p *Plan) Delay() (sum time.Duration) {
	for _, d := range p.Delays {
		sum += d.Action.(Delaying).Delay(d.Chance)
	}
	return sum
}

// Host is what faults need from the server in which they act on a request.
type Host interface {
	// Fired is told of each fault as it acts.
	Fired(index int)
	// Delay holds the request up. An error aborts it.
	Delay(d time.Duration) error
	// Reset closes the request's connection with a TCP reset.
	Reset()
	// WriteError sends a whole answer with that status, in the form of the server's own errors.
	WriteError(w http.ResponseWriter, status int)
}

// Serve passes a request to next through the faults that act on a request. Those that act in the
// work or at the commit are left to next.
func (p *Plan) Serve(w http.ResponseWriter, r *http.Request, next http.Handler, host Host) {
	for _, d := range p.Delays {
		host.Fired(d.Index)
	}
	if delay := p.Delay(); delay > 0 && host.Delay(delay) != nil {
		panic(http.ErrAbortHandler)
	}
	if action, ok := p.First.Action.(OnRequest); ok {
		host.Fired(p.First.Index)
		action.Serve(w, r, next, host)
		return
	}
	next.ServeHTTP(w, r)
}

// discard takes an answer that nobody is to get.
type discard http.Header

func (d discard) Header() http.Header       { return http.Header(d) }
func (discard) WriteHeader(int)             {}
func (discard) Write(p []byte) (int, error) { return len(p), nil }
