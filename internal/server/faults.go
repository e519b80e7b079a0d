package server

import (
	"context"
	"net/http"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/server/serve"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/attr"
)

// meetFaults serves a POST through the faults that are drawn for it: all the delays, then the
// first of the others.
func (v *visit) meetFaults(w http.ResponseWriter) {
	connection := serve.ConnectionOf(v.HTTP)
	var delay time.Duration
	var first *lane.Fault
	var firstPlace int
	for place, f := range v.Claims.Drawn(v.service, v.Path) {
		switch {
		case f.Kind == fault.Delay:
			delay += v.Claims.Delay(place, v.Path)
			v.fired(place)
		case f.Kind.Dial() != nil: // the caller's dialer plays it
		case f.Kind == fault.StaleConnection && connection.Idle() <= time.Duration(f.After):
		case first == nil:
			first, firstPlace = f, place
		}
	}
	if delay > 0 && v.wait(delay) != nil {
		v.abort(fault.Ending{})
		return
	}
	if first != nil && first.Kind == fault.Crash {
		v.CrashAt = first.Point
		v.Crash = func() { v.crash(func() { v.fired(firstPlace) }) }
	}
	if first == nil || first.Kind == fault.Crash {
		v.answer(w, v.run())
		return
	}
	v.fired(firstPlace)
	held, stop := context.WithCancel(v.HTTP.Context())
	defer stop()
	defer context.AfterFunc(v.sealed, stop)()
	ending := first.Kind.Action()(held, fault.Exchange{
		Writer:  w,
		Handle:  v.run,
		Awaited: v.awaited,
		Disconnect: func() {
			v.disconnected = true
			connection.Reset()
		},
		Status: first.Status, RetryAfter: time.Duration(first.RetryAfter), Handled: first.Handled, Every: time.Duration(first.Every),
	})
	if !ending.Whole {
		v.abort(ending)
		return
	}
	v.sent.Status = ending.Status
	if first.Kind == fault.Status {
		v.span.SetAttributes(attr.ProblemCode.String(string(shop.StatusProblem(ending.Status, "").Code)))
	}
}

func (v *visit) fired(place int) {
	kind := v.Claims.Faults[place].Kind
	v.Tally.Fired(place, kind)
	v.span.SetAttributes(attr.FaultKind.String(string(kind)))
}

func (v *visit) wait(delay time.Duration) error {
	err := v.Queued(v.work, attr.Delay, func() error { return fault.Wait(v.work, delay) })
	if err != nil {
		v.noteUnfinished()
	}
	return err
}
