package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/retrylab/retrylab/internal/report"
)

// span is an exported span, read without any of retrylab's own code.
type span struct {
	ptrace.Span
	service, lane string
	children      []*span
}

func (s *span) attr(key string) string {
	if value, found := s.Attributes().Get(key); found {
		return value.AsString()
	}
	return ""
}

// playWithSpans is play, and also returns what --spans wrote.
func playWithSpans(t *testing.T, args ...string) (report.Report, []*span) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "spans.jsonl")
	r := play(t, append(args, "--spans", path)...)
	return r, readSpans(t, path)
}

// readSpans returns the spans of a file in the order in which they began, each with its children.
func readSpans(t *testing.T, path string) []*span {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if bytes.Contains(content, []byte("eyJ")) {
		t.Error("a span holds a token")
	}
	var all []*span
	byID, lanes := map[pcommon.SpanID]*span{}, map[pcommon.TraceID]string{}
	for line := range bytes.Lines(content) {
		request, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(line)
		if err != nil {
			t.Fatal(err)
		}
		for _, resource := range request.ResourceSpans().All() {
			service, _ := resource.Resource().Attributes().Get("service.name")
			for _, scope := range resource.ScopeSpans().All() {
				for _, exported := range scope.Spans().All() {
					s := &span{Span: exported, service: service.Str()}
					all, byID[s.SpanID()] = append(all, s), s
					if s.Name() == "place order" {
						lanes[s.TraceID()] = s.attr("retrylab.lane")
					}
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *span) int { return a.StartTimestamp().AsTime().Compare(b.StartTimestamp().AsTime()) })
	for _, s := range all {
		s.lane = lanes[s.TraceID()]
		if parent := byID[s.ParentSpanID()]; parent != nil {
			parent.children = append(parent.children, s)
		} else if s.Name() != "place order" {
			t.Errorf("%s span %q has no parent", s.service, s.Name())
		}
	}
	return all
}

func TestTheSpansOfLostResponseGiveItsFigures(t *testing.T) {
	t.Parallel()
	r, spans := playWithSpans(t, lostResponse()...)
	for _, lane := range r.Lanes {
		got, created := map[string]int{}, map[pcommon.TraceID]int{}
		for _, s := range spans {
			if s.lane != lane.Name {
				continue
			}
			got[fmt.Sprint(s.service, " ", s.Kind(), " ", s.Name())]++
			for _, key := range []string{"retrylab.belief", "audit.finding", "timeout.phase", "fault.kind", "http.request.resend_count"} {
				if s.attr(key) != "" {
					got[s.Name()+" "+key]++
					got[s.Name()+" "+key+"="+s.attr(key)]++
				}
			}
			if s.Name() == "create order" {
				if created[s.TraceID()]++; created[s.TraceID()] > 1 {
					got["duplicates"]++
				}
			}
			if s.Name() == "replay order" && (s.Links().Len() != 1 || s.Links().At(0).TraceID() != s.TraceID()) {
				t.Errorf("the replay of %s does not link to its creation", s.attr("order.id"))
			}
		}
		for what, want := range map[string]int{
			"loadgen Internal place order":           lane.Intents,
			"loadgen Client POST /orders":            lane.Attempts,
			"gateway Server POST /orders":            lane.Arrivals.Gateway,
			"orders Server POST /orders":             lane.Arrivals.Orders,
			"orders Internal create order":           lane.Orders,
			"orders Internal replay order":           lane.Replayed,
			"duplicates":                             lane.Duplicates,
			"audit audit.finding=orphan":             lane.Orphans,
			"place order retrylab.belief=confirmed":  lane.Belief.Confirmed,
			"place order retrylab.belief=unknown":    lane.Belief.Unknown,
			"server timeout.phase=server":            lane.Timeouts.Client.Server,
			"POST /orders timeout.phase":             lane.Timeouts.Client.Server,
			"POST /orders fault.kind=drop-response":  lane.Faults[0].Fired,
			"POST /orders http.request.resend_count": lane.Attempts - lane.Intents,
		} {
			if got[what] != want {
				t.Errorf("lane %s: the spans have %d of %q, the report %d", lane.Name, got[what], what, want)
			}
		}
	}
	wantPhasesToTile(t, spans)
}

func wantPhasesToTile(t *testing.T, spans []*span) {
	t.Helper()
	for _, attempt := range spans {
		if attempt.Kind() != ptrace.SpanKindClient {
			continue
		}
		var last *span
		for _, name := range []string{"pool-wait", "connect", "server", "body-read"} {
			i := slices.IndexFunc(attempt.children, func(s *span) bool { return s.Name() == name })
			if i < 0 {
				break
			}
			if last != nil && attempt.children[i].StartTimestamp() != last.EndTimestamp() {
				t.Errorf("%s does not begin where %s ends", name, last.Name())
			}
			last = attempt.children[i]
		}
		if last == nil || last.attr("timeout.phase") != attempt.attr("timeout.phase") {
			t.Fatalf("an attempt of %s has no phases, or blames one that was not its last", attempt.service)
		}
	}
}

func TestWhenTheCallerHangsUpTheServicesSaySoAndReportNoError(t *testing.T) {
	t.Parallel()
	_, spans := playWithSpans(t, writeFile(t, "hang-up.yaml", `
load: {rate: 1, duration: 1s}
lanes:
  - name: hang-up
    client: {timeouts: {server: 1s}}
    orders: {work: 3s}
    expect: [timeouts.client.server == 1, timeouts.gateway.server == 0, orders == 0]
`))
	left := 0
	for _, s := range spans {
		if s.service != "loadgen" && (s.Status().Code() == ptrace.StatusCodeError || s.attr("http.response.status_code") != "" || s.Events().Len() > 0) {
			t.Errorf("%s span %q: %v %v", s.service, s.Name(), s.Status().Code(), s.Attributes().AsRaw())
		}
		if s.Name() == "POST /orders" && s.attr("cancel.cause") == "caller-left" {
			left++
		}
	}
	if left != 3 {
		t.Errorf("%d spans say that the caller left; want the gateway's two and the order service's", left)
	}
}

func TestAFaultAnswersNoCallerThatHasLeft(t *testing.T) {
	t.Parallel()
	r, spans := playWithSpans(t, writeFile(t, "left.yaml", `
load: {rate: 1, duration: 1s}
defaults:
  client: {timeouts: {server: 1s}}
  orders: {work: 3s}
lanes:
  - {name: status, faults: [{at: orders, kind: status, status: 503, handled: true}]}
  - {name: drip, faults: [{at: orders, kind: drip, every: 1ms}]}
  - {name: cut-body, faults: [{at: orders, kind: cut-body}]}
  - {name: reset, faults: [{at: orders, kind: reset}]}
`))
	met := 0
	for _, s := range spans {
		if s.attr("fault.kind") == "" {
			continue
		}
		met++
		if s.attr("cancel.cause") != "caller-left" || s.attr("http.response.status_code") != "" || s.Status().Code() == ptrace.StatusCodeError {
			t.Errorf("lane %s: %v %v", s.lane, s.Status().Code(), s.Attributes().AsRaw())
		}
	}
	if met != len(r.Lanes) {
		t.Errorf("%d spans met a fault, want %d", met, len(r.Lanes))
	}
}

func TestAStatusFaultsSpanNamesItsProblem(t *testing.T) {
	t.Parallel()
	_, spans := playWithSpans(t, writeFile(t, "refused.yaml", `
load: {rate: 1, duration: 1s}
lanes: [{name: a, faults: [{at: orders, kind: status, status: 429}]}]
`))
	var codes []string
	for _, s := range spans {
		if s.attr("fault.kind") != "" {
			codes = append(codes, s.attr("problem.code"))
		}
	}
	if len(codes) != 1 || codes[0] != "overloaded" {
		t.Errorf("the spans that met the fault have the codes %q", codes)
	}
}

func TestEveryLaneTracesTheSameIntentsWhole(t *testing.T) {
	t.Parallel()
	_, spans := playWithSpans(t, writeFile(t, "sampled.yaml", "load: {rate: 100, duration: 1s}\nlanes: [{name: a}, {name: b}]"), "--sample", "0.3")
	traced, created := map[string][]string{}, 0
	for _, s := range spans {
		switch s.Name() {
		case "place order":
			traced[s.lane] = append(traced[s.lane], s.attr("retrylab.intent"))
		case "create order":
			created++
		}
	}
	if n := len(traced["a"]); n < 7 || n > 53 || !slices.Equal(traced["a"], traced["b"]) || created != 2*n {
		t.Errorf("traced %v, with %d creations", traced, created)
	}
}

func TestACollectorsBriefRefusalLosesNoSpan(t *testing.T) {
	t.Parallel()
	var requests, received atomic.Int64
	collector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		spans, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)
		if err != nil || requests.Add(1) <= 3 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		received.Add(int64(spans.SpanCount()))
	}))
	t.Cleanup(collector.Close)
	file := writeFile(t, "spans", "")
	cmd := command(t, "run", writeFile(t, "test.yaml", "load: {rate: 20, duration: 1s}\nlanes: [{name: a}]"), "--json", "--spans", file)
	cmd.Env = append(cmd.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL)
	r := start(t, cmd)().report(t)
	made := bytes.Count(must(os.ReadFile(file))(t), []byte(`"spanId"`))
	if made == 0 || received.Load() != int64(made) || r.SpansDropped != 0 {
		t.Errorf("the lab got %d spans and the collector %d, and spans_dropped is %d", made, received.Load(), r.SpansDropped)
	}
}

func TestSpansDroppedBeforeACrashAreStillCounted(t *testing.T) {
	t.Parallel()
	collector := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(collector.Close)
	file := writeFile(t, "spans", "")
	cmd := command(t, "run", writeFile(t, "crash.yaml", `
load: {rate: 10, duration: 2s}
lanes: [{name: a, faults: [{at: orders, kind: crash, point: after-commit, intent: 5}]}]
`), "--json", "--spans", file)
	cmd.Env = append(cmd.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL)
	r := start(t, cmd)().report(t)
	content := must(os.ReadFile(file))(t)
	if !bytes.Contains(content, []byte(`{"stringValue":"crash"}`)) {
		t.Error("the lab has no span of the crash")
	}
	if made := bytes.Count(content, []byte(`"spanId"`)); r.SpansDropped != made {
		t.Errorf("the lab got %d spans and the collector none, yet spans_dropped is %d", made, r.SpansDropped)
	}
}
