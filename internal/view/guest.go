package view

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/tracing/traces"
)

// Guest prints the audit of a guest, with the attempts and the waterfall of each of shown.
func (t Terminal) Guest(r *report.Report, shown []traces.Shown) error {
	s, l := &screen{color: t.Color}, r.Lanes[0]
	s.title(r)
	s.guestFigures(l, Spoiled(r))
	if Spoiled(r) {
		shown = nil
	} else {
		s.diagnoses(l)
		s.rules(r)
	}
	for _, one := range shown {
		if i := slices.IndexFunc(l.WrongReferences, func(r report.Reference) bool { return r.Reference == one.Intent }); i >= 0 {
			s.guestAttempts(l.WrongReferences[i])
		}
	}
	s.waterfalls(shown, func(one traces.Shown) string { return "reference " + strconv.Itoa(one.Intent) })
	s.warnings(r.Warnings)
	s.guestVerdict(r)
	_, err := io.WriteString(t.Out, s.String())
	return err
}

func (s *screen) guestFigures(l report.Lane, spoiled bool) {
	s.heading("Your client", "was to place the references 1 to "+Number(l.Intents)+", each exactly once")
	row := func(label string, n int, blamed bool, aside string) {
		t, figure := plain, Number(n)
		if blamed && !spoiled {
			t, figure = bad, crossMark+" "+figure
		}
		s.line(fmt.Sprintf("%s%-20s %s  %s", indent, label, s.paint(t, fmt.Sprintf("%9s", figure)), s.paint(faint, aside)))
	}
	blamed := func(missing bool) bool {
		return slices.ContainsFunc(l.WrongReferences, func(r report.Reference) bool { return !r.Excused && (len(r.Orders) == 0) == missing })
	}
	row("placed", l.Placed(), false, "")
	row("missing", l.Missing, blamed(true), "")
	if l.Undecided > 0 {
		row("undecided", l.Undecided, false, "still at work when the round ended")
	}
	row("duplicates", l.Duplicates, blamed(false), "")
	row("attempts", l.Attempts, false, "")
	row("replayed", l.Replayed, false, "")
	row("orders in the ledger", l.Orders, false, "")
	aside := "the scenario's doing: the order service charged again"
	if l.Duplicates >= l.DoubleCharges {
		aside = "each order is charged, a duplicate too"
	} else if l.Duplicates > 0 {
		aside = "at least " + Number(l.DoubleCharges-l.Duplicates) + " of them the scenario's doing"
	}
	if l.DoubleCharges > 0 {
		row("double charges", l.DoubleCharges, false, aside)
	}
}

func (s *screen) diagnoses(l report.Lane) {
	for i, d := range Diagnose(l) {
		if i == 0 {
			s.heading("What went wrong", "and for which references")
		}
		mark := s.paint(caution, "!")
		if d.Fails {
			mark = s.paint(bad, crossMark)
		}
		s.paragraph(indent+mark+" ", strong, d.What+": "+d.List())
		s.paragraph(indent+indent, plain, d.Why)
		for _, line := range d.Evidence {
			s.paragraph(indent+indent+indent, faint, line)
		}
	}
}

func (s *screen) guestAttempts(r report.Reference) {
	s.blank()
	s.paragraph(s.paint(strong, "Reference "+strconv.Itoa(r.Reference))+"  ", faint, DescribeOrders(r))
	for _, attempt := range r.FirstAttempts {
		s.paragraph(indent, plain, describeAttempt(attempt))
	}
	if more := r.Attempts - len(r.FirstAttempts); more > 0 {
		s.paragraph(indent, faint, "… and "+Count(more, "more attempt", "more attempts"))
	}
}

func (s *screen) guestVerdict(r *report.Report) {
	l := r.Lanes[0]
	tested := " " + DescribeTested(l, r.Passed)
	word, t, why := "FAILED", bad, whyGuestFailed(l)+tested
	switch {
	case r.Interrupted:
		word, t, why = "INTERRUPTED", caution, "The figures cover what the guest had placed by then."
	case Spoiled(r):
		word, t, why = "SPOILED", caution, "The client was not judged. The cause is at the top."
	case r.Passed && len(l.WrongReferences)+l.Undecided > 0:
		word, t, why = "PASSED", good, notExactlyOnce(len(l.WrongReferences)+l.Undecided, l)+" That is not counted against the client."+tested
	case r.Passed:
		word, t, why = "PASSED", good, "Every reference was placed exactly once."+tested
	case l.Attempts == 0:
		why = "No order reached the gateway. POST each to $RETRYLAB_URL/orders, with the header Authorization: Bearer $RETRYLAB_TOKEN."
	}
	s.blank()
	s.paragraph(s.paint(t, word)+"  ", plain, why)
}

func whyGuestFailed(l report.Lane) string {
	var reasons, broken []string
	for _, f := range l.Findings {
		if f.Verdict == judge.Fail {
			broken = append(broken, string(f.Rule))
		}
	}
	if len(broken) > 0 {
		reasons = append(reasons, "The client failed on "+strings.Join(slices.Compact(broken), ", ")+".")
	}
	if l.Blamed() > 0 {
		reasons = append(reasons, notExactlyOnce(len(l.WrongReferences), l))
	}
	if slices.ContainsFunc(l.Expect, func(e report.Expectation) bool { return !e.Passed }) {
		reasons = append(reasons, "A rule of guest.expect did not hold.")
	}
	return cmp.Or(strings.Join(reasons, " "), "See the warnings above.")
}

func notExactlyOnce(count int, l report.Lane) string {
	return fmt.Sprintf("%s of %s did not get exactly one order.", Number(count), Count(l.Intents, "reference", "references"))
}
