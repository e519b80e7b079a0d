package client_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/retrylab/retrylab/internal/client"
	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report/metrics"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/retry"
)

// fixture is a lane's client, and a server that gives each arrival to the next handler.
type fixture struct {
	*client.Client
	claims   *lane.Claims
	recorder *tally.Recorder
	spans    *tracetest.SpanRecorder
	arrivals atomic.Int32
}

func start(t *testing.T, policy lane.Policy, options client.Options, handlers ...http.HandlerFunc) *fixture {
	t.Parallel()
	f := &fixture{claims: &lane.Claims{LaneID: "lane", Start: time.Now()}, spans: tracetest.NewSpanRecorder()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		handlers[min(int(f.arrivals.Add(1)), len(handlers))-1](w, r)
	}))
	t.Cleanup(server.Close)
	gateway := client.New(shop.Gateway, server.URL, sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(f.spans)))
	t.Cleanup(gateway.Close)
	f.recorder = tally.NewRecorder(metrics.New(shop.Loadgen).Lane(f.claims), tally.Tally{})
	f.Client = gateway.Client(f.claims.LaneID, policy, options, f.recorder)
	return f
}

func attempts(n int) lane.Policy {
	policy := lane.Defaults().Client.Policy
	policy.Attempts, policy.Backoff.Kind, policy.Deadline = n, retry.None, lane.Limit(time.Minute)
	return policy
}

func (f *fixture) order(intent int) client.Post {
	return client.Post{
		Route: shop.PlaceOrder, Claims: f.claims, Path: shop.Path{Intent: intent},
		Build: func(int) ([]string, []byte) { return []string{"key"}, []byte("{}") },
	}
}

func (f *fixture) lookUp(ctx context.Context) bool {
	return f.Get(ctx, shop.ListOrders, "/orders", "").Answer.OK()
}

func ok(w http.ResponseWriter, _ *http.Request)   { _, _ = io.WriteString(w, "{}") }
func reset(http.ResponseWriter, *http.Request)    { panic(http.ErrAbortHandler) }
func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func cut(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Length", "99")
	ok(w, r)
}

func refuse(code shop.Code) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { code.Problem("").Answer().Write(w) }
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func TestAFailureIsRepeatedIfTheLaneNamesItAndLeavesDoubtIfItMayHaveHadAnEffect(t *testing.T) {
	for name, c := range map[string]struct {
		handler  http.HandlerFunc
		retryOn  lane.Failure
		attempts int
		doubt    bool
	}{
		"a reset":                 {reset, lane.Transient, 2, true},
		"a cut body":              {cut, lane.WasReset, 2, true},
		"a reset is not unsent":   {reset, lane.Unsent, 1, true},
		"a reset is no timeout":   {reset, lane.TimedOut, 1, true},
		"the API's 503":           {refuse(shop.Unavailable), lane.Transient, 2, false},
		"a 504":                   {refuse(shop.Timeout), "504", 2, true},
		"another status":          {refuse(shop.Timeout), "503", 1, true},
		"a key in progress":       {refuse(shop.InProgress), lane.Transient, 2, true},
		"a reused key":            {refuse(shop.KeyReused), lane.Transient, 1, false},
		"everything, even futile": {refuse(shop.InvalidOrder), lane.Everything, 2, false},
	} {
		t.Run(name, func(t *testing.T) {
			policy := attempts(2)
			policy.RetryOn = lane.RetryOn{c.retryOn}
			f := start(t, policy, client.Options{}, c.handler)
			result := f.Post(t.Context(), f.order(1))
			equal(t, "attempts", result.Attempts, c.attempts)
			equal(t, "arrivals", int(f.arrivals.Load()), c.attempts)
			equal(t, "doubt", result.Doubt, c.doubt)
			equal(t, "confirmed", result.Confirmed(), false)
		})
	}
}

func TestAProxyDoesNotRepeatADoubtfulRequestWithoutAKey(t *testing.T) {
	f := start(t, attempts(5), client.Options{}, refuse(shop.Unavailable), reset, ok)
	post := f.order(1)
	post.KeylessOnce, post.Build = true, func(int) ([]string, []byte) { return nil, []byte("{}") }
	result := f.Post(t.Context(), post)
	equal(t, "stop", result.Stop, retry.StopNotRetryable)
	equal(t, "attempts", result.Attempts, 2)
}

func TestASuccessThatIsNotAcceptedIsInDoubt(t *testing.T) {
	f := start(t, attempts(2), client.Options{}, ok)
	post := f.order(1)
	post.Accept = func(shop.Answer) error { return errors.New("not an order") }
	result := f.Post(t.Context(), post)
	equal(t, "stop", result.Stop, retry.StopAttempts)
	equal(t, "doubt", result.Doubt, true)
}

func TestOnlyTransientFailuresOpenTheBreaker(t *testing.T) {
	for code, want := range map[shop.Code]retry.Stop{shop.Internal: retry.StopBreaker, shop.InvalidOrder: retry.StopAttempts} {
		t.Run(string(code), func(t *testing.T) {
			policy := attempts(20)
			policy.RetryOn = lane.RetryOn{lane.Everything}
			policy.Breaker = &lane.Breaker{FailureRatio: 0.5, Window: lane.Duration(time.Minute), OpenFor: lane.Duration(time.Minute)}
			f := start(t, policy, client.Options{}, refuse(code))
			equal(t, "stop", f.Post(t.Context(), f.order(1)).Stop, want)
		})
	}
}

func TestTheLastAttemptIsLookedUpToo(t *testing.T) {
	f := start(t, attempts(1), client.Options{}, reset, ok)
	post := f.order(1)
	post.Reconcile = f.lookUp
	equal(t, "confirmed", f.Post(t.Context(), post).Confirmed(), true)
	equal(t, "connections, the lookup's included", f.recorder.Tally().Counts["connections.client"], 2)
}

func TestTheTimeoutOfALookupIsCountedUnlessItIsNoPartOfTheLane(t *testing.T) {
	policy := attempts(1)
	policy.Timeouts.Server = lane.Limit(50 * time.Millisecond)
	f := start(t, policy, client.Options{}, hang)
	post := f.order(1)
	post.Reconcile = f.lookUp
	equal(t, "out of time", f.Post(t.Context(), post).OutOfTime(), true)
	f.lookUp(t.Context())
	equal(t, "timeouts", f.recorder.Tally().Counts["timeouts.client.server"], 2)
}

func TestALookupMeetsTheConnectionFaults(t *testing.T) {
	f := start(t, attempts(2), client.Options{}, reset, ok)
	post := f.order(1)
	post.Reconcile = f.lookUp
	post.Observe = func(client.Attempt) { f.claims.Faults = []lane.Fault{lane.NewFault(shop.Gateway, fault.RefuseConnect)} }
	equal(t, "confirmed", f.Post(t.Context(), post).Confirmed(), false)
	equal(t, "arrivals", f.arrivals.Load(), 1)
	equal(t, "refused: a lookup, an attempt, a lookup", f.recorder.Tally().Fired[0], 3)
}

func TestALookupHasADrawOfItsOwn(t *testing.T) {
	f := start(t, attempts(1), client.Options{}, reset)
	half := lane.NewFault(shop.Gateway, fault.RefuseConnect)
	half.Probability = 0.5
	f.claims.Faults = []lane.Fault{half}
	lookups, refused := 0, 0
	for intent := 1; intent <= 100; intent++ {
		post := f.order(intent)
		post.Reconcile = func(ctx context.Context) bool {
			if lookups++; !f.Get(ctx, shop.ListOrders, "/orders", "").Doubtful {
				refused++
			}
			return false
		}
		f.Post(t.Context(), post)
	}
	if refused <= lookups/4 || refused >= lookups*3/4 {
		t.Errorf("%d of %d lookups were refused, want about half", refused, lookups)
	}
}

func TestAHiddenResendLeavesDoubtAndItsConnectionIsCountedAsInTheSpans(t *testing.T) {
	f := start(t, attempts(1), client.Options{Transport: lane.TransportGoDefault}, ok, reset, refuse(shop.InvalidOrder))
	f.Post(t.Context(), f.order(1))
	result := f.Post(t.Context(), f.order(2))
	equal(t, "arrivals", f.arrivals.Load(), 3)
	equal(t, "doubt", result.Doubt, true)
	opened := 0
	for _, span := range f.spans.Ended() {
		attributes := attribute.NewSet(span.Attributes()...)
		if reused, set := attributes.Value("connection.reused"); set && !reused.AsBool() {
			opened++
		}
	}
	equal(t, "connections in the tally", f.recorder.Tally().Counts["connections.client"], 2)
	equal(t, "connections in the spans", opened, 2)
}

func TestTheNextServiceIsToldTheAttemptAndTheTimeLeft(t *testing.T) {
	headers := make(chan http.Header, 1)
	policy := attempts(2)
	policy.Timeouts.Attempt = lane.Limit(20 * time.Second)
	f := start(t, policy, client.Options{}, reset, func(_ http.ResponseWriter, r *http.Request) { headers <- r.Header })
	f.Post(t.Context(), f.order(17))
	header := <-headers
	equal(t, "attempt", header.Get(shop.HeaderAttempt), "17/2")
	if left, _ := shop.ParseTimeout(header.Get(shop.HeaderTimeout)); left < 10*time.Second || left > 21*time.Second {
		t.Errorf("time left = %v, want the attempt's limit of 20s", left)
	}
}
