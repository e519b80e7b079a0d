package server

import (
	"context"
	"net/http"
	"strings"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
)

// authenticate checks the token, and begins the request's state with its claims.
func (s *Server[L]) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		claims, problem := s.verify(r)
		if problem != nil {
			s.trace(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				trace.SpanFromContext(r.Context()).SetAttributes(tracing.ProblemCode.String(string(problem.Code)))
				problem.Answer().Write(w)
			})).ServeHTTP(w, r)
			return
		}
		req := &Request{HTTP: r, Claims: claims, post: r.Method == http.MethodPost, guest: guestAt(s.service, claims)}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), requestKey{}, req)))
	})
}

func (s *Server[L]) verify(r *http.Request) (*lane.Claims, *shop.Problem) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil, shop.Unauthorized.Problem("send Authorization: Bearer TOKEN; `retrylab token TENANT` prints one")
	}
	claims, err := s.Signer.Verify(strings.TrimSpace(token))
	if err != nil {
		return nil, shop.Unauthorized.Problem("the token is expired, damaged, or from another data folder; `retrylab token TENANT` prints a new one")
	}
	return claims, nil
}
