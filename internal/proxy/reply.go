package proxy

import (
	"encoding/json/jsontext"
	"io"
	"net/http"
	"strconv"
)

// Reply stands in for an upstream. It answers every request with 200 and that body.
func Reply(body []byte) http.Handler {
	contentType := http.DetectContentType(body)
	if jsontext.Value(body).IsValid() {
		contentType = "application/json"
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.Copy(io.Discard, r.Body); err != nil {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		w.WriteHeader(http.StatusOK)
		_, _ = w.Write(body) // the exchange records a caller that has left
	})
}
