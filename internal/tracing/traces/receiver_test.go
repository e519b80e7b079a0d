package traces

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

func zip(body []byte) []byte {
	var zipped bytes.Buffer
	w, _ := gzip.NewWriterLevel(&zipped, gzip.BestSpeed)
	_, _ = w.Write(body)
	_ = w.Close()
	return zipped.Bytes()
}

// deliver posts an export request to the store's receiver, and returns the status. It wants a refusal
// to be a Status message in the request's encoding.
func deliver(t *testing.T, store *Store, body []byte, header http.Header) int {
	t.Helper()
	server := httptest.NewServer(store.Handler())
	defer server.Close()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/v1/traces", bytes.NewReader(body))
	request.Header, request.Host = header, header.Get("Host")
	response, err := server.Client().Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		contentType, unmarshal := protobufType, proto.Unmarshal
		if header.Get("Content-Type") == jsonType {
			contentType, unmarshal = jsonType, protojson.Unmarshal
		}
		answer, _ := io.ReadAll(response.Body)
		refusal := status.New(0, "").Proto()
		if err := unmarshal(answer, refusal); err != nil || refusal.GetMessage() == "" || response.Header.Get("Content-Type") != contentType {
			t.Errorf("the refusal is %q in %s: %v", answer, response.Header.Get("Content-Type"), err)
		}
	}
	return response.StatusCode
}

func TestReceiverTakesOTLPAndRefusesTheRest(t *testing.T) {
	protobuf, _ := new(ptrace.ProtoMarshaler).MarshalTraces(export(1, lostResponse()...))
	json, _ := new(ptrace.JSONMarshaler).MarshalTraces(export(1, lostResponse()...))
	noID, _ := new(ptrace.ProtoMarshaler).MarshalTraces(export(1, span{id: 1}, span{}))
	nested := export(1, span{id: 1})
	value := nested.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0).Attributes().PutEmpty("k")
	for range 1000 {
		value = value.SetEmptySlice().AppendEmpty()
	}
	deepProtobuf, _ := new(ptrace.ProtoMarshaler).MarshalTraces(nested)
	tooDeepToKeep, _ := new(ptrace.JSONMarshaler).MarshalTraces(nested)
	const levels = 50_000
	deep := `{"resourceSpans":[{"resource":{"attributes":[{"key":"k","value":` +
		strings.Repeat(`{"arrayValue":{"values":[`, levels) + strings.Repeat(`]}}`, levels) + `}]}}]}`
	for name, c := range map[string]struct {
		contentType, encoding string
		body                  []byte
		status                int
	}{
		"protobuf":         {protobufType, "", protobuf, http.StatusOK},
		"JSON":             {jsonType + "; charset=utf-8", "", json, http.StatusOK},
		"gzip":             {protobufType, "gzip", zip(protobuf), http.StatusOK},
		"a form":           {"text/plain", "", json, http.StatusUnsupportedMediaType},
		"zstd":             {protobufType, "zstd", protobuf, http.StatusUnsupportedMediaType},
		"cut protobuf":     {protobufType, "", protobuf[:len(protobuf)-3], http.StatusBadRequest},
		"cut JSON":         {jsonType, "", json[:len(json)/2], http.StatusBadRequest},
		"deep JSON":        {jsonType, "", []byte(deep), http.StatusBadRequest},
		"too deep to keep": {jsonType, "", tooDeepToKeep, http.StatusBadRequest},
		"deep protobuf":    {protobufType, "", deepProtobuf, http.StatusBadRequest},
		"not gzip":         {protobufType, "gzip", protobuf, http.StatusBadRequest},
		"no span id":       {protobufType, "", noID, http.StatusBadRequest},
		"large once open":  {protobufType, "gzip", zip(make([]byte, MaxRequestBytes+1)), http.StatusRequestEntityTooLarge},
	} {
		t.Run(name, func(t *testing.T) {
			store := NewStore(Options{})
			status := deliver(t, store, c.body, http.Header{"Content-Type": {c.contentType}, "Content-Encoding": {c.encoding}})
			rows := 0
			if c.status == http.StatusOK {
				rows = len(lostResponse())
			}
			if w, _ := store.Waterfall(traceID(1)); status != c.status || len(w.Rows) != rows {
				t.Errorf("got %d and %d rows, want %d and %d", status, len(w.Rows), c.status, rows)
			}
		})
	}
}

func TestReceiverTakesSpansUnderAnyHostButNotFromAWebPage(t *testing.T) {
	json, _ := new(ptrace.JSONMarshaler).MarshalTraces(export(1, lostResponse()...))
	for origin, status := range map[string]int{
		"": http.StatusOK, "http://loadgen:4318": http.StatusForbidden, "https://site.example": http.StatusForbidden, "null": http.StatusForbidden,
	} {
		store := NewStore(Options{})
		got := deliver(t, store, json, http.Header{"Content-Type": {jsonType}, "Host": {"loadgen:4318"}, "Origin": {origin}})
		if kept := store.Has(traceID(1)); got != status || kept != (status == http.StatusOK) {
			t.Errorf("Origin %q: status %d and kept %v, want %d", origin, got, kept, status)
		}
	}
}

func TestTheLargestRequestOfEmptySpansTakesBoundedMemory(t *testing.T) {
	field := func(number protowire.Number, content []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), content)
	}
	for spans, status := range map[int]int{MaxRequestBytes/2 - 4: http.StatusBadRequest, MaxRequestBytes / 2: http.StatusRequestEntityTooLarge} {
		body, store := field(1, field(2, bytes.Repeat(field(2, nil), spans))), NewStore(Options{})
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := deliver(t, store, zip(body), http.Header{"Content-Type": {protobufType}, "Content-Encoding": {"gzip"}})
		runtime.ReadMemStats(&after)
		if mib := (after.TotalAlloc - before.TotalAlloc) >> 20; got != status || mib > 320 {
			t.Errorf("%d empty spans: status %d, and %d MiB were allocated", spans, got, mib)
		}
	}
}

func FuzzAddEncoded(f *testing.F) {
	request, _ := new(ptrace.ProtoMarshaler).MarshalTraces(export(1, lostResponse()...))
	f.Add(request)
	f.Fuzz(func(t *testing.T, request []byte) {
		store := NewStore(Options{})
		err := store.addEncoded(request, protobufType)
		if _, found := store.Waterfall(traceID(1)); found && err != nil {
			t.Errorf("a refused request was stored: %v", err)
		}
	})
}
