package flawed

import (
	"context"
	"net/http"

	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/shop"
)

// AcceptFirst answers 202 at once, and places the order afterwards. Until then the order is only in
// memory, and whatever goes wrong, its customer has no reason to send it again.
func AcceptFirst(r *server.Request, place func(context.Context, *server.Request) shop.Answer) shop.Answer {
	if problem := r.Later(place); problem != nil {
		return problem.Answer()
	}
	return shop.JSON(http.StatusAccepted, map[string]string{"status": "accepted"})
}
