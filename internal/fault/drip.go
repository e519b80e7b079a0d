package fault

import (
	"context"
	"net/http"
	"time"

	"github.com/retrylab/retrylab/internal/timing"
)

// Drip handles the request, sends the headers, and then one byte of the body at a time.
const Drip Kind = "drip"

// DripAction holds the keys of Drip.
type DripAction struct {
	Every timing.Duration `json:"every"`
}

func drip() Descriptor {
	return Descriptor{Kind: Drip, Effect: "one byte", OnReply: true, Action: DripAction{}, Keys: []Key{{Name: "every", Example: "100ms", Shortest: time.Millisecond}}}
}

func (a DripAction) Describe() (string, []string) { return "every " + a.Every.String(), nil }

func (a DripAction) Serve(w http.ResponseWriter, r *http.Request, next http.Handler, _ Host) {
	slow := &dripWriter{ResponseWriter: w, ctx: r.Context(), pause: time.Duration(a.Every)}
	if next.ServeHTTP(slow, r); slow.err != nil {
		panic(http.ErrAbortHandler)
	}
}

type dripWriter struct {
	http.ResponseWriter
	ctx   context.Context
	pause time.Duration
	err   error
}

func (w *dripWriter) Write(p []byte) (int, error) {
	if w.err == nil {
		w.err = timing.Trickle(w.ctx, w.ResponseWriter, p, 1, w.pause)
	}
	if w.err != nil {
		return 0, w.err
	}
	return len(p), nil
}

// FlushError is what http.ResponseController calls for a handler that streams.
func (w *dripWriter) FlushError() error { return http.NewResponseController(w.ResponseWriter).Flush() }
