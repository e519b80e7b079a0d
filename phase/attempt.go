package phase

import (
	"context"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"
)

// An attempt is the state of one RoundTrip. Times are offsets from start.
type attempt struct {
	transport *Transport
	caller    context.Context
	call      Call
	limits    Limits
	span      trace.Span // the caller's, if it is sampled; otherwise nil
	start     time.Time
	deadline  time.Duration // the caller's, or never

	request      http.Request            // the copy that net/http sends
	cancel       context.CancelCauseFunc // ends that copy's context
	hooks        httptrace.ClientTrace
	body         body
	wroteHeaders atomic.Bool // on the latest connection
	wroteAll     atomic.Bool // the whole request; known only if sampled
	answered     atomic.Bool // the first byte of a response has come
	reported     sync.Once

	mu           sync.Mutex
	current      int              // the running phase
	stamps       [5]time.Duration // when each phase began; after the last of them, the end
	reading      time.Duration    // when the pending Read began, or never
	timer        *time.Timer
	timerAt      time.Duration // when timer fires, or never
	stopWatching func() bool   // stops watching the caller's context
	proxyScheme  string        // empty without a proxy
	cancelDial   func()        // nil until a dial begins
	dialed       *conn         // the connection that this attempt opened
	conn         *conn         // the connection in use
	multiplexed  bool          // conn speaks HTTP/2 or HTTP/3
	usedDialed   bool          // it used the connection that it opened
	reused       bool          // it used only connections from the pool
	resent       bool          // it wrote the request on an earlier connection too
	ended        bool
	loss         packetLoss // of conn, if the attempt is traced
	err          *Error
	evidence     *tcpEvidence // nil unless a traced attempt was stopped on a TCP socket
}

type attemptKey struct{}

func attemptFrom(ctx context.Context) *attempt {
	a, _ := ctx.Value(attemptKey{}).(*attempt)
	return a
}

func (t *Transport) begin(req *http.Request) *attempt {
	a := &attempt{
		transport: t, caller: req.Context(), limits: t.config.Limits, start: time.Now(),
		deadline: never, reading: never, timerAt: never,
	}
	if call, _ := a.caller.Value(callKey{}).(*Call); call != nil {
		a.call = *call
	}
	if a.call.Limits != nil {
		a.limits = *a.call.Limits
	}
	if a.limits.Connect <= 0 {
		a.limits.Connect = defaultConnectLimit
	}
	if span := trace.SpanFromContext(a.caller); span.SpanContext().IsSampled() {
		a.span = span
	}
	a.copyRequest(req)
	t.pool.waiting.Add(1)

	a.mu.Lock()
	defer a.mu.Unlock()
	a.watchCaller()
	if a.running(0) {
		a.setTimer(0)
	}
	return a
}

// copyRequest makes the request that net/http sends. Its context does not end with
// the caller's: the attempt passes that on, after it has read the socket's TCP figures.
func (a *attempt) copyRequest(req *http.Request) {
	a.hooks.GotConn = a.gotConn
	if a.span != nil {
		a.hooks.WroteRequest = func(info httptrace.WroteRequestInfo) { a.wroteAll.Store(info.Err == nil) }
	}
	if isHTTPS(req) {
		a.hooks.TLSHandshakeDone = a.handshakeDone
	}
	if a.transport.mayMultiplex {
		a.hooks.WroteHeaders = func() { a.wroteHeaders.Store(true) }
		a.hooks.GotFirstResponseByte = func() { a.answered.Store(true) }
	}
	if a.transport.protocol != nil {
		a.hooks.ConnectStart = func(_, _ string) { a.enter(connect) }
	}
	ctx := context.WithValue(context.WithoutCancel(a.caller), attemptKey{}, a)
	ctx, a.cancel = context.WithCancelCause(httptrace.WithClientTrace(ctx, &a.hooks))
	a.request = *req.WithContext(ctx)
	a.request.GetBody = nil // so that net/http cannot send the body again
	if a.call.BeforeSend != nil {
		a.request.Header = req.Header.Clone()
	}
}

func isHTTPS(req *http.Request) bool { return req.URL != nil && req.URL.Scheme == "https" }

// forwarded reports a request that a proxy reads and passes on. net/http sends
// that as HTTP/1.1, whatever was asked for or negotiated.
func (a *attempt) forwarded() bool {
	return !isHTTPS(&a.request) && (a.proxyScheme == "http" || a.proxyScheme == "https")
}

func (a *attempt) now() time.Duration { return time.Since(a.start) }

// enter moves on to a phase, and reports whether the attempt is still running.
func (a *attempt) enter(phase int) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := a.now()
	if a.running(now) {
		a.advance(phase, now)
	}
	return !a.ended
}

// advance never goes back, because a dial can start after its attempt has been
// given another connection. A phase that is skipped gets zero length.
func (a *attempt) advance(phase int, now time.Duration) {
	for a.current < phase {
		a.current++
		a.stamps[a.current] = now
	}
	a.setTimer(now)
}

// gotConn runs on RoundTrip's goroutine, before anything is written.
func (a *attempt) gotConn(info httptrace.GotConnInfo) {
	c, multiplexed := a.transport.identify(info.Conn)
	c.markReady()
	if first := a.useConn(info.Conn, c, multiplexed); first && a.call.BeforeSend != nil {
		a.call.BeforeSend(a.request.Header)
	}
}

// useConn records the connection, and reports whether the first send begins.
func (a *attempt) useConn(reported net.Conn, c *conn, multiplexed bool) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	now, first := a.now(), a.conn == nil
	multiplexed = multiplexed && !a.forwarded()
	if a.running(now) && !first {
		a.checkResend(c, now)
	}
	if a.ended {
		// HTTP/2 looks at the canceled context before it writes. HTTP/1.1 may write
		// first, and gives up the connection anyway, so close it now.
		if !multiplexed {
			_ = c.Close()
		}
		return false
	}
	a.transport.pool.move(a.conn, c)
	a.conn, a.multiplexed = c, multiplexed
	if a.span != nil {
		a.loss = watchLoss(reported, c, c == a.dialed)
	}
	a.wroteHeaders.Store(false)
	a.wroteAll.Store(false)
	a.advance(server, now)
	if c == a.dialed {
		a.usedDialed, a.reused = true, false
	} else if first {
		// If a dial lost to a connection that came free, it was all a wait for the pool.
		a.reused = true
		a.stamps[connect] = now
	}
	return first
}
