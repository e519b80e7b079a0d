package tally

import (
	"slices"

	"github.com/retrylab/retrylab/internal/report"
)

// Attempts are those that a guest made for one reference.
type Attempts struct {
	Count int                   `json:"count"`
	First []report.GuestAttempt `json:"first"`
}

// GuestAttempt records the arrival of a guest's attempt, and returns its number among those for
// its reference. Reference 0 stands for all that are not the guest's to place.
func (r *Recorder) GuestAttempt(reference int, attempt report.GuestAttempt) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tally.References == nil {
		r.tally.References = map[int]Attempts{}
	}
	attempts := r.tally.References[reference]
	if attempts.Count++; attempts.Count <= report.KeptAttempts {
		attempts.First = append(attempts.First, attempt)
	}
	r.tally.References[reference] = attempts
	return attempts.Count
}

// GuestAnswered replaces the record of a guest's attempt with one that has its answer.
func (r *Recorder) GuestAnswered(reference, number int, attempt report.GuestAttempt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if attempts := r.tally.References[reference]; number <= len(attempts.First) {
		attempts.First = slices.Clone(attempts.First) // an earlier Tally may share them
		attempts.First[number-1] = attempt
		r.tally.References[reference] = attempts
	}
}

// TurnedAway records a guest's request that went beyond its allowance.
func (r *Recorder) TurnedAway() { r.increment(&r.tally.TurnedAway) }
