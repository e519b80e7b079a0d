package view

import (
	"strings"

	"github.com/retrylab/retrylab/internal/report"
)

// Summary says in a few short sentences what happened to a lane's customers, the harm first. It leaves
// the causes to the figures and the traces.
func Summary(l report.Lane) string {
	var sentences []string
	say := func(n int, one, many string) {
		if n > 0 {
			sentences = append(sentences, Count(n, one, many)+".")
		}
	}
	m := l.Matrix
	say(l.Duplicates, "order is a duplicate", "orders are duplicates")
	say(m.Unknown.One+m.Unknown.Several,
		"customer has an order but no confirmation (an orphan)", "customers have an order but no confirmation (orphans)")
	say(m.Failed.One+m.Failed.Several,
		"customer was told that it failed, but has an order (an orphan)", "customers were told that it failed, but have an order (orphans)")
	say(l.WrongOrders, "customer was given someone else's order", "customers were given someone else's order")
	if l.Answers.Accepted > 0 {
		say(l.Lost, "customer was told that the order was accepted, but has none (lost)", "customers were told that the order was accepted, but have none (lost)")
	} else { // such a customer may have another order, so this is not the count of those with none
		say(l.Lost, "customer got a confirmation for an order that is not theirs (lost)", "customers got a confirmation for an order that is not theirs (lost)")
	}
	say(l.DoubleCharges, "charge was for a customer who had already paid", "charges were for a customer who had already paid")
	say(l.Unpaid, "order has no charge", "orders have no charge")
	say(l.ChargedButPending(), "order was charged, but is not marked as paid", "orders were charged, but are not marked as paid")
	if len(sentences) == 0 {
		say(m.Confirmed.One, "customer has exactly one order and knows it", "customers have exactly one order and know it")
	}
	if l.Undecided == 0 {
		say(m.Unknown.None, "customer has no order and cannot be sure of it", "customers have no order and cannot be sure of it")
		say(m.Failed.None, "customer has no order and knows it", "customers have no order and know it")
	} else {
		say(l.Missing, "customer has no order", "customers have no order")
		say(l.Undecided, "customer might still have got an order", "customers might still have got an order")
	}
	say(l.Unfinished, "request was cut off by the end of the round", "requests were cut off by the end of the round")
	return strings.Join(sentences, " ")
}
