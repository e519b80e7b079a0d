package telemetry

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/goleak"

	"github.com/retrylab/retrylab/internal/shop"
)

const endpointVariable = "OTEL_EXPORTER_OTLP_ENDPOINT"

func TestMain(m *testing.M) {
	// The stock client keeps its connections in a transport that nobody else can close.
	goleak.VerifyTestMain(m,
		goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"),
		goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"))
}

// receiver is an OTLP endpoint that counts what it gets.
type receiver struct {
	*httptest.Server
	spans atomic.Int64

	mu      sync.Mutex
	header  http.Header
	service string
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{}
	r.Server = serve(t, func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.header = request.Header
		spans, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)
		if err != nil || request.URL.Path != "/v1/traces" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		name, _ := spans.ResourceSpans().At(0).Resource().Attributes().Get("service.name")
		r.service = name.Str()
		r.spans.Add(int64(spans.SpanCount()))
	})
	return r
}

func (r *receiver) last() (http.Header, string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.header, r.service
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func broken(t *testing.T) string {
	return serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }).URL
}

func silent(t *testing.T) string {
	return serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}).URL
}

func start(t testing.TB, endpoint string, options Options) *Tracing {
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "")
	t.Setenv(endpointVariable, endpoint)
	options.Service = shop.Orders
	tracing, err := Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = tracing.Shutdown(context.Background()) })
	return tracing
}

func emit(tracing *Tracing, n int, attributes ...attribute.KeyValue) {
	tracer := tracing.Provider().Tracer("test")
	for range n {
		_, span := tracer.Start(context.Background(), "work", trace.WithAttributes(attributes...))
		span.End()
	}
}

func flush(t *testing.T, tracing *Tracing) {
	t.Helper()
	if err := tracing.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func shutdown(t *testing.T, tracing *Tracing) {
	t.Helper()
	if err := tracing.Shutdown(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func want(t *testing.T, what string, got, want int64) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %d, want %d", what, got, want)
	}
}

func TestFlushDeliversEverySpanOfManyGoroutines(t *testing.T) {
	lab := newReceiver(t)
	tracing := start(t, "", Options{OTLP: lab.URL})
	var emitters sync.WaitGroup
	for range 8 {
		emitters.Go(func() { emit(tracing, 2000) })
	}
	emitters.Wait()
	flush(t, tracing)
	want(t, "delivered", lab.spans.Load(), 16000)
	want(t, "dropped", tracing.Dropped(), 0)
}

func TestSpansArriveSoonWithoutAFlush(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got atomic.Int64
		tracing := start(t, "", Options{Sink: func(request []byte) error {
			spans, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(request)
			got.Add(int64(spans.SpanCount()))
			return err
		}})
		for i := range int64(3) {
			emit(tracing, 1)
			time.Sleep(100 * time.Millisecond)
			want(t, "delivered", got.Load(), i+1)
		}
	})
}

func TestTheUsersVariablesReachOnlyTheUsersEndpoint(t *testing.T) {
	lab, user := newReceiver(t), newReceiver(t)
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-api-key=secret")
	t.Setenv("OTEL_TRACES_SAMPLER", "always_off")
	t.Setenv("OTEL_SERVICE_NAME", "theirs")
	t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "service.name=theirs")
	tracing := start(t, user.URL, Options{OTLP: lab.URL})
	emit(tracing, 5)
	shutdown(t, tracing)
	for r, key := range map[*receiver]string{lab: "", user: "secret"} {
		want(t, "delivered", r.spans.Load(), 5)
		if header, service := r.last(); header.Get("X-Api-Key") != key || service != "orders" {
			t.Errorf("got key %q from %q, want %q from orders", header.Get("X-Api-Key"), service, key)
		}
	}
}

func TestABadEndpointIsNamedAndSparesTheLab(t *testing.T) {
	var log bytes.Buffer
	lab := newReceiver(t)
	tracing := start(t, "localhost:4317", Options{OTLP: lab.URL, Log: slog.New(slog.NewTextHandler(&log, nil))})
	emit(tracing, 2)
	flush(t, tracing)
	want(t, "delivered", lab.spans.Load(), 2)
	if !strings.Contains(log.String(), endpointVariable) {
		t.Errorf("log = %q, want the variable named", &log)
	}
}

func TestABadReceiverURLIsRefused(t *testing.T) {
	if _, err := Start(t.Context(), Options{OTLP: "127.0.0.1:4318"}); err == nil {
		t.Error("Start took a URL with no scheme")
	}
}

func TestASilentEndpointHoldsUpNeitherFlushNorTheLab(t *testing.T) {
	lab := newReceiver(t)
	t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "600000")
	tracing := start(t, silent(t), Options{OTLP: lab.URL})
	large := attribute.String("padding", strings.Repeat("x", 1000))
	for range 6 {
		emit(tracing, 1000, large)
		flush(t, tracing)
	}
	want(t, "delivered", lab.spans.Load(), 6000)
	want(t, "dropped", tracing.Dropped(), 6000)
	want(t, "missing from the lab", tracing.Missing(), 0)
	shutdown(t, tracing)
	want(t, "dropped", tracing.Dropped(), 6000)
}

func TestFlushWaitsOnlyOnceForAStalledEndpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hang := func(ctx context.Context, _ []byte) error { <-ctx.Done(); return ctx.Err() }
		r := route{send: hang, release: func() {}, capacity: 1 << 10, patience: time.Second}
		q := startQueue(r, slog.New(slog.DiscardHandler))
		defer func() { _ = q.close(t.Context()) }()
		began := time.Now()
		for range 3 {
			q.push(&batch{request: []byte{0}, spans: 1, totals: new(losses)})
			_ = q.flush(t.Context())
		}
		if waited := time.Since(began); waited != time.Second {
			t.Errorf("three flushes took %v, want one wait of 1s", waited)
		}
	})
}

func TestFlushWaitsForAnEndpointThatIsSlowButAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := func(context.Context, []byte) error { time.Sleep(900 * time.Millisecond); return nil }
		q := startQueue(route{send: slow, release: func() {}, capacity: 1 << 10, patience: time.Second}, slog.New(slog.DiscardHandler))
		var totals losses
		for range 2 {
			q.push(&batch{request: []byte{0}, spans: 1, totals: &totals})
			synctest.Wait()
		}
		if err := q.close(t.Context()); err != nil {
			t.Error(err)
		}
		want(t, "dropped", totals.dropped.Load(), 0)
	})
}

func TestFlushSaysWhenTheLabHasNotGotTheSpans(t *testing.T) {
	tracing := start(t, "", Options{OTLP: silent(t)})
	emit(tracing, 1)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if tracing.Flush(ctx) == nil || tracing.Shutdown(ctx) == nil {
		t.Error("got no error, though the lab never answered")
	}
}

func TestASpanLostToBothDestinationsCountsOnce(t *testing.T) {
	tracing := start(t, broken(t), Options{OTLP: broken(t)})
	emit(tracing, 7)
	shutdown(t, tracing)
	want(t, "dropped", tracing.Dropped(), 7)
	want(t, "missing from the lab", tracing.Missing(), 7)
	emit(tracing, 1)
	want(t, "dropped after a late span", tracing.Dropped(), 8)
}

func TestAPartialSuccessDropsOnlyTheRejectedSpans(t *testing.T) {
	var once sync.Once
	user := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		once.Do(func() {
			response := ptraceotlp.NewExportResponse()
			response.PartialSuccess().SetRejectedSpans(1)
			body, _ := response.MarshalProto()
			w.Header().Set("Content-Type", "application/x-protobuf")
			_, _ = w.Write(body)
		})
	})
	tracing := start(t, user.URL, Options{})
	emit(tracing, 9)
	shutdown(t, tracing)
	want(t, "dropped", tracing.Dropped(), 1)
}

func TestAnUnsampledParentIsFollowed(t *testing.T) {
	lab := newReceiver(t)
	tracing := start(t, "", Options{OTLP: lab.URL})
	parent := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{1}})
	_, span := tracing.Provider().Tracer("test").Start(trace.ContextWithSpanContext(t.Context(), parent), "work")
	span.End()
	flush(t, tracing)
	want(t, "delivered", lab.spans.Load(), 0)
}

func TestWithNoDestinationContextIsStillPassedOn(t *testing.T) {
	tracing := start(t, "", Options{})
	parent := trace.NewSpanContext(trace.SpanContextConfig{
		TraceID: trace.TraceID{1}, SpanID: trace.SpanID{2}, TraceFlags: trace.FlagsSampled,
	})
	_, span := tracing.Provider().Tracer("test").Start(trace.ContextWithSpanContext(t.Context(), parent), "work")
	if span.IsRecording() || !span.SpanContext().Equal(parent) {
		t.Errorf("got recording %v in %v, want the parent's context alone", span.IsRecording(), span.SpanContext())
	}
	flush(t, tracing)
}
