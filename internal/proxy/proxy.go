// Package proxy puts the lab's faults in front of any HTTP service, and records each request.
package proxy

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/server/serve"
	"github.com/retrylab/retrylab/internal/timing"
)

// Proxy passes each request to Next, through the faults that Treat chooses. Only Next is required.
// Treat and Done are called in turn for a request, and at once for different requests.
type Proxy struct {
	Next http.Handler
	Keys Keys
	// ReadAhead reads the start of every body before Treat. Without it, a body is streamed.
	ReadAhead bool
	// Repeats, if set, finds the writes that reach the upstream again.
	Repeats *Repeats
	Tracer  trace.Tracer
	Log     *slog.Logger

	Treat func(*Exchange, *http.Request) Treatment
	// Done is called when the caller has its answer, or will never get one.
	Done func(*Exchange)

	requests atomic.Int64
}

// Treatment is what one request meets. The zero value lets it pass.
type Treatment struct {
	Plan fault.Plan
	// Kinds names the fault at each place of the plan.
	Kinds []fault.Kind
	// Wrap, if set, stands between the faults and the proxy's Next.
	Wrap func(next http.Handler) http.Handler
	// Until, if set, aborts the request when it ends.
	Until context.Context
}

// Inject is one fault that acts for certain. action is nil for a kind that has no keys.
func Inject(kind fault.Kind, action fault.Action) Treatment {
	if action == nil {
		action = kind.Descriptor().Action
	}
	t := Treatment{Kinds: []fault.Kind{kind}}
	t.Plan.Add(fault.Drawn{Action: action}, 0)
	return t
}

// Serve answers until ctx ends, and then aborts the requests that are still open.
func (p *Proxy) Serve(ctx context.Context, listener net.Listener) error {
	return serve.Run(ctx, http.HandlerFunc(p.serve), cmp.Or(p.Log, slog.New(slog.DiscardHandler)), listener)
}

// Start serves in the background, at an address as for Listen. stop returns once every request is done.
func (p *Proxy) Start(ctx context.Context, address string) (url string, stop func(), err error) {
	listener, err := Listen(address)
	if err != nil {
		return "", nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() { _ = p.Serve(ctx, listener) }) // if it fails, its callers' requests do
	return "http://" + listener.Addr().String(), func() { cancel(); serving.Wait() }, nil
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	// A slow upload is for the upstream to refuse, and so is an answer that begins before its end.
	control := http.NewResponseController(w)
	_, _ = control.SetReadDeadline(time.Time{}), control.EnableFullDuplex()

	e := newExchange(int(p.requests.Add(1)), r, p.Keys)
	ctx, abort := context.WithCancel(context.WithValue(r.Context(), exchangeKey{}, e))
	defer abort()
	defer context.AfterFunc(serve.Stopping(r), abort)()
	ctx, span := p.startSpan(ctx, r, e)
	caller := r.Context()
	r = r.WithContext(ctx)
	e.body.attach(r)

	answer := &answerWriter{ResponseWriter: w, exchange: e}
	host := &faultHost{exchange: e, request: r}
	whole := false
	defer func() {
		switch {
		case host.reset:
		case whole && !answer.failed:
			e.End, e.Ended = judge.Answered, cmp.Or(answer.lastWrite, time.Now())
			e.Status = cmp.Or(e.Status, e.UpstreamStatus) // a 101 is written on the bare connection
		case caller.Err() != nil || answer.failed:
			e.End, e.Ended = judge.HungUp, time.Now()
		case ctx.Err() != nil:
			e.End, e.Ended = judge.Waiting, time.Now()
		default:
			e.End, e.Ended = judge.Broken, cmp.Or(answer.lastWrite, time.Now())
		}
		if e.End == judge.Broken && e.Bytes > 0 {
			_ = control.Flush() // the caller gets as much as the upstream sent
		} else if e.End == judge.Broken {
			e.Status = 0 // it is still in net/http's buffer
		}
		serve.ConnectionOf(r).Used()
		endSpan(span, e)
		if p.Done != nil {
			p.Done(e)
		}
	}()

	if p.ReadAhead {
		e.body.readAhead(r)
	} else if p.Keys.Path != "" || (p.Repeats != nil && p.Repeats.needsBody(e)) {
		e.body.limit = maxBody
	}
	var t Treatment
	if p.Treat != nil {
		t = p.Treat(e, r)
	}
	if t.Until != nil {
		defer context.AfterFunc(t.Until, abort)()
	}
	if t.Plan.First.Action != nil || len(t.Plan.Delays) > 0 {
		e.body.readAhead(r) // net/http reports a hang-up only once the body has been read
	}
	next := p.Next
	if t.Wrap != nil {
		next = t.Wrap(next)
	}
	host.kinds = t.Kinds
	t.Plan.Serve(answer, r, p.handle(next, e), host)
	whole = true
}

func (p *Proxy) handle(next http.Handler, e *Exchange) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if p.Repeats != nil {
			defer p.Repeats.note(e) // now, since a fault may hold the answer back until after the retry
		}
		next.ServeHTTP(w, r)
	}
}

// answerWriter notes what the caller is sent, whether the upstream or a fault writes it.
type answerWriter struct {
	http.ResponseWriter
	exchange *Exchange
	failed   bool
	// lastWrite is taken before the write, so that no reaction to the answer can seem to precede it.
	lastWrite time.Time
}

func (a *answerWriter) Unwrap() http.ResponseWriter { return a.ResponseWriter }

func (a *answerWriter) WriteHeader(status int) {
	if a.lastWrite = time.Now(); status >= http.StatusOK {
		a.exchange.Status, a.exchange.retryAfter = status, a.Header().Get("Retry-After")
		if _, typed := a.Header()["Content-Type"]; !typed {
			a.Header()["Content-Type"] = nil // or net/http would guess one
		}
	}
	a.ResponseWriter.WriteHeader(status)
}

func (a *answerWriter) Write(p []byte) (int, error) {
	a.lastWrite = time.Now()
	n, err := a.ResponseWriter.Write(p)
	a.exchange.Bytes += int64(n)
	a.failed = a.failed || (err != nil && err != http.ErrBodyNotAllowed) //nolint:errorlint // net/http does not wrap it
	return n, err
}

// faultHost is the fault.Host of one request.
type faultHost struct {
	exchange *Exchange
	request  *http.Request
	kinds    []fault.Kind
	reset    bool
}

func (h *faultHost) Fired(place int) { h.exchange.Faults = append(h.exchange.Faults, h.kinds[place]) }

func (h *faultHost) Delay(d time.Duration) error { return timing.Sleep(h.request.Context(), d) }

func (h *faultHost) Reset() {
	if h.request.Context().Err() == nil {
		h.reset, h.exchange.End, h.exchange.Ended = true, judge.Broken, time.Now()
	}
	serve.ConnectionOf(h.request).Reset()
}

// WriteError words a 4xx as most APIs do, and a 5xx as the load balancer in front of them does. Some
// SDKs retry any error whose body they cannot read.
func (*faultHost) WriteError(w http.ResponseWriter, status int) {
	if status >= http.StatusInternalServerError {
		http.Error(w, "retrylab: "+fault.StatusDetail, status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error":{"type":"retrylab_fault","message":%q}}`+"\n", fault.StatusDetail)
}
