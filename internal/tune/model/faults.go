package model

import (
	"math/bits"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/shop"
)

// meetFaults chooses those that act on a request which reaches a service now. It returns their
// delay, and the index of the one that acts on the request or its answer, or -1.
func (r *round) meetFaults(q *request, at shop.Service) (delay time.Duration, index int) {
	drawn := q.drawn.faults | r.certain
	if drawn == 0 {
		return 0, -1
	}
	plan := &r.plan
	*plan = fault.Plan{Delays: plan.Delays[:0], Work: plan.Work[:0]}
	n := q.attempt.Number
	if r.Sticky {
		n = 1
	}
	for ; drawn != 0; drawn &= drawn - 1 {
		index := bits.TrailingZeros32(uint32(drawn))
		if f := &r.faults[index]; f.At == at && f.ActiveAt(r.now) {
			plan.Add(r.draws.seed.Acting(f, index, pathAt(at, q.intent.number, n)), 0)
		}
	}
	for _, f := range plan.Work {
		q.drawn.work = f.Action.(fault.InWork).Stretch(q.drawn.work)
	}
	if plan.First.Action == nil {
		return plan.Delay(), -1
	}
	return plan.Delay(), plan.First.Index
}

// handled reports whether the fault at that index lets the request through to the service.
func (r *round) handled(index int) bool {
	if index < 0 {
		return true
	}
	if status, ok := r.faults[index].Action.(fault.StatusAction); ok {
		return status.Handled
	}
	return r.faults[index].Kind != fault.DropRequest
}

// through is what the fault at that index makes of a service's answer. It is nil if none comes.
func (r *round) through(index int, given answer) answer {
	if index < 0 {
		return given
	}
	switch r.faults[index].Kind {
	case fault.Reset, fault.CutBody:
		return r.answers.broken
	case fault.Status:
		return r.answers.ofFault[index]
	default:
		return nil
	}
}
