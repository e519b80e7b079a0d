package flawed

import (
	"context"
	"io"
	"net/http"

	"github.com/retrylab/retrylab/internal/tracing"
)

// TrustStatus takes a 2xx status for the whole answer. The body then stays unread.
func TrustStatus(response *http.Response) bool { return response.StatusCode/100 == 2 }

// NotDraining gives up an HTTP/1.1 connection whose answer is closed unread. net/http alone would
// read a short rest of the body, and hide what an unread one costs.
func NotDraining(next http.RoundTripper) http.RoundTripper {
	return tracing.RoundTripFunc(func(r *http.Request) (*http.Response, error) {
		ctx, cancel := context.WithCancel(r.Context())
		response, err := next.RoundTrip(r.WithContext(ctx))
		if err != nil || response.Body == http.NoBody {
			cancel()
			return response, err
		}
		response.Body = cancelingBody{response.Body, cancel}
		return response, nil
	})
}

// A cancelingBody ends its request in place of closing, which has no effect once it is read whole.
type cancelingBody struct {
	io.Reader
	cancel context.CancelFunc
}

func (b cancelingBody) Close() error {
	b.cancel()
	return nil
}
