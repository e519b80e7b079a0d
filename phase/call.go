package phase

import (
	"context"
	"net/http"
	"time"
)

// A Call adjusts and observes the attempts made under one context.
type Call struct {
	// Limits, if not nil, replaces the transport's limits.
	Limits *Limits
	// BeforeSend is called at most once an attempt, on RoundTrip's goroutine,
	// when a connection is in hand and the headers are about to be written.
	// It gets a copy of the request's headers, and that copy is what is sent.
	BeforeSend func(http.Header)
	// Done is called exactly once an attempt, when it ends: after its phase
	// spans are made, and before its error or io.EOF reaches the caller. If
	// the attempt is stopped while the body is open, Done may run on another
	// goroutine. It must not use the body.
	Done func(Result)
}

// A Result describes an attempt that has ended.
type Result struct {
	Durations [4]time.Duration // in the order of Phases
	Reached   int              // how many phases began
	Reused    bool             // it used a connection, and none that it opened
	Dialed    bool             // it used a connection that it opened
	Err       *Error           // nil if the body was read to its end, or closed in time
}

type (
	callKey   struct{}
	resendKey struct{}
)

// WithCall returns a context whose requests are governed by call.
func WithCall(ctx context.Context, call *Call) context.Context {
	return context.WithValue(ctx, callKey{}, call)
}

// WithResendCount returns a context whose requests follow n earlier attempts.
// The attempt's span gets http.request.resend_count, which a retry loop above
// otelhttp cannot set by itself, because that span does not exist yet.
func WithResendCount(ctx context.Context, n int) context.Context {
	return context.WithValue(ctx, resendKey{}, n)
}

// WithDeadline is like [context.WithTimeout], but the context's cause also
// carries d, so that an attempt which it ends can report the limit.
func WithDeadline(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, d, deadlineError(d))
}

type deadlineError time.Duration

func (d deadlineError) Error() string {
	return "deadline of " + time.Duration(d).String() + " exceeded"
}
func (deadlineError) Unwrap() error { return context.DeadlineExceeded }
func (deadlineError) Timeout() bool { return true }
