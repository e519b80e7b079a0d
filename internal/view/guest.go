package view

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/retrylab/retrylab/internal/report"
)

const keyWidth = 40

// Guest prints the audit of a guest, with the attempts and the waterfall of each of shown.
func (t Terminal) Guest(r *report.Report, shown []Shown) error {
	s, l := &screen{color: t.Color}, r.Lanes[0]
	s.title(r)
	s.guestFigures(l)
	s.wrongReferences(l.WrongReferences)
	for _, one := range shown {
		if i := slices.IndexFunc(l.WrongReferences, func(r report.Reference) bool { return r.Reference == one.Intent }); i >= 0 {
			s.guestAttempts(l.WrongReferences[i])
		}
	}
	s.waterfalls(shown, func(one Shown) string { return "reference " + strconv.Itoa(one.Intent) })
	s.warnings(r.Warnings)
	s.guestVerdict(r)
	_, err := io.WriteString(t.Out, s.String())
	return err
}

func (s *screen) guestFigures(l report.Lane) {
	s.heading("Your client", "was to place the references 1 to "+Number(l.Intents)+", each exactly once")
	for _, f := range []struct {
		label string
		n     int
		harm  bool
	}{
		{"placed", l.Intents - l.Missing, false}, {"missing", l.Missing, true}, {"duplicates", l.Duplicates, true},
		{"attempts", l.Attempts, false}, {"replayed", l.Replayed, false}, {"orders in the ledger", l.Orders, false},
	} {
		t, figure := plain, Number(f.n)
		if f.harm && f.n > 0 {
			t, figure = bad, crossMark+" "+figure
		}
		s.line(fmt.Sprintf("%s%-20s %s", indent, f.label, s.paint(t, fmt.Sprintf("%9s", figure))))
	}
}

func (s *screen) wrongReferences(wrong []report.Reference) {
	if len(wrong) > 0 {
		s.heading("What went wrong", "")
	}
	for _, group := range Diagnose(wrong) {
		s.paragraph(indent+s.paint(bad, crossMark)+" ", strong, group.What+": "+group.List())
		s.paragraph(indent+indent, plain, group.Why)
	}
}

func (s *screen) guestAttempts(r report.Reference) {
	s.blank()
	s.paragraph(s.paint(strong, "Reference "+strconv.Itoa(r.Reference))+"  ", faint, DescribeOrders(r))
	keys, width := make([]string, len(r.FirstAttempts)), 0
	for i, attempt := range r.FirstAttempts {
		keys[i] = "no key"
		if attempt.Key != "" {
			keys[i] = "key " + snip(clean(attempt.Key), keyWidth)
		}
		width = max(width, min(len(keys[i]), len("key ")+keyWidth))
	}
	for i, attempt := range r.FirstAttempts {
		s.paragraph(fmt.Sprintf("%sattempt %-2d %s  ", indent, i+1, padRight(keys[i], width)), plain, DescribeAnswer(attempt))
	}
	if more := r.Attempts - len(r.FirstAttempts); more > 0 {
		s.paragraph(indent, faint, "… and "+Count(more, "more attempt", "more attempts"))
	}
}

func (s *screen) guestVerdict(r *report.Report) {
	l := r.Lanes[0]
	word, t, why := "FAILED", bad, "See the warnings above."
	switch {
	case r.Interrupted:
		word, t, why = "INTERRUPTED", caution, "The figures cover what the guest had placed by then."
	case r.Passed:
		word, t, why = "PASSED", good, "Every reference was placed exactly once."
	case l.Attempts == 0:
		why = "No order reached the gateway. POST each to $RETRYLAB_URL/orders, with the header Authorization: Bearer $RETRYLAB_TOKEN."
	case len(l.WrongReferences) > 0:
		why = fmt.Sprintf("%s of %s did not get exactly one order.", Number(len(l.WrongReferences)), Count(l.Intents, "reference", "references"))
	}
	s.blank()
	s.paragraph(s.paint(t, word)+"  ", plain, why)
}
