package tally

import (
	"testing"

	"github.com/retrylab/retrylab/internal/report"
)

func TestAGuestsRecordIsBoundedAndSaysWhereItWasCut(t *testing.T) {
	const references, attempts = 700, 120
	r := NewRecorder(nil, Tally{})
	for reference := 1; reference <= references; reference++ {
		for range attempts {
			r.GuestAttempt(reference, GuestRequest{})
		}
	}
	kept := 0
	for reference, record := range r.Tally().References {
		kept += len(record.Requests)
		if !record.Cut || record.Count != attempts || len(record.Requests) > maxRequests || len(record.First()) != report.KeptAttempts {
			t.Fatalf("reference %d: cut %v, %d of %d kept", reference, record.Cut, len(record.Requests), record.Count)
		}
	}
	if kept > references*report.KeptAttempts+maxExtra {
		t.Errorf("%d requests were kept", kept)
	}
}
