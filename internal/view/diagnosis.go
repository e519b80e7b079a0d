package view

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
)

// listedRuns is how many references, or runs of them, are named before the rest is counted.
const listedRuns = 40

// Diagnosis is a guest's references that went wrong in the same way.
type Diagnosis struct {
	What, Why  string
	References []int
}

// List writes the references as "1, 4-6, 9", and counts those that are too many to read.
func (d Diagnosis) List() string {
	references := d.References
	var runs []string
	for from := 0; from < len(references); {
		if len(runs) == listedRuns {
			return strings.Join(runs, ", ") + " and " + Number(len(references)-from) + " more"
		}
		to := from
		for to+1 < len(references) && references[to+1] == references[to]+1 {
			to++
		}
		run := strconv.Itoa(references[from])
		if to > from {
			run += "-" + strconv.Itoa(references[to])
		}
		runs, from = append(runs, run), to+1
	}
	return strings.Join(runs, ", ")
}

// Diagnose groups references by what their attempts show.
func Diagnose(wrong []report.Reference) (groups []Diagnosis) {
	for _, reference := range wrong {
		what, why := "Never placed", whyMissing(reference)
		if len(reference.Orders) > 1 {
			what, why = "Duplicated", whyDuplicated(reference)
		}
		i := slices.IndexFunc(groups, func(d Diagnosis) bool { return d.Why == why })
		if i < 0 {
			i, groups = len(groups), append(groups, Diagnosis{What: what, Why: why})
		}
		groups[i].References = append(groups[i].References, reference.Reference)
	}
	return groups
}

func whyDuplicated(r report.Reference) string {
	keys := map[string]bool{}
	for _, attempt := range r.FirstAttempts {
		keys[attempt.Key] = true
	}
	switch {
	case r.Attempts < 2:
		return "One attempt made several orders, so the repeat came from behind the gateway, not from the client."
	case keys[""]:
		return "An attempt had no Idempotency-Key, so its repeat looked like a new order. Make one key for each reference, and send it with every attempt."
	case len(keys) > 1:
		return "A retry had a new Idempotency-Key, so it was taken for a new order. Make one key for each reference, and send it with every attempt."
	case r.Attempts > len(r.FirstAttempts):
		return fmt.Sprintf("The first %d attempts had one key; the later ones were not recorded.", len(r.FirstAttempts))
	default:
		return "Every attempt had the same key, so the store forgot it or does not honour keys. Look the order up with GET /orders?reference=N before sending it again."
	}
}

func whyMissing(r report.Reference) string {
	if r.Attempts == 0 {
		return "No attempt reached the gateway."
	}
	last := r.FirstAttempts[len(r.FirstAttempts)-1]
	switch {
	case last.Code == shop.KeyReused: // its detail names an order, which would make each reference a group
		return "The key had already placed another order. Each reference needs a key of its own."
	case last.Status/100 == 2:
		return "The answer was a success, but the ledger has no order with this reference."
	case last.Status/100 == 4 && last.Code != "" && last.Code != shop.Overloaded && last.Code != shop.InProgress:
		return "The request was refused with " + DescribeAnswer(last) + "."
	default:
		return "The client stopped before an attempt had placed the order. Try again under the same key, after a pause, until the answer is 200 or 201."
	}
}

// DescribeOrders says what the ledger holds for a reference.
func DescribeOrders(r report.Reference) string {
	const named = 8
	switch n := len(r.Orders); {
	case n == 0:
		return "has no order"
	case n > named:
		return fmt.Sprintf("has %s orders: %s, …", Number(n), strings.Join(r.Orders[:named], ", "))
	default:
		return "has " + Count(n, "order", "orders") + ": " + strings.Join(r.Orders, ", ")
	}
}

// DescribeAnswer says what the gateway sent back to one of a guest's attempts.
func DescribeAnswer(a report.GuestAttempt) string {
	switch {
	case a.Status == 0:
		return "no whole answer"
	case a.Status == http.StatusCreated:
		return "201 created"
	case a.Status == http.StatusOK:
		return "200 replayed"
	case a.Code == "":
		return fmt.Sprintf("%d %s", a.Status, http.StatusText(a.Status))
	default:
		return fmt.Sprintf("%d %s: %s", a.Status, a.Code, a.Detail)
	}
}
