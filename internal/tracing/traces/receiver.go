package traces

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// MaxRequestBytes bounds an export request, both as sent and once it is unzipped. That is 4 KiB
// for each span, in the batches of 512 that the services and the Collector send.
const MaxRequestBytes = 2 << 20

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
	contentType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	encoding := r.Header.Get("Content-Encoding")
	switch {
	// A browser names an origin on every POST, even from a site that has pointed its own name at this
	// machine, and no exporter does. Host cannot tell them apart: the Collector uses a service's name.
	case r.Header.Get("Origin") != "":
		refuse(w, contentType, http.StatusForbidden, "the lab takes no spans from web pages; send no Origin")
		return
	case contentType != protobufType && contentType != jsonType:
		refuse(w, contentType, http.StatusUnsupportedMediaType, "Content-Type must be "+protobufType+" or "+jsonType)
		return
	case encoding != "" && encoding != "identity" && encoding != "gzip":
		refuse(w, contentType, http.StatusUnsupportedMediaType, "Content-Encoding must be gzip or absent")
		return
	}
	body, err := readBody(w, r, encoding == "gzip")
	if err == nil {
		err = s.addEncoded(body, contentType)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuse(w, contentType, http.StatusRequestEntityTooLarge, "an export request may have at most 2 MiB")
		return
	}
	if err != nil {
		refuse(w, contentType, http.StatusBadRequest, "not an OTLP export request: "+err.Error())
		return
	}
	w.Header().Set("Content-Type", contentType)
	if contentType == jsonType {
		_, _ = io.WriteString(w, "{}") // the empty response, which in protobuf has no bytes
	}
}

// refuse answers as OTLP says: with a Status message, in the encoding of the request.
func refuse(w http.ResponseWriter, contentType string, httpStatus int, message string) {
	marshal := protojson.Marshal
	if contentType != jsonType {
		contentType, marshal = protobufType, proto.Marshal
	}
	body, _ := marshal(status.New(codes.InvalidArgument, validText(message)).Proto()) // fails only on bad UTF-8
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(httpStatus)
	_, _ = w.Write(body)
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
	return io.ReadAll(body)
}

// addEncoded decodes one request at a time, since empty spans take over 100 times their size in memory.
func (s *Store) addEncoded(body []byte, contentType string) (err error) {
	s.decoding.Lock()
	defer s.decoding.Unlock()
	if contentType == jsonType {
		if body, err = asProtobuf(body); err != nil {
			return err
		}
	}
	request, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)
	if err != nil {
		return err
	}
	return s.Add(request)
}

// asProtobuf puts JSON under protobuf's limit on nesting, since the store must read its spans back from that.
func asProtobuf(body []byte) ([]byte, error) {
	// pdata follows JSON's nesting to any depth, and encoding/json does not.
	if !json.Valid(body) {
		return nil, errors.New("the body is not JSON, or is nested too deeply")
	}
	request, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(body)
	if err != nil {
		return nil, err
	}
	return new(ptrace.ProtoMarshaler).MarshalTraces(request)
}
