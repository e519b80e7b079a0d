package proxy

import (
	"errors"
	"net/http"

	"golang.org/x/net/http/httpguts"

	"github.com/retrylab/retrylab/internal/check/fields"
	"github.com/retrylab/retrylab/retry"
)

// Keys says where requests carry their idempotency key. With neither field set, it is in a header
// that well-known APIs use.
type Keys struct {
	Header string
	// Path is a place in the body, or else in the query: see fields.Path.
	Path string
}

// Check refuses what cannot name a key. Its errors leave the text out, which may be a secret.
func (k Keys) Check() error {
	switch {
	case k.Header != "" && k.Path != "":
		return errors.New("give --key-header or --key-path, not both")
	case k.Header != "" && !httpguts.ValidHeaderFieldName(k.Header):
		return errors.New("--key-header takes a header's name alone, such as Idempotency-Key")
	case k.Path != "" && !fields.Path(k.Path).Valid():
		return errors.New("--key-path takes the place of the key in the body, such as idempotency_key or order.key")
	default:
		return nil
	}
}

func (k Keys) inHeader(header http.Header) string {
	if k != (Keys{}) {
		return header.Get(k.Header)
	}
	for _, name := range retry.KeyHeaders() {
		if key := header.Get(name); key != "" {
			return key
		}
	}
	return ""
}

// without returns a body with an empty value in the place of its key.
func (k Keys) without(content []byte) []byte {
	if k.Path == "" {
		return content
	}
	rest, err := fields.Path(k.Path).Set(string(content), "")
	if err != nil {
		return content // it has no such place
	}
	return []byte(rest)
}
