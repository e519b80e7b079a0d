package tally

import (
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/report"
)

// Every reference keeps its first report.KeptAttempts requests. It keeps up to maxRequests while
// the guest's references together have fewer than maxExtra beyond those.
const (
	maxRequests = 100
	maxExtra    = 50_000
)

// GuestRecord is what a guest sent for one reference.
type GuestRecord struct {
	// Count is that of all attempts, kept or not.
	Count    int            `json:"count"`
	Requests []GuestRequest `json:"requests"`
	// Cut means that later requests were not kept.
	Cut bool `json:"cut,omitzero"`
}

// GuestRequest is an attempt or a lookup.
type GuestRequest struct {
	report.GuestAttempt
	// Arrived is BeganMs on the wall clock.
	Arrived time.Time  `json:"arrived"`
	Body    judge.Body `json:"body"`
	Open    bool       `json:"open,omitzero"`
	HungUp  bool       `json:"hung_up,omitzero"`
	Lookup  bool       `json:"lookup,omitzero"`
	Found   bool       `json:"found,omitzero"`
}

// First returns the attempts that a report describes.
func (g GuestRecord) First() []report.GuestAttempt {
	first := []report.GuestAttempt{}
	for _, request := range g.Requests {
		if !request.Lookup && len(first) < report.KeptAttempts {
			first = append(first, request.GuestAttempt)
		}
	}
	return first
}

// guestIndex is what the recorder needs to add to a guest's records.
type guestIndex struct {
	start          time.Time
	extra          int
	referenceOfKey map[string]int
}

// GuestMs gives a time in milliseconds since the guest's first request.
func (r *Recorder) GuestMs(t time.Time) float64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.guest.start.IsZero() {
		r.guest.start = t
	}
	return float64(t.Sub(r.guest.start).Microseconds()) / 1000
}

// ReferenceOfKey returns the reference that a key was last recorded with, or 0.
func (r *Recorder) ReferenceOfKey(key string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.guest.referenceOfKey[key]
}

// GuestAttempt records the arrival of an attempt. It returns its number among those for its
// reference, and its index for GuestAnswered. Reference 0 stands for all that are not the guest's to place.
func (r *Recorder) GuestAttempt(reference int, attempt GuestRequest) (number, index int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tally.References == nil {
		r.tally.References, r.guest.referenceOfKey = map[int]GuestRecord{}, map[string]int{}
	}
	record := r.tally.References[reference]
	record.Count++
	attempt.Number, index = record.Count, len(record.Requests)
	if r.keep(reference, record, attempt) && attempt.Key != "" {
		r.guest.referenceOfKey[attempt.Key] = reference
	}
	return record.Count, index
}

// GuestAnswered replaces the record of an attempt with one that has its end.
func (r *Recorder) GuestAnswered(reference, index int, attempt GuestRequest) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if record := r.tally.References[reference]; index < len(record.Requests) {
		record.Requests = slices.Clone(record.Requests) // an earlier Tally may share them
		record.Requests[index] = attempt
		r.tally.References[reference] = record
	}
}

// GuestLookup records a lookup, unless it tells the guest nothing new.
func (r *Recorder) GuestLookup(reference int, lookup GuestRequest) {
	r.mu.Lock()
	defer r.mu.Unlock()
	record := r.tally.References[reference]
	if reference == 0 || len(record.Requests) == 0 || slices.ContainsFunc(record.Requests, func(q GuestRequest) bool { return q.Found }) {
		return
	}
	if lookup.Found || !record.Requests[len(record.Requests)-1].Lookup {
		r.keep(reference, record, lookup)
	}
}

// keep stores the record, with the request added if the limits allow.
func (r *Recorder) keep(reference int, record GuestRecord, request GuestRequest) bool {
	if n := len(record.Requests); n >= report.KeptAttempts && !record.Cut {
		record.Cut = n >= maxRequests || r.guest.extra >= maxExtra
		r.guest.extra++
	}
	if !record.Cut {
		record.Requests = append(record.Requests, request)
	}
	r.tally.References[reference] = record
	return !record.Cut
}

// TurnedAway records a guest's request that went beyond its allowance.
func (r *Recorder) TurnedAway() { r.increment(&r.tally.TurnedAway) }
