package loadgen

import (
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/client"
	"github.com/retrylab/retrylab/internal/report"
)

// Records returns what the pictures are drawn from, for each of the report's lanes.
func (r *Result) Records() []report.Record {
	records := make([]report.Record, len(r.Intents))
	for lane, intents := range r.Intents {
		records[lane] = report.Record{Customers: make([]report.Customer, len(intents)), Workload: r.workloads[lane]}
		for i := range intents {
			records[lane].Customers[i] = intents[i].record()
		}
	}
	return records
}

func (i *Intent) record() report.Customer {
	return report.Customer{
		Number: i.Number, Trace: i.TraceID(), Due: i.due, Ended: i.due + i.Latency, Attempts: i.timed,
		Belief: i.Belief, Orders: i.Orders, Charges: i.Charges, Unpaid: i.Unpaid,
		Lost: slices.Contains(i.Findings(), report.Lost), WrongOrder: i.OrderOf != 0, Undecided: i.Undecided(),
	}
}

func (i *Intent) keepTimes(attempt client.Attempt, start time.Time) {
	if i.Number > report.TimedIntents {
		return
	}
	timed := report.TimedAttempt{Began: attempt.Began.Sub(start), Phases: attempt.Phases}
	if timeout := attempt.Timeout(); timeout != nil {
		timed.TimedOut = timeout.Phase
	}
	i.timed = append(i.timed, timed)
}
