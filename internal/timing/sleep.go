package timing

import (
	"context"
	"net/http"
	"slices"
	"time"
)

// Sleep waits for d, or returns the cause of ctx's end.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Trickle sends the headers at once, and then body in pieces of that size, with a pause before each.
func Trickle(ctx context.Context, w http.ResponseWriter, body []byte, size int, pause time.Duration) error {
	for piece := range slices.Chunk(body, size) {
		if err := http.NewResponseController(w).Flush(); err != nil {
			return err
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}
