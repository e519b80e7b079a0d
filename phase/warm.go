package phase

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"

	"go.opentelemetry.io/otel/trace"
)

// Warm fills the pool with n connections to url's host, by n overlapping GETs
// of url, whatever their status. Idle connections count towards n, and n is cut
// to the pool's size, to one for HTTP/2 and HTTP/3, and to none with NoReuse.
// Only ctx and the default Connect limit bound it, and it makes no spans.
func (t *Transport) Warm(ctx context.Context, url string, n int) error {
	n = min(n, t.config.PoolSize)
	if t.config.multiplexes() {
		n = min(n, 1)
	}
	if n <= 0 || t.config.NoReuse {
		return nil
	}
	// Two at once could each hold half of the pool and wait for the rest.
	t.warming.Lock()
	defer t.warming.Unlock()

	ctx, fail := context.WithCancelCause(trace.ContextWithSpanContext(ctx, trace.SpanContext{}))
	defer fail(nil)
	var connected atomic.Int64
	all := make(chan struct{})
	holdUntilAllConnect := func(http.Header) {
		if connected.Add(1) == int64(n) {
			close(all)
		}
		select {
		case <-all:
		case <-ctx.Done():
		}
	}
	calling := WithCall(ctx, &Call{Limits: &Limits{}, BeforeSend: holdUntilAllConnect})

	var gets sync.WaitGroup
	for range n {
		gets.Go(func() {
			if err := t.get(calling, url); err != nil {
				fail(err)
			}
		})
	}
	gets.Wait()
	if err := context.Cause(ctx); err != nil {
		return fmt.Errorf("warm the pool: %w", err)
	}
	return nil
}

func (t *Transport) get(ctx context.Context, url string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	resp, err := t.RoundTrip(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	_, err = io.Copy(io.Discard, resp.Body)
	return err
}
