package traces

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// MaxRequestBytes bounds an export request, both as sent and once it is unzipped.
const MaxRequestBytes = 8 << 20

const (
	protobufType = "application/x-protobuf"
	jsonType     = "application/json"
)

// Handler serves OTLP/HTTP at POST /v1/traces: protobuf or JSON, plain or gzipped.
func (s *Store) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/traces", s.receive)
	return mux
}

func (s *Store) receive(w http.ResponseWriter, r *http.Request) {
	// A browser names an origin on every POST, even from a site that has pointed its own name at this
	// machine, and no exporter does. Host cannot tell them apart: the Collector uses a service's name.
	if r.Header.Get("Origin") != "" {
		http.Error(w, "the lab takes no spans from web pages; send no Origin", http.StatusForbidden)
		return
	}
	contentType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if contentType != protobufType && contentType != jsonType {
		http.Error(w, "Content-Type must be "+protobufType+" or "+jsonType, http.StatusUnsupportedMediaType)
		return
	}
	encoding := r.Header.Get("Content-Encoding")
	if encoding != "" && encoding != "identity" && encoding != "gzip" {
		http.Error(w, "Content-Encoding must be gzip or absent", http.StatusUnsupportedMediaType)
		return
	}
	request, err := readBody(w, r, encoding == "gzip")
	if err == nil && contentType == jsonType {
		request, err = jsonToProtobuf(request)
	}
	if err == nil {
		err = s.AddEncoded(request)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "an export request may have at most 8 MiB", http.StatusRequestEntityTooLarge)
		return
	}
	if err != nil {
		http.Error(w, "not an OTLP export request: "+err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", contentType)
	if contentType == jsonType {
		_, _ = io.WriteString(w, "{}") // the empty response, which in protobuf has no bytes
	}
}

func readBody(w http.ResponseWriter, r *http.Request, gzipped bool) ([]byte, error) {
	if r.ContentLength > MaxRequestBytes {
		return nil, &http.MaxBytesError{Limit: MaxRequestBytes}
	}
	body := http.MaxBytesReader(w, r.Body, MaxRequestBytes)
	if gzipped {
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			return nil, err
		}
		body = http.MaxBytesReader(w, unzipped, MaxRequestBytes)
	}
	// Content-Length is believed only up to the size of a usual batch.
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), 512<<10)+bytes.MinRead))
	_, err := buffer.ReadFrom(body)
	return buffer.Bytes(), err
}

func jsonToProtobuf(request []byte) ([]byte, error) {
	// pdata follows nesting to any depth, and encoding/json does not.
	if !json.Valid(request) {
		return nil, errors.New("the body is not JSON, or is nested too deeply")
	}
	spans, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(request)
	if err != nil {
		return nil, err
	}
	return new(ptrace.ProtoMarshaler).MarshalTraces(spans)
}
