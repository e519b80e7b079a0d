package server

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/retry"
)

// guestAt returns the guest who calls a service with these claims. Behind the gateway there is
// none: the caller there is the gateway, which names its attempts.
func guestAt(service shop.Service, claims *lane.Claims) *lane.Guest {
	if service != shop.Gateway || claims.Auditor {
		return nil
	}
	return claims.Guest
}

// recordGuest records a guest's requests for the judge.
func recordGuest(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := requestOf(r)
		if req.guest == nil {
			next.ServeHTTP(w, r)
			return
		}
		answer := &answerCopy{ResponseWriter: w}
		defer req.beginGuestRecord(answer)()
		answer.serve(next, r)
	})
}

// beginGuestRecord returns the function to call when the request is over. A POST gets the path that
// the load generator would have named, so that it meets the same seeded faults.
func (r *Request) beginGuestRecord(answer *answerCopy) (ended func()) {
	request := tally.GuestRequest{Lookup: !r.post, Arrived: time.Now()}
	request.BeganMs = r.Tally.GuestMs(request.Arrived)
	if !r.post {
		return func() {
			if answer.whole && answer.OK() {
				request.Status, request.EndedMs = answer.Status, r.Tally.GuestMs(answer.lastWrite)
				r.recordLookup(request, answer.Body)
			}
		}
	}
	reference := r.readAttempt(&request)
	request.Open = true
	number, index := r.Tally.GuestAttempt(reference, request)
	r.Path = shop.Path{Intent: reference}.Attempt(number)

	closed := make(chan time.Time, 1) // the work may go on long after it
	stop := context.AfterFunc(r.HTTP.Context(), func() { closed <- time.Now() })
	return func() {
		end, left := time.Now(), !stop()
		switch {
		case answer.whole:
			end, request.Status = answer.lastWrite, answer.Status
			request.RetryAfterMs = retry.ParseRetryAfter(answer.RetryAfter, end).Milliseconds()
			if !answer.OK() {
				problem := answer.Problem()
				request.Code, request.Detail = problem.Code, problem.Detail
			}
		case left:
			end, request.HungUp = <-closed, !r.reset
		}
		request.Number, request.Open, request.EndedMs = number, false, r.Tally.GuestMs(end)
		r.Tally.GuestAnswered(reference, index, request)
	}
}

// readAttempt fills in what a POST carries, and returns the reference that it is for.
func (r *Request) readAttempt(request *tally.GuestRequest) (reference int) {
	if key, problem := shop.ParseKey(r.HTTP.Header); problem == nil {
		request.Key = key
	}
	if span := r.span.SpanContext(); r.span.IsRecording() {
		request.TraceID, request.SpanID = span.TraceID().String(), span.SpanID().String()
	}
	if draft, problem := shop.DecodeDraft(r.Body, r.Claims.Tenant); problem == nil {
		request.Body = judge.ReadBody("", shop.JSON(0, draft).Body) // as the store compares it: with its defaults
		return r.reference(draft.Reference)
	}
	if r.Body != nil { // or else the body was not read
		request.Body = judge.ReadBody("", r.Body)
	}
	// An invalid order is shown under the reference that it was meant for: its own, or its key's.
	var order struct{ Reference json.Number }
	_ = json.Unmarshal(bytes.TrimPrefix(r.Body, []byte("\ufeff")), &order) // what is wrong, orders will say
	if reference = r.reference(order.Reference.String()); reference == 0 {
		return r.Tally.ReferenceOfKey(request.Key)
	}
	return reference
}

// recordLookup takes any read that returns an order, or asks for a reference, as a lookup.
func (r *Request) recordLookup(request tally.GuestRequest, body []byte) {
	var read struct {
		Reference string
		Orders    []struct{ Reference string }
	}
	_ = json.Unmarshal(body, &read) // it is one order, a page of them, or the ledger
	found := request
	found.Found = true
	r.Tally.GuestLookup(r.reference(read.Reference), found)
	for _, order := range read.Orders {
		r.Tally.GuestLookup(r.reference(order.Reference), found)
	}
	r.Tally.GuestLookup(r.reference(r.HTTP.URL.Query().Get("reference")), request)
}

// reference is 0 unless the text is a number from 1 to the guest's count.
func (r *Request) reference(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > r.guest.Count {
		return 0
	}
	return n
}
