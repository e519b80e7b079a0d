package fault

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/shop"
)

func drip(ctx context.Context, x Exchange) Ending {
	answer := x.Handle()
	if !x.Awaited() {
		return Ending{}
	}
	return Ending{Status: answer.Status, Whole: Trickle(ctx, x.Writer, answer, 1, x.Every)}
}

// Trickle sends the headers at once and then the body in pieces, a pause before each.
// It reports whether all of it was sent.
func Trickle(ctx context.Context, w http.ResponseWriter, answer shop.Answer, piece int, pause time.Duration) bool {
	answer.WriteHeader(w)
	control := http.NewResponseController(w)
	for part := range slices.Chunk(answer.Body, piece) {
		if control.Flush() != nil || Wait(ctx, pause) != nil {
			return false
		}
		if _, err := w.Write(part); err != nil {
			return false
		}
	}
	return true
}
