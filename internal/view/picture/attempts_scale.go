package picture

import (
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/report"
)

// attemptsScale is what the lanes share.
type attemptsScale struct {
	timeAxis
	// aligned means that each row's time counts from its customer's arrival, and not from the lane's start.
	aligned     bool
	every, rows int // a row is drawn for one customer in so many
	peak        int // the most attempts that begin in a bin
}

func scaleAttempts(r Round) attemptsScale {
	end, longest, lastDue, most := time.Millisecond, time.Millisecond, time.Duration(0), 1
	for _, record := range r.Records {
		most = max(most, len(timed(record)))
		for _, customer := range timed(record) {
			end, longest, lastDue = max(end, customer.Ended), max(longest, customer.Ended-customer.Due), max(lastDue, customer.Due)
		}
	}
	// Short purchases in a long round would be a thin diagonal, in which no length can be compared.
	aligned := longest < lastDue
	if aligned {
		end = longest
	}
	// The axis reaches a deadline that is near. A far one would squeeze all that happened.
	axis := end
	for _, lane := range r.Report.Lanes {
		if deadline := time.Duration(lane.Settings.Client.Deadline); deadline < end*3/2 {
			axis = max(axis, deadline)
		}
	}
	s := attemptsScale{aligned: aligned, timeAxis: timeAxis(axis + axis/50), every: (most + maxRows - 1) / maxRows, peak: 1}
	s.rows = (most + s.every - 1) / s.every
	for _, record := range r.Records {
		s.peak = max(s.peak, slices.Max(s.waves(timed(record))))
	}
	return s
}

// place is where a time of the round lies in a customer's row.
func (s attemptsScale) place(customer *report.Customer, at time.Duration) float64 {
	return s.x(at - s.origin(customer))
}

func (s attemptsScale) origin(customer *report.Customer) time.Duration {
	if s.aligned {
		return customer.Due
	}
	return 0
}

// waves counts the attempts that begin in each bin.
func (s attemptsScale) waves(customers []report.Customer) []int {
	bins := make([]int, waveBins)
	for _, customer := range customers {
		for _, attempt := range customer.Attempts {
			bins[min(max(int(attempt.Began*waveBins/time.Duration(s.timeAxis)), 0), waveBins-1)]++
		}
	}
	return bins
}

// hasWaves is false if the bars would only show how a few attempts fall into the bins.
func (s attemptsScale) hasWaves() bool { return !s.aligned && s.peak > 3 }

// rowsTop leaves a line for the deadline's name.
func (s attemptsScale) rowsTop() float64 {
	if s.hasWaves() {
		return wavesBottom + 6.5
	}
	return 7
}

func (s attemptsScale) rowHeight() float64 {
	return min((rowsBottom-s.rowsTop())/float64(s.rows), tallest)
}
