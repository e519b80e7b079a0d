// Package flawed holds the mistakes that a lesson's client makes on purpose.
package flawed

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"

	"github.com/retrylab/retrylab/internal/tracing"
)

// Resending gives a request back the GetBody that http.NewRequest gave it and phase took away.
// With it, as in any Go program, the transport silently resends a POST that has an
// Idempotency-Key when a reused connection dies.
func Resending(transport *http.Transport) http.RoundTripper {
	return tracing.RoundTripFunc(func(r *http.Request) (*http.Response, error) {
		if r.Body == nil || r.Body == http.NoBody {
			return transport.RoundTrip(r)
		}
		body, err := io.ReadAll(r.Body)
		_ = r.Body.Close()
		if err != nil {
			return nil, err
		}
		r = r.WithContext(r.Context())
		r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		r.Body, _ = r.GetBody()
		return transport.RoundTrip(r)
	})
}

// Sends counts how often one attempt got a connection to send on.
type Sends struct{ count atomic.Int32 }

// Count returns a context under which the sends are counted.
func (s *Sends) Count(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { s.count.Add(1) }})
}

// Hidden is the number of sends beyond the first.
func (s *Sends) Hidden() int { return max(int(s.count.Load())-1, 0) }
