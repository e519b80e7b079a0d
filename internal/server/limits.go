package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/retrylab/retrylab/internal/shop"
)

// These bound the memory that requests hold, whatever a lane's own capacity is.
const (
	maxRequests = 8192
	// At most maxLargeBodies requests at once may have a body of more than largeBody.
	largeBody      = 4 << 10
	maxLargeBodies = 128
	// maxPages is for each lane, and for all ordinary tenants together. Others wait up to pageWait.
	maxPages = 4
	pageWait = 5 * time.Second
)

func tooMany(what string) *shop.Problem {
	return shop.Overloaded.Problem("the service has too many " + what + " at once")
}

func (s *Server[L]) limitRequests(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.requests.TryAcquire(1) {
			requestOf(r).Tally.Unserved()
			refuse(w, r, tooMany("requests"))
			return
		}
		defer s.requests.Release(1)
		next.ServeHTTP(w, r)
	})
}

// readBody reads the whole body of a POST into the request's state.
func (s *Server[L]) readBody(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := requestOf(r)
		if !req.post {
			next.ServeHTTP(w, r)
			return
		}
		limit := int64(shop.MaxBody)
		if req.guest != nil && req.guest.Room != nil {
			limit = int64(req.guest.Room.BodyBytes)
		}
		body := http.MaxBytesReader(w, r.Body, limit)
		var content []byte
		var err error
		if r.ContentLength > limit {
			err = &http.MaxBytesError{Limit: limit}
		} else if content, err = io.ReadAll(io.LimitReader(body, largeBody+1)); err == nil && len(content) > largeBody {
			if !s.largeBodies.TryAcquire(1) {
				refuse(w, r, tooMany("large bodies"))
				return
			}
			defer s.largeBodies.Release(1)
			var rest []byte
			rest, err = io.ReadAll(body)
			content = append(content, rest...)
		}
		switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
		case tooLarge:
			refuse(w, r, shop.TooLarge.Problem(fmt.Sprintf("the body may have at most %d bytes", limit)))
		case err != nil:
			refuse(w, r, shop.BadJSON.Problem("the body did not arrive whole and in time"))
		default:
			req.Body = content
			next.ServeHTTP(w, r)
		}
	})
}

// limitPages counts a page of orders until it has been sent, since a slow reader keeps it in memory.
func limitPages(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if req := requestOf(r); r.Pattern == shop.ListOrders && !req.Claims.Auditor {
			ctx, cancel := context.WithTimeout(r.Context(), pageWait)
			defer cancel()
			switch err := req.round.pages.Acquire(ctx, 1); {
			case err == nil:
				defer req.round.pages.Release(1)
			case req.callerLeft():
				req.endAbortedSpan(0)
				panic(http.ErrAbortHandler)
			default:
				refuse(w, r, tooMany("pages of orders being read"))
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}
