package retry

import (
	"cmp"
	"net/http"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/phase"
)

// ClientConfig describes the client that [NewClient] makes. The zero value is ready to use.
type ClientConfig struct {
	// Policy governs each call. 0 attempts means 3, and a Deadline of 0 means
	// 30 seconds, the body included. A negative one means none.
	Policy Policy
	// Phase configures the connections. If it has no Limits at all, they are
	// 5 seconds for Connect, and 10 each for Server and BodyIdle. Under the default
	// Deadline, Attempt is then 15, so that a slow body leaves time for a retry.
	Phase phase.Config
	// Key, ShouldRetry and Done are those of [Transport].
	Key         func(req *http.Request) string
	ShouldRetry func(req *http.Request, resp *http.Response, err error, byDefault bool) bool
	Done        func(*http.Request, Result)
	// Tracing configures otelhttp, which otherwise uses the global provider and propagator.
	Tracing []otelhttp.Option
	// RecordKey puts the key on each attempt's span, as idempotency.key. It is
	// off by default, because a key can hold personal data or fetch a stored answer.
	RecordKey bool
}

// NewClient returns the recommended client: a [Transport] with BufferSuccess,
// over otelhttp, over a [phase.Transport]. Each attempt has a CLIENT span with its
// phases beneath it, and each wait a backoff span, under the span in the request's
// context. Make one client and share it.
func NewClient(config ClientConfig) *http.Client {
	limits := phase.Limits{Connect: 5 * time.Second, Server: 10 * time.Second, BodyIdle: 10 * time.Second}
	if config.Policy.Deadline == 0 {
		config.Policy.Deadline, limits.Attempt = 30*time.Second, 15*time.Second
	}
	config.Phase.Limits = cmp.Or(config.Phase.Limits, limits)
	retries := &Transport{
		Policy: config.Policy, Key: config.Key, ShouldRetry: config.ShouldRetry, Done: config.Done, BufferSuccess: true,
	}
	phases := phase.NewTransport(config.Phase)
	var base http.RoundTripper = phases
	if config.RecordKey {
		base = keyRecorder{next: phases, key: retries.key}
	}
	retries.Base = tracedTransport{otelhttp.NewTransport(base, config.Tracing...), phases}
	return &http.Client{Transport: retries}
}

// tracedTransport adds the CloseIdleConnections that otelhttp does not pass on.
type tracedTransport struct {
	http.RoundTripper
	phases *phase.Transport
}

func (t tracedTransport) CloseIdleConnections() { t.phases.CloseIdleConnections() }

// keyRecorder lies beneath otelhttp, where the attempt's span is in the context.
type keyRecorder struct {
	next http.RoundTripper
	key  func(*http.Request) string
}

func (k keyRecorder) RoundTrip(req *http.Request) (*http.Response, error) {
	if key := k.key(req); key != "" {
		trace.SpanFromContext(req.Context()).SetAttributes(attribute.String("idempotency.key", key))
	}
	return k.next.RoundTrip(req)
}
