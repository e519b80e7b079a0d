package flawed

import (
	"net/http"

	"github.com/retrylab/retrylab/internal/shop"
)

// TrustStatus takes a 2xx status for the whole answer. The body stays unread, so closing it
// costs an HTTP/1.1 connection.
func TrustStatus(response *http.Response) (shop.Answer, bool) {
	answer := shop.AnswerOf(response, nil)
	return answer, answer.OK()
}
