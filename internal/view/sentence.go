package view

import (
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/report"
)

// Sentence says what a lane's figures mean: first how its customers fared, then why.
func Sentence(l report.Lane) string {
	if l.Intents == 0 {
		return "No customer tried to order."
	}
	causes := slices.DeleteFunc([]string{
		resends(l), replays(l), lookups(l), recovery(l), refusals(l), held(l), shed(l), amplification(l), wasted(l), unread(l),
	}, isEmpty)
	if len(causes) == 0 {
		causes = []string{timeouts(l)}
	}
	sentence := strings.Join(slices.DeleteFunc(slices.Concat([]string{aftermath(l)}, outcomes(l), causes, []string{wait(l)}), isEmpty), "; ")
	return strings.ToUpper(sentence[:1]) + sentence[1:] + "."
}

func isEmpty(s string) bool { return s == "" }

func outcomes(l report.Lane) []string {
	var clauses []string
	tell := func(n int, one, many string) {
		if n > 0 {
			clauses = append(clauses, Count(n, one, many))
		}
	}
	m := l.Matrix
	tell(l.Lost,
		"customer was told that the order was placed, yet has none",
		"customers were told that their order was placed, yet have none")
	tell(l.Duplicates,
		"order is a duplicate that its customer never wanted",
		"orders are duplicates that no customer wanted")
	tell(l.DoubleCharges,
		"charge took money from a customer who had already paid",
		"charges took money from someone who had already paid")
	tell(m.Failed.One+m.Failed.Several,
		"customer was told that it failed, yet has an order",
		"customers were told that it failed, yet have an order")
	heard := "told nothing"
	if a := l.Answers; a.Doubtful+a.KeyReused+a.InProgress+a.Busy+a.Rejected > 0 { // an error is not nothing
		heard = "left in doubt"
	}
	tell(m.Unknown.One+m.Unknown.Several,
		"customer was "+heard+", yet has an order",
		"customers were "+heard+", yet have an order")
	tell(l.Pending, "order is still waiting for its payment", "orders are still waiting for their payment")
	if right := m.Confirmed.One; len(clauses) == 0 && right > 0 {
		clauses = append(clauses, served(right, l.Intents))
	}
	tell(m.Unknown.None,
		"customer was left in doubt and has no order",
		"customers were left in doubt and have no order")
	tell(m.Failed.None,
		"customer has no order and knows it",
		"customers have no order and know it")
	if len(clauses) == 0 {
		return []string{Count(l.Intents, "customer", "customers") + " tried to order"}
	}
	return clauses
}

func served(right, intents int) string {
	switch {
	case intents == 1:
		return "the customer has exactly one order and knows it"
	case right == 2 && intents == 2:
		return "both customers have exactly one order and know it"
	case right == intents:
		return "all " + Number(right) + " customers have exactly one order and know it"
	case right == 1:
		return "1 of " + Number(intents) + " customers has exactly one order and knows it"
	default:
		return Number(right) + " of " + Number(intents) + " customers have exactly one order and know it"
	}
}
