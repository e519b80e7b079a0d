package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/client/flawed"
	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/server/serve"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/retry"
)

// maxAnswer has room for a full page of orders in which every character is escaped.
const maxAnswer = 8 << 20

// request is one attempt. The layers beneath otelhttp find it in the context.
type request struct {
	route, target, authorization string
	origin

	// These are set for a POST only.
	post   *Post
	key    []string
	body   []byte
	number int

	client *Client
	began  time.Time
	sends  flawed.Sends
	span   trace.Span                       // the CLIENT span
	phases atomic.Pointer[[4]time.Duration] // nil until the attempt has ended
}

type requestKey struct{}

func (c *Client) send(ctx context.Context, r *request) Attempt {
	r.client, r.began = c, time.Now()
	call := &phase.Call{Limits: &c.limits, Done: r.done}
	if c.policy.Propagate {
		// Set as late as can be, so that the wait for a connection is not promised twice.
		call.BeforeSend = func(header http.Header) { r.propagate(ctx, header) }
	}
	attemptCtx := phase.WithCall(context.WithValue(ctx, requestKey{}, r), call)
	if r.claims != nil && c.pool.inSocket != nil {
		c.pool.sender.Store(&sender{r.claims, c.recorder})
	}
	if c.options.Transport == lane.TransportGoDefault {
		attemptCtx = r.sends.Count(attemptCtx)
	}
	began := r.began
	response, body, err := r.exchange(attemptCtx) //nolint:bodyclose // exchange has closed it
	attempt := classify(began, response, body, err)
	attempt.Phases = [4]time.Duration{2: time.Since(began)} // all in the server phase, if an unread body keeps the phases from ending
	if phases := r.phases.Load(); phases != nil {
		attempt.Phases = *phases
	}
	if !attempt.Answer.OK() && r.sends.Hidden() > 0 {
		attempt.Doubtful = true // the answer says nothing of the sends before the last
	}
	return attempt
}

// exchange sends the request, and reads and closes the response's body.
func (r *request) exchange(ctx context.Context) (*http.Response, []byte, error) {
	method, target, _ := strings.Cut(r.route, " ")
	var body io.Reader
	if r.post != nil {
		body = bytes.NewReader(r.body)
	} else {
		target = r.target
	}
	request, err := http.NewRequestWithContext(ctx, method, r.client.pool.url+target, body)
	if err != nil {
		return nil, nil, err
	}
	request.Pattern = r.route
	request.Header["Authorization"] = []string{r.authorization}
	if r.post != nil {
		request.Header["Content-Type"] = []string{"application/json"}
		request.Header[shop.HeaderKey] = r.key
	}
	if r.path.Intent > 0 {
		request.Header[shop.HeaderAttempt] = []string{r.path.String()}
	}
	response, err := r.client.pool.transport.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	if r.post != nil && r.client.options.SkipBody && flawed.TrustStatus(response) {
		return response, nil, nil
	}
	content, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if err != nil {
		return nil, nil, err
	}
	if len(content) > maxAnswer {
		return nil, nil, fmt.Errorf("the answer has more than %d bytes", maxAnswer)
	}
	return response, content, nil
}

// propagate tells the next service what is left of the deadline or of the attempt's limit.
func (r *request) propagate(ctx context.Context, header http.Header) {
	end, limited := ctx.Deadline()
	if limit := r.client.limits.Attempt; limit > 0 && (!limited || time.Until(end) > limit-time.Since(r.began)) {
		// phase starts this limit's clock a moment after began, and must be the first to fire.
		end, limited = r.began.Add(limit+time.Millisecond), true
	}
	if limited {
		header[shop.HeaderTimeout] = []string{shop.FormatTimeout(time.Until(end))}
	}
}

// annotating adds to the CLIENT span, which only a layer beneath otelhttp can reach.
func annotating(next http.RoundTripper) http.RoundTripper {
	return tracing.RoundTripFunc(func(out *http.Request) (*http.Response, error) {
		ctx := out.Context()
		r := ctx.Value(requestKey{}).(*request)
		r.span, r.began = trace.SpanFromContext(ctx), time.Now()
		if !r.span.IsRecording() {
			return next.RoundTrip(out)
		}
		if r.number > 1 {
			r.span.SetAttributes(semconv.HTTPRequestResendCount(r.number - 1))
		}
		if retry.IsHedge(ctx) {
			r.span.SetAttributes(tracing.Hedge.Bool(true))
		}
		if r.post != nil && r.path.Intent > 0 {
			r.span.SetAttributes(tracing.Attempt.String(r.path.String()))
		}
		tracing.SetKey(r.span, out.Header)
		if deadline, ok := ctx.Deadline(); ok {
			r.span.SetAttributes(tracing.DeadlineRemaining.Int64(max(time.Until(deadline), 0).Round(time.Millisecond).Milliseconds()))
		}
		if len(r.body) > 0 {
			// otelhttp wraps its copy's body for a metric that is off. net/http would then not know
			// that the body is in memory, and send it apart from the headers.
			out.Body = io.NopCloser(bytes.NewReader(r.body))
		}
		response, err := next.RoundTrip(out)
		if err == nil && r.post != nil {
			if head := shop.AnswerOf(response, nil); head.OK() && !head.Accepted() {
				r.span.SetAttributes(tracing.Outcome.String(string(head.Outcome())))
			}
		}
		return response, err
	})
}

func (r *request) done(result phase.Result) {
	r.phases.Store(new(result.Durations))
	if r.post != nil {
		r.client.recorder.Attempt(result, r.span.SpanContext())
	} else if r.claims != nil {
		r.client.recorder.Request(result)
	}
	if hidden := r.sends.Hidden(); hidden > 0 {
		r.span.SetAttributes(tracing.HiddenResends.Int(hidden))
	}
}

// dial applies the connection faults. The caller has to, since no token reaches a service before
// there is a connection.
func dial(ctx context.Context, network, address string) (net.Conn, error) {
	r, _ := ctx.Value(requestKey{}).(*request)
	if r != nil && r.claims != nil {
		path := r.path
		if r.post == nil {
			path = path.Attempt(0).Attempt(1) // no POST has this path, so a lookup has its own draw
		}
		for place, f := range r.claims.Drawn(r.client.to, path) {
			if action, ok := f.Action.(fault.InDialer); ok {
				r.client.recorder.Fired(place, f.Kind)
				if !r.claims.Concealed {
					trace.SpanFromContext(ctx).SetAttributes(tracing.FaultKind.String(string(f.Kind)))
				}
				return nil, action.Dial(ctx)
			}
		}
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if r != nil && serve.OutOfSockets(err) {
		r.client.recorder.Unserved()
	}
	return conn, err
}
