package view

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/report"
)

const (
	// listedRuns is how many references, or runs of them, are named before the rest is counted.
	listedRuns     = 40
	listedEvidence = 4
	keyWidth       = 40
)

// Diagnosis is something that went wrong for a guest, in the same way for some references.
type Diagnosis struct {
	What, Why  string
	References []int
	// Fails is false for a warning, and for what the guest is not blamed for.
	Fails bool
	// Evidence describes the attempts of the first reference that show it.
	Evidence []string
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

// Diagnose lists a guest's findings, and then its wrong references by cause.
func Diagnose(l report.Lane) (all []Diagnosis) {
	for _, f := range l.Findings {
		d := Diagnosis{What: string(f.Rule), Why: f.Detail + " " + f.Advice + " Lesson: " + f.Lesson + ".", References: f.References, Fails: f.Verdict == judge.Fail}
		for _, attempt := range f.Evidence {
			d.Evidence = append(d.Evidence, fmt.Sprintf("reference %d, %s", f.References[0], describeAttempt(attempt)))
		}
		if n := len(d.Evidence); n > listedEvidence {
			d.Evidence = append(d.Evidence[:listedEvidence-2], "…", d.Evidence[n-1])
		}
		all = append(all, d)
	}
	placeOf := map[[2]string]int{}
	for _, r := range l.WrongReferences {
		what := "Never placed"
		if len(r.Orders) > 1 {
			what = "Duplicated"
		}
		if r.Excused {
			what += ", not counted against the client"
		}
		group := [2]string{what, r.Cause}
		if _, known := placeOf[group]; !known {
			placeOf[group], all = len(all), append(all, Diagnosis{What: what, Why: r.Cause, Fails: !r.Excused})
		}
		all[placeOf[group]].References = append(all[placeOf[group]].References, r.Reference)
	}
	return all
}

// DescribeTested says which rules a guest had a chance to break, and which it had not.
func DescribeTested(l report.Lane, passed bool) string {
	topics := map[judge.Rule]string{
		judge.UnsafeResend: "keys", judge.ChangedRetry: "unchanged bodies", judge.EarlyRetry: "Retry-After", judge.Hammering: "too many retries",
		judge.LeftInDoubt: "unknown outcomes", judge.FutileRetry: "final refusals", judge.NoBackoff: "backoff", judge.NoJitter: "jitter", judge.NoTimeout: "timeouts",
	}
	list := func(rules []judge.Rule) string {
		var names []string
		for _, rule := range rules {
			names = append(names, topics[rule])
		}
		return cmp.Or(strings.Join(names, ", "), "none of the rules")
	}
	said := "Tested: " + list(l.Tested) + ". Not tested: " + list(l.Untested) + "."
	if passed && !slices.Contains(l.Tested, judge.UnsafeResend) {
		said += " Nothing in this scenario tested its keys."
	}
	return said
}

func describeAttempt(a report.GuestAttempt) string {
	key := "no key"
	if a.Key != "" {
		key = "key " + truncate(sanitize(a.Key), keyWidth)
	}
	return fmt.Sprintf("attempt %d at %.3f s, %s: %s", a.Number, a.BeganMs/1000, key, DescribeAnswer(a))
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
	case a.RetryAfterMs > 0:
		return fmt.Sprintf("%d %s, Retry-After: %d", a.Status, a.Code, a.RetryAfterMs/1000)
	case a.Code == "":
		return fmt.Sprintf("%d %s", a.Status, http.StatusText(a.Status))
	default:
		return fmt.Sprintf("%d %s: %s", a.Status, a.Code, a.Detail)
	}
}
