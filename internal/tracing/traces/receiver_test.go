package traces

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

func zip(body []byte) []byte {
	var zipped bytes.Buffer
	w, _ := gzip.NewWriterLevel(&zipped, gzip.BestSpeed)
	_, _ = w.Write(body)
	_ = w.Close()
	return zipped.Bytes()
}

// deliver posts an export request to the store's receiver, and returns the status.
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
	return response.StatusCode
}

func TestReceiverTakesOTLPAndRefusesTheRest(t *testing.T) {
	protobuf, _ := new(ptrace.ProtoMarshaler).MarshalTraces(export(1, lostResponse()...))
	json, _ := new(ptrace.JSONMarshaler).MarshalTraces(export(1, lostResponse()...))
	noID, _ := new(ptrace.ProtoMarshaler).MarshalTraces(export(1, span{id: 1}, span{}))
	const levels = 200_000
	deep := `{"resourceSpans":[{"resource":{"attributes":[{"key":"k","value":` +
		strings.Repeat(`{"arrayValue":{"values":[`, levels) + strings.Repeat(`]}}`, levels) + `}]}}]}`
	for name, c := range map[string]struct {
		contentType, encoding string
		body                  []byte
		status                int
	}{
		"protobuf":        {protobufType, "", protobuf, http.StatusOK},
		"JSON":            {jsonType + "; charset=utf-8", "", json, http.StatusOK},
		"gzip":            {protobufType, "gzip", zip(protobuf), http.StatusOK},
		"a form":          {"text/plain", "", json, http.StatusUnsupportedMediaType},
		"zstd":            {protobufType, "zstd", protobuf, http.StatusUnsupportedMediaType},
		"cut protobuf":    {protobufType, "", protobuf[:len(protobuf)-3], http.StatusBadRequest},
		"cut JSON":        {jsonType, "", json[:len(json)/2], http.StatusBadRequest},
		"deep JSON":       {jsonType, "", []byte(deep), http.StatusBadRequest},
		"not gzip":        {protobufType, "gzip", protobuf, http.StatusBadRequest},
		"no span id":      {protobufType, "", noID, http.StatusBadRequest},
		"large once open": {protobufType, "gzip", zip(make([]byte, MaxRequestBytes+1)), http.StatusRequestEntityTooLarge},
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

func FuzzAddEncoded(f *testing.F) {
	request, _ := new(ptrace.ProtoMarshaler).MarshalTraces(export(1, lostResponse()...))
	f.Add(request)
	f.Fuzz(func(t *testing.T, request []byte) {
		store := NewStore(Options{})
		err := store.AddEncoded(request)
		if _, found := store.Waterfall(traceID(1)); found && err != nil {
			t.Errorf("a refused request was stored: %v", err)
		}
	})
}
