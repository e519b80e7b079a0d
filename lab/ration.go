package lab

import (
	"context"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// restFactor leaves the audience a quarter of the time.
	restFactor = 3
	turnWait   = 10 * time.Second
	// takeLimit bounds the pages that slow readers keep in memory.
	takeLimit = 30 * time.Second
)

// ration draws the audience's costly pages one at a time, in the order in which they were asked for,
// and rests after each. The lanes play in this process, and would lag if it were kept busy.
type ration struct{ turn *semaphore.Weighted }

func newRation() ration { return ration{semaphore.NewWeighted(1)} }

// rationed holds everyone but the presenter to the ration. next must draw its whole answer before it
// sends the status, which ends its turn, so that a slow reader keeps nobody waiting.
func (l *Lab) rationed(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if l.isPresenter(r) {
			next(w, r)
			return
		}
		endTurn, ok := l.ration.await(r.Context())
		if !ok {
			w.Header().Set("Retry-After", "5")
			l.showNotice(w, r, http.StatusTooManyRequests, notice{Title: "The lab is busy", Text: "Too many are opening traces and reports at once. Try again in a moment."})
			return
		}
		defer endTurn()
		next(turnWriter{w, endTurn}, r)
	}
}

// await returns the function that ends the turn, which may be called more than once.
func (r ration) await(ctx context.Context) (endTurn func(), ok bool) {
	ctx, cancel := context.WithTimeout(ctx, turnWait)
	defer cancel()
	if r.turn.Acquire(ctx, 1) != nil {
		return nil, false
	}
	began := time.Now()
	return sync.OnceFunc(func() { time.AfterFunc(restFactor*time.Since(began), func() { r.turn.Release(1) }) }), true
}

type turnWriter struct {
	http.ResponseWriter
	endTurn func()
}

func (w turnWriter) WriteHeader(status int) {
	w.endTurn()
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(takeLimit)) // every server of ours supports it
	w.ResponseWriter.WriteHeader(status)
}
