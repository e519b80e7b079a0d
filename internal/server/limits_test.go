package server

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"go.opentelemetry.io/otel/trace/noop"
	"golang.org/x/sync/semaphore"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
)

func TestALookupWhoseCallerLeftIsNotCalledOverloaded(t *testing.T) {
	req := &Request{Claims: &lane.Claims{}, span: noop.Span{}, work: t.Context(), round: &round{pages: semaphore.NewWeighted(maxPages)}}
	ctx, leave := context.WithCancel(context.WithValue(t.Context(), requestKey{}, req))
	leave()
	req.HTTP = httptest.NewRequestWithContext(ctx, http.MethodGet, "/orders", nil)
	req.HTTP.Pattern = shop.ListOrders
	answer := httptest.NewRecorder()
	defer func() {
		if end := recover(); end != http.ErrAbortHandler || answer.Body.Len() > 0 { //nolint:errorlint // net/http compares it so too
			t.Errorf("it ended with %v, and was answered %q", end, answer.Body)
		}
	}()
	limitPages(http.NotFoundHandler()).ServeHTTP(answer, req.HTTP)
}
