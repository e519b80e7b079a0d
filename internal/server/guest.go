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
	if service != shop.Gateway || claims == nil || claims.Auditor {
		return nil
	}
	return claims.Guest
}

// answerCopy keeps what a guest is sent, whether a handler or a fault writes it.
type answerCopy struct {
	http.ResponseWriter
	shop.Answer
	// lastWrite is taken before the write, so that no reaction to the answer can seem to precede it.
	lastWrite time.Time
}

func (a *answerCopy) Unwrap() http.ResponseWriter { return a.ResponseWriter }

func (a *answerCopy) WriteHeader(status int) {
	a.Status, a.RetryAfter, a.lastWrite = status, a.Header().Get("Retry-After"), time.Now()
	a.ResponseWriter.WriteHeader(status)
}

func (a *answerCopy) Write(p []byte) (int, error) {
	a.Body, a.lastWrite = append(a.Body, p...), time.Now()
	return a.ResponseWriter.Write(p)
}

// recordGuest records a guest's request for the judge. Call ended when it is over. A POST gets the
// path that the load generator would have named, so that it meets the same seeded faults.
func (v *visit) recordGuest(answer *answerCopy) (ended func()) {
	request := tally.GuestRequest{Lookup: !v.post}
	request.BeganMs = v.Tally.GuestMs(time.Now())
	if !v.post {
		return func() {
			if !v.aborted && answer.OK() {
				request.Status, request.EndedMs = answer.Status, v.Tally.GuestMs(answer.lastWrite)
				v.recordLookup(request, answer.Body)
			}
		}
	}
	reference := v.readAttempt(&request)
	request.Open = true
	number, place := v.Tally.GuestAttempt(reference, request)
	v.Path = shop.Path{Intent: reference}.Attempt(number)

	closed := make(chan time.Time, 1) // the work may go on long after it
	stop := context.AfterFunc(v.HTTP.Context(), func() { closed <- time.Now() })
	return func() {
		end, left := time.Now(), !stop()
		switch {
		case !v.aborted:
			end, request.Status = answer.lastWrite, answer.Status
			request.RetryAfterMs = retry.ParseRetryAfter(answer.RetryAfter, end).Milliseconds()
			if !answer.OK() {
				problem := answer.Problem()
				request.Code, request.Detail = problem.Code, problem.Detail
			}
		case left:
			end, request.HungUp = <-closed, !v.disconnected
		}
		request.Number, request.Open, request.EndedMs = number, false, v.Tally.GuestMs(end)
		v.Tally.GuestAnswered(reference, place, request)
	}
}

// readAttempt fills in what a POST carries, and returns the reference that it is for.
func (v *visit) readAttempt(request *tally.GuestRequest) (reference int) {
	if key, problem := shop.ParseKey(v.HTTP.Header); problem == nil {
		request.Key = key
	}
	if span := v.span.SpanContext(); v.span.IsRecording() {
		request.TraceID, request.SpanID = span.TraceID().String(), span.SpanID().String()
	}
	if draft, problem := shop.DecodeDraft(v.Body, v.Claims.Tenant); problem == nil {
		request.Body = judge.ReadBody("", shop.JSON(0, draft).Body) // as the store compares it: with its defaults
		return v.reference(draft.Reference)
	}
	if v.refusal == nil { // or else the body was not read
		request.Body = judge.ReadBody("", v.Body)
	}
	// An invalid order is shown under the reference that it was meant for: its own, or its key's.
	var order struct{ Reference json.Number }
	_ = json.Unmarshal(bytes.TrimPrefix(v.Body, []byte("\ufeff")), &order) // what is wrong, orders will say
	if reference = v.reference(order.Reference.String()); reference == 0 {
		return v.Tally.ReferenceOfKey(request.Key)
	}
	return reference
}

// recordLookup takes any read that returns an order, or asks for a reference, as a lookup.
func (v *visit) recordLookup(request tally.GuestRequest, body []byte) {
	var read struct {
		Reference string
		Orders    []struct{ Reference string }
	}
	_ = json.Unmarshal(body, &read) // it is one order, a page of them, or the ledger
	found := request
	found.Found = true
	v.Tally.GuestLookup(v.reference(read.Reference), found)
	for _, order := range read.Orders {
		v.Tally.GuestLookup(v.reference(order.Reference), found)
	}
	v.Tally.GuestLookup(v.reference(v.HTTP.URL.Query().Get("reference")), request)
}

// reference is 0 unless the text is a number from 1 to the guest's count.
func (v *visit) reference(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > v.guest.Count {
		return 0
	}
	return n
}
