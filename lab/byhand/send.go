package byhand

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/timing"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/phase"
)

// traceLimit is how long the services' spans are waited for.
const traceLimit = 4 * time.Second

// Attempt is one request and what came of it. Each has a trace of its own, since the learner may
// think for longer than a trace is kept.
type Attempt struct {
	// Choice is empty for the first attempt.
	Choice   Choice
	Number   int
	Key      string
	Quantity int64

	// Outcome is the answer, or why none came, in a few words.
	Outcome string
	// Order is the one that the answer confirmed, or 0.
	Order    shop.OrderID
	Replayed bool
	// Problem is the code of a refusal.
	Problem  shop.Code
	Doubtful bool

	TraceID   trace.TraceID
	Waterfall traces.Waterfall
}

func (e *Exercise) send(ctx context.Context, token string, a Attempt, limit time.Duration) Attempt {
	provider, path := e.system.Tracing.Provider(), shop.Path{Intent: 1}.Attempt(a.Number).String()
	traced, span := provider.Tracer(tracing.Scope).Start(ctx, tracing.PlaceOrder, trace.WithNewRoot(),
		trace.WithAttributes(tracing.Scenario.String(name), tracing.Lane.String(name), tracing.Intent.Int(1)))
	phases := newTransport(phase.Limits{Server: limit})
	transport := tracing.Client(provider, tracing.RoundTripFunc(func(r *http.Request) (*http.Response, error) {
		trace.SpanFromContext(r.Context()).SetAttributes(tracing.Attempt.String(path))
		return phases.RoundTrip(r)
	}))
	body := shop.JSON(http.StatusOK, shop.Draft{AmountCents: a.Quantity * bookCents, Synthetic: true, Book: "Moby-Dick", Quantity: a.Quantity}).Body
	answer, err := e.exchange(phase.WithResendCount(traced, a.Number-1), transport, token, shop.PlaceOrder, body,
		http.Header{shop.HeaderKey: {a.Key}, shop.HeaderAttempt: {path}, "Content-Type": {"application/json"}})
	span.End()
	a.judge(answer, err)
	a.TraceID = span.SpanContext().TraceID()
	a.Waterfall = e.awaitTrace(ctx, a.TraceID)
	return a
}

func (a *Attempt) judge(answer shop.Answer, err error) {
	var order shop.Order
	failure, known := errors.AsType[*phase.Error](err)
	switch {
	case known && failure.Clock != "":
		a.Outcome, a.Doubtful = "no answer in "+view.Duration(failure.Limit), failure.Sent
	case err != nil:
		a.Outcome, a.Doubtful = "the connection failed", !known || failure.Sent
	case answer.OK() && json.Unmarshal(answer.Body, &order) == nil:
		a.Outcome, a.Order = fmt.Sprintf("%d, %s %s", answer.Status, answer.Outcome(), order.ID), order.ID
		a.Replayed = answer.Replayed
	default:
		a.Problem = answer.Problem().Code
		a.Outcome, a.Doubtful = fmt.Sprintf("%d %s", answer.Status, a.Problem), answer.Meaning().Doubtful
	}
}

// awaitTrace returns the trace once it reaches from the client to orders, or else what there is of it.
func (e *Exercise) awaitTrace(ctx context.Context, id trace.TraceID) traces.Waterfall {
	ctx, cancel := context.WithTimeout(ctx, traceLimit)
	defer cancel()
	for {
		w, _ := e.system.Traces.Waterfall(id)
		whole := w.Whole() && slices.ContainsFunc(w.Rows, func(r traces.Row) bool { return r.Service == shop.Orders })
		if whole || timing.Sleep(ctx, 50*time.Millisecond) != nil {
			return w
		}
	}
}

func (e *Exercise) ledger(ctx context.Context, token string) ([]shop.Order, error) {
	transport := tracing.Client(e.system.Tracing.Provider(), newTransport(phase.Limits{}))
	answer, err := e.exchange(trace.ContextWithSpanContext(ctx, tracing.Untraced()), transport, token, shop.ListOrders, nil, http.Header{})
	var page shop.OrderPage
	switch {
	case err == nil && answer.OK():
		err = json.Unmarshal(answer.Body, &page)
	case err == nil:
		err = answer.Problem()
	}
	return page.Orders, err
}

func (e *Exercise) exchange(ctx context.Context, transport http.RoundTripper, token, route string, body []byte, header http.Header) (shop.Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*retryLimit)
	defer cancel()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, e.system.URLs.Gateway+path, bytes.NewReader(body))
	if err != nil {
		return shop.Answer{}, err
	}
	request.Pattern, request.Header = route, header
	header.Set("Authorization", "Bearer "+token)
	response, err := transport.RoundTrip(request)
	if err != nil {
		return shop.Answer{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return shop.AnswerOf(response, content), err
}

// newTransport calls the gateway directly, whatever proxy the environment names.
func newTransport(limits phase.Limits) *phase.Transport {
	return phase.NewTransport(phase.Config{Limits: limits, NoReuse: true, Wrap: func(base *http.Transport) http.RoundTripper {
		base.Proxy = nil
		return base
	}})
}
