package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/retrylab/retrylab/internal/shop"
)

// These bound the memory that requests hold, whatever a lane's own capacity is.
const (
	maxRequests = 8192
	// A body of more than largeBody needs one of maxLargeBodies places.
	largeBody      = 4 << 10
	maxLargeBodies = 128
	// maxPages is for each lane, and for all ordinary tenants together. Others wait up to pageWait.
	maxPages = 4
	pageWait = 5 * time.Second
)

// room is what all of a service's requests share.
type room struct {
	requests    atomic.Int64
	largeBodies *semaphore.Weighted
}

func newRoom() *room { return &room{largeBodies: semaphore.NewWeighted(maxLargeBodies)} }

// enter counts a request in, unless there is no room for it.
func (r *room) enter() bool {
	if r.requests.Add(1) <= maxRequests {
		return true
	}
	r.requests.Add(-1)
	return false
}

func tooMany(what string) *shop.Problem {
	return shop.Overloaded.Problem("the service has too many " + what + " at once")
}

// takeRoom finds a place for the request and for its body or its page, and reads the body.
func (v *visit) takeRoom(w http.ResponseWriter) *shop.Problem {
	if v.entered = v.room.enter(); !v.entered {
		v.Tally.Unserved()
		return tooMany("requests")
	}
	switch {
	case v.post:
		return v.readBody(w)
	case v.HTTP.Pattern == shop.ListOrders && !v.Claims.Auditor:
		return v.awaitPage()
	default:
		return nil
	}
}

func (v *visit) leave() {
	if v.entered {
		v.room.requests.Add(-1)
	}
	if v.held != nil {
		v.held.Release(1)
	}
}

// awaitPage holds the place until the page has been sent, since a slow reader keeps it in memory.
func (v *visit) awaitPage() *shop.Problem {
	ctx, cancel := context.WithTimeout(v.HTTP.Context(), pageWait)
	defer cancel()
	if v.pages.Acquire(ctx, 1) != nil {
		return tooMany("pages of orders being read")
	}
	v.held = v.pages
	return nil
}

func (v *visit) readBody(w http.ResponseWriter) *shop.Problem {
	limit := int64(shop.MaxBody)
	if v.guest != nil && v.guest.Room != nil {
		limit = int64(v.guest.Room.BodyBytes)
	}
	tooLarge := func() *shop.Problem {
		return shop.TooLarge.Problem(fmt.Sprintf("the body may have at most %d bytes", limit))
	}
	if v.HTTP.ContentLength > limit {
		return tooLarge()
	}
	body := http.MaxBytesReader(w, v.HTTP.Body, limit)
	var err error
	if v.Body, err = io.ReadAll(io.LimitReader(body, largeBody+1)); err == nil && len(v.Body) > largeBody {
		if !v.room.largeBodies.TryAcquire(1) {
			return tooMany("large bodies")
		}
		v.held = v.room.largeBodies
		var rest []byte
		rest, err = io.ReadAll(body)
		v.Body = append(v.Body, rest...)
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge()
	}
	if err != nil {
		return shop.BadJSON.Problem("the body did not arrive whole and in time")
	}
	return nil
}
