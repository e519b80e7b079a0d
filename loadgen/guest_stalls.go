package loadgen

import (
	"net/http"
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/shop"
)

// A guest of a room is judged while it plays, for hours. So a stall of the machine cannot spoil
// its whole round, as it does under `run`: only one that it could have felt counts.

// backlogTime is how long after a stall the requests that waited for it may still be coming in.
const backlogTime = time.Second

// stallFelt describes a stall during which one of a guest's attempts timed out, or returns "".
func stallFelt(w *Watcher, t tallies) string {
	stalls := w.seen()
	for _, service := range []shop.Service{shop.Orders, shop.Payments} {
		stalls = append(stalls, slowWrites(service, t[service].Interference)...)
	}
	felt, found := worst(stalls, func(s namedStall) bool {
		if s.Length < guestStall {
			return false
		}
		for _, record := range t[shop.Gateway].References {
			if slices.ContainsFunc(record.Requests, func(r tally.GuestRequest) bool { return timedOutDuring(r, s) }) {
				return true
			}
		}
		return false
	})
	if !found {
		return ""
	}
	return felt.String()
}

func timedOutDuring(r tally.GuestRequest, s namedStall) bool {
	attempt := attemptOf(r)
	ended := r.Arrived.Add(attempt.Ended - attempt.Began)
	return (r.HungUp || r.Status == http.StatusGatewayTimeout) && r.Arrived.Before(s.End.Add(backlogTime)) && ended.After(s.End.Add(-s.Length))
}

// excuseStall withdraws all blame that a stall could have caused. No stall changes a key or a body.
func (s *Standing) excuseStall(stall string) {
	s.Stall, s.Lane.Expect = stall, nil
	s.Lane.Findings = slices.DeleteFunc(s.Lane.Findings, func(f report.GuestFinding) bool {
		return f.Rule != judge.UnsafeResend && f.Rule != judge.ChangedRetry
	})
	for _, references := range [][]report.Reference{s.References, s.Lane.WrongReferences} {
		for i, r := range references {
			if len(r.Orders) == 0 && r.Attempts > 0 && !r.Excused {
				references[i].Cause, references[i].Excused = "The machine stalled during this run.", true
			}
		}
	}
}
