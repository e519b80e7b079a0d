package retry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/retrylab/retrylab/phase"
)

// maxBuffered is the longest body of a request or a success that is kept in memory.
const maxBuffered = 1 << 20

// An exchange makes the attempts of one RoundTrip, which overlap if they are hedged.
type exchange struct {
	transport *Transport
	doubt     atomic.Bool // another attempt of the call may have had an effect

	mu      sync.Mutex
	request *http.Request // only the first send replaces it
	sends   int           // attempts of this request, without those before a redirect
}

func (e *exchange) send(ctx context.Context, _ int) Outcome {
	if IsHedge(ctx) {
		e.doubt.Store(true)
	}
	req, err := e.nextRequest(ctx)
	if err != nil {
		return Outcome{Err: fmt.Errorf("read the request's body: %w", err)}
	}
	resp, err := e.transport.base().RoundTrip(req)
	if err == nil && resp.Body == nil {
		resp.Body = http.NoBody // http.Client accepts this of a RoundTripper
	}
	if err == nil && e.transport.BufferSuccess && resp.StatusCode/100 == 2 && rewindable(req) && e.idempotent() {
		err = bufferBody(resp)
	}
	if err != nil {
		resp = nil
	}
	outcome := e.classify(req, resp, err)
	if resp != nil && outcome.Retryable {
		resp.Body = readAhead(resp.Body)
	}
	if outcome.Doubtful {
		e.doubt.Store(true)
	}
	// A refused write is not conclusive: it may have been refused because of the other copy.
	outcome.response, outcome.conclusive = resp, resp != nil && !outcome.Retryable && readOnly(req.Method)
	return outcome
}

// classify adds what depends on the request to what Classify says.
func (e *exchange) classify(req *http.Request, resp *http.Response, err error) Outcome {
	outcome := Classify(resp, err)
	if outcome.Err == nil {
		return outcome
	}
	// The IETF draft answers a bare 409 while the key's first request is still running.
	if resp != nil && resp.StatusCode == http.StatusConflict && e.doubt.Load() && e.transport.key(req) != "" {
		outcome.Doubtful, outcome.Retryable = true, retryAdvice(resp.Header) != "false"
	}
	unsent := err != nil && !outcome.Doubtful
	outcome.Retryable = outcome.Retryable && (unsent || e.idempotent())
	if e.transport.ShouldRetry != nil {
		outcome.Retryable = e.transport.ShouldRetry(req, resp, err, outcome.Retryable)
	}
	outcome.Retryable = outcome.Retryable && rewindable(req)
	return outcome
}

// idempotent reports whether sending the request twice has the effect of sending it once.
func (e *exchange) idempotent() bool {
	method := e.request.Method
	return readOnly(method) || method == http.MethodPut || method == http.MethodDelete || e.transport.key(e.request) != ""
}

func readOnly(method string) bool {
	switch method {
	case "", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace:
		return true
	}
	return false
}

func rewindable(req *http.Request) bool {
	return req.Body == nil || req.Body == http.NoBody || req.GetBody != nil
}

func (e *exchange) nextRequest(ctx context.Context) (*http.Request, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.sends++; e.sends == 1 {
		if err := e.makeRewindable(); err != nil {
			return nil, err
		}
		if ctx == e.request.Context() {
			return e.request, nil
		}
		return e.request.WithContext(ctx), nil
	}
	if !rewindable(e.request) {
		return nil, errors.New("an earlier attempt could not read it")
	}
	req := e.request.WithContext(phase.WithResendCount(ctx, e.sends-1))
	var err error
	if req.GetBody != nil {
		req.Body, err = req.GetBody()
	}
	return req, err
}

// repeatable reports, before the first attempt, whether a second one can safely be sent beside it.
func (e *exchange) repeatable() bool {
	return e.idempotent() && (rewindable(e.request) || smallBody(e.request))
}

// smallBody is false for a body of unknown length, which may be a stream that waits for the response.
func smallBody(req *http.Request) bool {
	return req.ContentLength > 0 && req.ContentLength <= maxBuffered
}

// makeRewindable holds a small body in memory.
func (e *exchange) makeRewindable() error {
	req := e.request
	if rewindable(req) || !smallBody(req) {
		return nil
	}
	defer func() { _ = req.Body.Close() }()
	// The extra byte lets net/http notice a body that is longer than declared.
	held, err := io.ReadAll(io.LimitReader(req.Body, req.ContentLength+1))
	if err != nil {
		return err
	}
	e.request = req.WithContext(req.Context())
	e.request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(held)), nil }
	e.request.Body, err = e.request.GetBody()
	return err
}
