package lab

import (
	"context"
	"net/http"
	"sync"
	"time"
)

const (
	// throttleWait is how long a request waits for its turn.
	throttleWait = 10 * time.Second
	// writeLimit bounds the pages that slow readers keep in memory.
	writeLimit = 30 * time.Second
)

// throttled renders the audience's costly pages one at a time, because the lanes play in this process
// too. next must render its whole answer before it sends the status, which ends its turn, so that a
// slow reader keeps nobody waiting.
func (l *Lab) throttled(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if l.isPresenter(r) {
			next(w, r)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), throttleWait)
		defer cancel()
		if l.rendering.Acquire(ctx, 1) != nil {
			w.Header().Set("Retry-After", "5")
			l.showNotice(w, r, http.StatusTooManyRequests, notice{Title: "The lab is busy", Text: "Too many are opening traces and reports at once. Try again in a moment."})
			return
		}
		release := sync.OnceFunc(func() { l.rendering.Release(1) })
		defer release()
		next(releasingWriter{w, release}, r)
	}
}

type releasingWriter struct {
	http.ResponseWriter
	release func()
}

func (w releasingWriter) WriteHeader(status int) {
	w.release()
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(writeLimit)) // every server of ours supports it
	w.ResponseWriter.WriteHeader(status)
}
