package gateway

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/server/serve"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/timing"
	"github.com/retrylab/retrylab/internal/tracing"
)

const (
	slowSize   = 64 << 10
	slowPiece  = 256
	slowPause  = 250 * time.Millisecond
	maxReaders = 256
	// slowTimeout is twice what the download takes, for a reader that stops reading.
	slowTimeout = 2 * slowPause * slowSize / slowPiece
)

// slowFile answers 200 at once and then takes a minute over the body: a status is not a download.
type slowFile struct {
	content [slowSize]byte
	readers atomic.Int64
}

func (s *slowFile) serve(w http.ResponseWriter, r *http.Request) (whole bool) {
	answer := shop.Answer{Status: http.StatusOK, ContentType: "application/octet-stream", Body: s.content[:]}
	if r.Method == http.MethodHead {
		answer.WriteHeader(w)
		return true
	}
	defer s.readers.Add(-1)
	if s.readers.Add(1) > maxReaders {
		shop.Overloaded.Problem("too many downloads of /slow.bin at once").Answer().Write(w)
		return true
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(serve.Stopping(r), cancel)()
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(slowTimeout)) // both protocols support it
	answer.WriteHeader(w)
	whole = timing.Trickle(ctx, w, answer.Body, slowPiece, slowPause) == nil
	if r.Context().Err() != nil {
		trace.SpanFromContext(ctx).SetAttributes(tracing.CancelCause.String(string(server.CallerLeft)))
	}
	return whole
}
