package phase

import (
	"cmp"
	"io"
	"net/http"
	"sync/atomic"
)

// A body is a response's body, whose end is the end of its attempt.
type body struct {
	attempt *attempt
	source  io.ReadCloser
	closed  atomic.Bool
}

func (b *body) Read(p []byte) (int, error) {
	a := b.attempt
	if !a.beginRead() {
		return 0, b.finalError()
	}
	n, err := b.source.Read(p)
	if !a.endRead(err) {
		// Bytes that came too late are withheld: a decoder that needs no more
		// would never see the error.
		return 0, b.finalError()
	}
	if err == nil {
		return n, nil
	}
	return n, cmp.Or(a.conclude(), io.EOF)
}

// finalError is what Read returns once the attempt has ended.
func (b *body) finalError() error {
	if err := b.attempt.finish(nil); err != nil {
		return err
	}
	if b.closed.Load() {
		return &Error{Phase: BodyRead, Sent: true, Err: http.ErrBodyReadAfterClose}
	}
	return io.EOF
}

// Close ends the attempt. Over HTTP/1.1, net/http then reads a short rest of the
// body and keeps the connection, unless the request was canceled first.
func (b *body) Close() error {
	b.closed.Store(true)
	b.attempt.close()
	defer b.attempt.cancel(nil)
	return b.source.Close()
}

// close ends an attempt whose caller wants no more of the body. That is no
// failure, and no answer comes with it that could be late.
func (a *attempt) close() {
	a.mu.Lock()
	if !a.ended {
		now := a.now()
		// otelhttp ends its span before it passes Close on.
		if end := endOf(a.span); !end.IsZero() {
			now = min(now, max(end.Sub(a.start), a.stamps[bodyRead]))
		}
		a.settle(now, nil)
	}
	if a.multiplexed {
		a.cancel(nil) // or closing the stream would wait for the request's body
	}
	a.mu.Unlock()
	a.report()
}

// beginRead starts the idle clock, and reports whether the attempt is still running.
func (a *attempt) beginRead() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := a.now()
	if !a.running(now) {
		return false
	}
	a.reading = now
	a.setTimer(now)
	return true
}

// endRead stops the idle clock, and ends the attempt if the body is whole or
// has failed. It reports whether the read came in time.
func (a *attempt) endRead(err error) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := a.now()
	if !a.running(now) {
		return false
	}
	a.reading = never
	if err == io.EOF { //nolint:errorlint // only a bare EOF ends a body; a wrapped one is a broken connection
		a.end(now, nil)
	} else if err != nil {
		a.end(now, &Error{Err: err})
	}
	return true
}
