package view

import (
	"testing"

	"github.com/retrylab/retrylab/internal/report"
)

func TestSummarySaysHowTheCustomersFared(t *testing.T) {
	type m = report.Matrix
	type held = report.ByOrders
	for want, l := range map[string]report.Lane{
		"1 customer has exactly one order and knows it. 99 customers have no order and know it.": {
			Matrix: m{Confirmed: held{One: 1}, Failed: held{None: 99}},
		},
		"1,200 orders are duplicates. 31 customers have an order but no confirmation (orphans).": {
			Duplicates: 1200, Matrix: m{Confirmed: held{One: 5}, Unknown: held{One: 30, Several: 1}},
		},
		"16 customers got a confirmation for an order that is not theirs (lost).":       {Lost: 16, Matrix: m{Confirmed: held{None: 15, One: 25}}},
		"15 orders have no charge. 34 orders were charged, but are not marked as paid.": {Pending: 49, Unpaid: 15},
		"9 orders were charged, but are not marked as paid.":                            {Pending: 9},
		"6 customers have no order. 80 customers might still have got an order. 200 requests were cut off by the end of the round.": {
			Unfinished: 200, Undecided: 80, Missing: 6, Matrix: m{Unknown: held{None: 86}},
		},
	} {
		if got := Summary(l); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
