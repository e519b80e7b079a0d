package export

import (
	"bytes"
	"context"
	"encoding/pem"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/goleak"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/retrylab/retrylab/internal/shop"
)

const endpointVariable = "OTEL_EXPORTER_OTLP_ENDPOINT"

func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "OTEL_") {
			_ = os.Unsetenv(name)
		}
	}
	// The stock client keeps its connections in a transport that nobody else can close.
	goleak.VerifyTestMain(m,
		goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"),
		goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"))
}

// receiver is an OTLP endpoint that counts what it gets.
type receiver struct {
	ptraceotlp.UnimplementedGRPCServer
	URL   string
	spans atomic.Int64
	// refusals is how many more requests it answers with "unavailable".
	refusals atomic.Int64

	mu       sync.Mutex
	apiKey   string
	resource map[string]any
	traces   map[pcommon.TraceID]int
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{traces: map[pcommon.TraceID]int{}}
	r.URL = serve(t, func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		spans, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)
		if err != nil || request.URL.Path != "/v1/traces" {
			w.WriteHeader(http.StatusBadRequest)
		} else if !r.take(spans, request.Header.Get("X-Api-Key")) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}).URL
	return r
}

func newGRPCReceiver(t *testing.T) *receiver {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r := &receiver{URL: "http://" + listener.Addr().String(), traces: map[pcommon.TraceID]int{}}
	server := grpc.NewServer()
	ptraceotlp.RegisterGRPCServer(server, r)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return r
}

func (r *receiver) Export(ctx context.Context, request ptraceotlp.ExportRequest) (ptraceotlp.ExportResponse, error) {
	if !r.take(request.Traces(), strings.Join(metadata.ValueFromIncomingContext(ctx, "x-api-key"), "")) {
		return ptraceotlp.NewExportResponse(), status.Error(codes.Unavailable, "busy")
	}
	return ptraceotlp.NewExportResponse(), nil
}

func (r *receiver) take(request ptrace.Traces, apiKey string) bool {
	if r.refusals.Add(-1) >= 0 {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	resource := request.ResourceSpans().At(0)
	r.apiKey, r.resource = apiKey, resource.Resource().Attributes().AsRaw()
	for _, span := range resource.ScopeSpans().At(0).Spans().All() {
		r.traces[span.TraceID()]++
	}
	r.spans.Add(int64(request.SpanCount()))
	return true
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func refusing(t *testing.T) string { return serve(t, http.NotFound).URL }

func silent(t *testing.T) string {
	return serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}).URL
}

func start(t testing.TB, endpoint string, options Options) *Tracing {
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

func setVariables(t *testing.T, variables string) {
	for entry := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}

func TestTheStandardVariablesGovernOnlyTheUsersEndpoint(t *testing.T) {
	for variables, exported := range map[string]int64{
		"":                                           5,
		"OTEL_SDK_DISABLED=TRUE":                     0,
		"OTEL_SDK_DISABLED=false":                    5,
		"OTEL_TRACES_EXPORTER=none":                  0,
		"OTEL_TRACES_EXPORTER=console,otlp":          5,
		"OTEL_TRACES_SAMPLER=always_off":             0,
		"OTEL_TRACES_SAMPLER=parentbased_always_off": 0,
		"OTEL_TRACES_SAMPLER=traceidratio OTEL_TRACES_SAMPLER_ARG=0":                                                                 0,
		"OTEL_EXPORTER_OTLP_PROTOCOL=grpc OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf":                                          5,
		"OTEL_SDK_DISABLED=true OTEL_EXPORTER_OTLP_PROTOCOL=http/json OTEL_EXPORTER_OTLP_COMPRESSION=gzip OTEL_BSP_MAX_QUEUE_SIZE=1": 0,
	} {
		t.Run(variables, func(t *testing.T) {
			setVariables(t, variables)
			lab, user, alone := newReceiver(t), newReceiver(t), newReceiver(t)
			for _, tracing := range []*Tracing{start(t, user.URL, Options{OTLP: lab.URL}), start(t, alone.URL, Options{})} {
				emit(tracing, 5)
				shutdown(t, tracing)
				want(t, "dropped", tracing.Dropped(), 0)
			}
			want(t, "the lab's spans", lab.spans.Load(), 5)
			want(t, "the endpoint's spans", user.spans.Load(), exported)
			want(t, "the endpoint's spans with no lab", alone.spans.Load(), exported)
		})
	}
}

func TestTheEndpointForTracesComesBeforeTheGeneralOne(t *testing.T) {
	general, forTraces := newReceiver(t), newReceiver(t)
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", forTraces.URL+"/v1/traces")
	for _, endpoint := range []string{general.URL, ""} {
		tracing := start(t, endpoint, Options{})
		emit(tracing, 1)
		shutdown(t, tracing)
	}
	want(t, "delivered", forTraces.spans.Load(), 2)
}

func TestARatioExportsWholeTraces(t *testing.T) {
	setVariables(t, "OTEL_TRACES_SAMPLER=parentbased_traceidratio OTEL_TRACES_SAMPLER_ARG=0.5")
	lab, user := newReceiver(t), newReceiver(t)
	caller, callee := start(t, user.URL, Options{OTLP: lab.URL}), start(t, user.URL, Options{OTLP: lab.URL})
	for range 400 {
		ctx, root := caller.Provider().Tracer("test").Start(t.Context(), "root")
		_, child := callee.Provider().Tracer("test").Start(ctx, "child")
		child.End()
		root.End()
	}
	shutdown(t, caller)
	shutdown(t, callee)
	want(t, "the lab's spans", lab.spans.Load(), 800)
	if n := int64(len(user.traces)); n < 120 || n > 280 || user.spans.Load() != 2*n {
		t.Errorf("the endpoint got %d spans of %d traces, want both spans of about 200", user.spans.Load(), n)
	}
}

func TestEachProtocolCarriesHeadersAndResourceThroughABriefRefusal(t *testing.T) {
	for protocol, newEndpoint := range map[string]func(*testing.T) *receiver{"http/protobuf": newReceiver, "grpc": newGRPCReceiver} {
		t.Run(protocol, func(t *testing.T) {
			setVariables(t, `OTEL_EXPORTER_OTLP_HEADERS=x-api-key=secret OTEL_SERVICE_NAME=theirs
				OTEL_RESOURCE_ATTRIBUTES=service.name=theirs,team=shop OTEL_EXPORTER_OTLP_PROTOCOL=`+protocol)
			lab, user := newReceiver(t), newEndpoint(t)
			lab.refusals.Store(3)
			user.refusals.Store(3)
			tracing := start(t, user.URL, Options{OTLP: lab.URL})
			emit(tracing, 5)
			shutdown(t, tracing)
			want(t, "dropped", tracing.Dropped(), 0)
			for r, key := range map[*receiver]string{lab: "", user: "secret"} {
				want(t, "delivered", r.spans.Load(), 5)
				if r.apiKey != key {
					t.Errorf("got the key %q, want %q", r.apiKey, key)
				}
				if got := r.resource; got["service.name"] != "orders" || got["team"] != "shop" || got["telemetry.sdk.language"] != "go" {
					t.Errorf("the resource is %v", got)
				}
			}
		})
	}
}

func TestTheUsersCertificateDoesNotStopTheLab(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	server.Close()
	file := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("OTEL_EXPORTER_OTLP_CERTIFICATE", file)
	lab := newReceiver(t)
	tracing := start(t, "", Options{OTLP: lab.URL})
	emit(tracing, 1)
	flush(t, tracing)
	want(t, "delivered", lab.spans.Load(), 1)
}

func TestABadVariableIsNamedAndSparesTheLab(t *testing.T) {
	for name, value := range map[string]string{
		"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "localhost:4317", "OTEL_EXPORTER_OTLP_PROTOCOL": "thrift", "OTEL_TRACES_EXPORTER": "zipkin",
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, value)
			var log bytes.Buffer
			lab, user := newReceiver(t), newReceiver(t)
			tracing := start(t, user.URL, Options{OTLP: lab.URL, Log: slog.New(slog.NewTextHandler(&log, nil))})
			emit(tracing, 2)
			flush(t, tracing)
			want(t, "the lab's spans", lab.spans.Load(), 2)
			want(t, "the endpoint's spans", user.spans.Load(), 0)
			if !strings.Contains(log.String(), strings.Replace(name, "OTLP_TRACES", "OTLP", 1)) {
				t.Errorf("log = %q, want the variable named", &log)
			}
		})
	}
}

func TestBadUTF8DoesNotSpoilTheBatch(t *testing.T) {
	lab := newReceiver(t)
	tracing := start(t, "", Options{OTLP: lab.URL})
	emit(tracing, 2, attribute.String("user_agent.original", "\xff"))
	flush(t, tracing)
	want(t, "delivered", lab.spans.Load(), 2)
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
		_ = tracing.Flush(t.Context()) // it gives up on the endpoint
	}
	want(t, "delivered", lab.spans.Load(), 6000)
	want(t, "dropped", tracing.Dropped(), 6000)
	want(t, "missing from the lab", tracing.Missing(), 0)
	_ = tracing.Shutdown(t.Context())
	want(t, "dropped", tracing.Dropped(), 6000)
}

func TestFlushSaysWhenTheLabHasNotGotTheSpans(t *testing.T) {
	tracing := start(t, "", Options{OTLP: silent(t)})
	emit(tracing, 1)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if tracing.Flush(ctx) == nil {
		t.Error("got no error, though the lab never answered")
	}
	_ = tracing.Shutdown(ctx)
	want(t, "missing from the lab", tracing.Missing(), 1)
}

func TestEachDestinationCountsWhatItRefuses(t *testing.T) {
	tracing := start(t, refusing(t), Options{OTLP: refusing(t)})
	emit(tracing, 7)
	shutdown(t, tracing)
	want(t, "dropped", tracing.Dropped(), 14)
	want(t, "missing from the lab", tracing.Missing(), 7)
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
