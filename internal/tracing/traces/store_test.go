package traces

import (
	"bytes"
	"encoding/binary"
	"errors"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/trace"
	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
)

// span describes a span for a test. Times are in milliseconds.
type span struct {
	id, parent int
	service    shop.Service
	name       string
	kind       ptrace.SpanKind
	from, to   int
	attributes map[string]any
}

func traceID(n int) (id trace.TraceID) {
	binary.BigEndian.PutUint64(id[8:], uint64(n))
	return id
}

func spanID(n int) (id pcommon.SpanID) {
	binary.BigEndian.PutUint64(id[:], uint64(n))
	return id
}

func export(n int, spans ...span) ptrace.Traces {
	at := func(ms int) pcommon.Timestamp {
		return pcommon.NewTimestampFromTime(time.Unix(1e9, 0).Add(time.Duration(ms) * time.Millisecond))
	}
	request := ptrace.NewTraces()
	for _, s := range spans {
		resource := request.ResourceSpans().AppendEmpty()
		resource.Resource().Attributes().PutStr("service.name", string(s.service))
		out := resource.ScopeSpans().AppendEmpty().Spans().AppendEmpty()
		out.SetTraceID(pcommon.TraceID(traceID(n)))
		out.SetSpanID(spanID(s.id))
		out.SetParentSpanID(spanID(s.parent))
		out.SetName(s.name)
		out.SetKind(s.kind)
		out.SetStartTimestamp(at(s.from))
		out.SetEndTimestamp(at(s.to))
		if err := out.Attributes().FromRaw(s.attributes); err != nil {
			panic(err)
		}
	}
	return request
}

// work is the spans with ids from first to last, under span 1.
func work(first, last int) []span {
	var spans []span
	for id := first; id <= last; id++ {
		spans = append(spans, span{id: id, parent: min(id-1, 1), service: shop.Orders, name: tracing.Work})
	}
	return spans
}

func audit() span {
	return span{
		id: 99_999, parent: 1, service: shop.Loadgen, name: tracing.Audit, from: 9000, to: 9001,
		attributes: map[string]any{"audit.finding": "duplicate"},
	}
}

func TestTheOldestTraceIsEvictedWholeAndNeverComesBack(t *testing.T) {
	store := NewStore(Options{MaxSpans: 25})
	for n := 1; n <= 3; n++ {
		store.add(export(n, work(1, 10)...))
	}
	store.add(export(1, append(work(11, 12), audit())...))
	if store.Has(traceID(1)) {
		t.Error("the oldest trace is held")
	}
	for n := 2; n <= 3; n++ {
		if w, _ := store.Waterfall(traceID(n)); len(w.Rows) != 10 || !w.Whole() {
			t.Errorf("trace %d has %d rows, whole %v; want all 10", n, len(w.Rows), w.Whole())
		}
	}
}

func TestArrivalsOfNoLaneNeitherEvictNorJoinATraceButAreTeed(t *testing.T) {
	teed := 0
	store := NewStore(Options{MaxSpans: 25, Tee: func(spans ptrace.Traces) { teed += spans.SpanCount() }})
	store.add(export(1, lostResponse()...))
	for n := 1; n <= 100; n++ {
		store.add(export(n, span{77, 1, shop.Gateway, post, server, 0, 1, values{"user_agent.original": "retrylab.lane"}}))
	}
	if w, _ := store.Waterfall(traceID(1)); len(w.Rows) != len(lostResponse()) || store.Has(traceID(100)) || teed != len(w.Rows)+100 {
		t.Errorf("the lane's trace has %d rows, the last stray is held: %v, and %d spans were teed", len(w.Rows), store.Has(traceID(100)), teed)
	}
}

func TestAnAuditAloneIsNoTrace(t *testing.T) {
	store := NewStore(Options{})
	store.add(export(1, audit()))
	if store.Has(traceID(1)) {
		t.Error("an audit alone is held as a trace")
	}
	store.add(export(1, work(1, 1)...))
	if w, _ := store.Waterfall(traceID(1)); len(w.Rows[len(w.Rows)-1].Findings) != 1 {
		t.Errorf("findings = %v, want the audit that came first", w.Rows[len(w.Rows)-1].Findings)
	}
}

func TestAHugeTraceIsCutButKeepsItsRootAndAudit(t *testing.T) {
	store := NewStore(Options{})
	store.add(export(1, work(2, MaxTraceSpans+101)...))
	store.add(export(1, span{id: 1, name: tracing.PlaceOrder}, audit()))
	w, _ := store.Waterfall(traceID(1))
	if w.Cut != 100 || w.Whole() || w.Rows[0].Name != tracing.PlaceOrder || len(w.Rows[len(w.Rows)-1].Findings) != 1 {
		t.Errorf("cut %d, first row %q, findings %v", w.Cut, w.Rows[0].Name, w.Rows[len(w.Rows)-1].Findings)
	}
}

func TestLargeSpansTakeMoreSpace(t *testing.T) {
	store := NewStore(Options{MaxSpans: 100})
	for n := 1; n <= 3; n++ {
		store.add(export(n, span{id: 1, name: strings.Repeat("x", 40*unitBytes)}))
	}
	if store.Has(traceID(1)) || !store.Has(traceID(3)) {
		t.Error("three spans of 40 times the usual size fit a capacity of 100")
	}
}

func TestARepeatedSpanIsNeitherKeptNorWrittenTwice(t *testing.T) {
	var file bytes.Buffer
	writer := NewWriter(&file)
	store := NewStore(Options{Tee: writer.Write})
	var senders sync.WaitGroup
	for first := 1; first <= 8; first++ {
		senders.Go(func() { store.add(export(1, work(first, first+4)...)) })
	}
	senders.Wait()
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	written := 0
	for line := range bytes.Lines(file.Bytes()) {
		spans, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(line)
		if err != nil {
			t.Fatal(err)
		}
		written += spans.SpanCount()
	}
	if w, _ := store.Waterfall(traceID(1)); len(w.Rows) != 12 || written != 12 {
		t.Errorf("kept %d and wrote %d, want 12", len(w.Rows), written)
	}
}

func TestTeeGetsTheSpansThatThereIsNoSpaceFor(t *testing.T) {
	teed := 0
	store := NewStore(Options{MaxSpans: 5, Tee: func(spans ptrace.Traces) { teed += spans.SpanCount() }})
	store.add(export(1, work(1, 20)...))
	store.add(export(2, work(1, 20)...))
	store.add(export(1, audit()))
	if teed != 41 {
		t.Errorf("teed %d spans, want 41", teed)
	}
}

func TestARowKeepsItsSpansEventsAndAttributes(t *testing.T) {
	request := export(1, span{id: 1, name: "store order", from: 10, to: 30, attributes: values{"note": "a\xff"}})
	stored := request.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0)
	event := stored.Events().AppendEmpty()
	event.SetName("key.lookup")
	event.SetTimestamp(stored.StartTimestamp() + pcommon.Timestamp(5*time.Millisecond))
	event.Attributes().PutBool("found", true)
	store := NewStore(Options{})
	store.add(request)
	w, _ := store.Waterfall(traceID(1))
	if want := []Event{{"key.lookup", 5 * time.Millisecond, Attributes{"found": "true"}}}; !reflect.DeepEqual(w.Rows[0].Events, want) {
		t.Errorf("events = %v, want %v", w.Rows[0].Events, want)
	}
	if want := (Attributes{"note": "a\uFFFD"}); !reflect.DeepEqual(w.Rows[0].Attributes, want) {
		t.Errorf("attributes = %q, want %q", w.Rows[0].Attributes, want)
	}
}

type fullDisk struct{}

var errFull = errors.New("disk full")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestWriterReportsAFailedWrite(t *testing.T) {
	for _, spans := range []int{1, 500} {
		writer := NewWriter(fullDisk{})
		writer.Write(export(1, work(1, spans)...))
		if err := writer.Close(); !errors.Is(err, errFull) {
			t.Errorf("%d spans: Close = %v", spans, err)
		}
	}
}

func TestAnyParentsGiveATreeOfEverySpanWithinTheBound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const capacity = 30
		store := NewStore(Options{MaxSpans: capacity})
		sent := map[int]map[int]bool{1: {}, 2: {}, 3: {}, 4: {}}
		for range rapid.IntRange(1, 80).Draw(t, "spans") {
			n, id := rapid.IntRange(1, 4).Draw(t, "trace"), rapid.IntRange(1, 12).Draw(t, "id")
			sent[n][id] = true
			store.add(export(n, span{
				id: id, parent: rapid.IntRange(0, 12).Draw(t, "parent"),
				from: rapid.IntRange(0, 9).Draw(t, "from"), to: rapid.IntRange(0, 9).Draw(t, "to"),
			}))
		}
		held := 0
		for n, ids := range sent {
			w, found := store.Waterfall(traceID(n))
			if held += len(w.Rows); found && len(w.Rows) != len(ids) {
				t.Fatalf("trace %d has %d of its %d spans", n, len(w.Rows), len(ids))
			}
			depth := -1
			for _, row := range w.Rows {
				if row.Depth > depth+1 || row.Offset < 0 || row.Offset+row.Duration > w.Duration {
					t.Fatalf("row %+v after depth %d on an axis of %v", row, depth, w.Duration)
				}
				depth = row.Depth
			}
		}
		if held > capacity {
			t.Fatalf("%d spans are held", held)
		}
	})
}

// BenchmarkStore takes traces into a full store, and reports the heap that such a store holds.
func BenchmarkStore(b *testing.B) {
	spans := export(1, lostResponse()...)
	request, _ := new(ptrace.ProtoMarshaler).MarshalTraces(spans)
	store, last := NewStore(Options{}), traceID(1)
	for n := 2; b.Loop(); n++ {
		id := traceID(n)
		request, last = bytes.ReplaceAll(request, last[:], id[:]), id
		if err := store.addEncoded(request, protobufType); err != nil {
			b.Fatal(err)
		}
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "heap-MiB")
	runtime.KeepAlive(store)
}

func (s *Store) add(spans ptrace.Traces) {
	request, err := new(ptrace.ProtoMarshaler).MarshalTraces(spans)
	if err == nil {
		err = s.addEncoded(request, protobufType)
	}
	if err != nil {
		panic(err)
	}
}
