package web

import (
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/view"
)

// Figure is a number with its words.
type Figure struct {
	Value, Unit, Label string
	// Link leads to its traces, if it is not empty.
	Link       string
	Zero, Harm bool
}

// Audit is one lane's part of an audited round.
type Audit struct {
	Headlines []Figure
	Sentence  string
	Matrix    []MatrixRow
	Timeouts  []Figure
	// Totals are the findings among TotalIntents, those since the last edit.
	Totals       []Figure
	TotalIntents int
}

// MatrixRow has the intents of one belief with no order, one, and several.
type MatrixRow struct {
	Belief report.Belief
	Cells  []Figure
}

func newAudit(l *report.Lane, headlines []headline, total report.Lane, link linker) *Audit {
	a := &Audit{Sentence: view.Sentence(*l), TotalIntents: total.Intents}
	for _, h := range headlines {
		a.Headlines = append(a.Headlines, h.figure(l, link))
	}
	for _, belief := range report.AllBeliefs() {
		row := MatrixRow{Belief: belief}
		for orders := range 3 {
			s := cellSelection(belief, orders)
			verdict, harm := verdictOf(belief, orders)
			row.Cells = append(row.Cells, counted(s.Count(l), verdict, harm, link(s.Name)))
		}
		a.Matrix = append(a.Matrix, row)
	}
	for _, kind := range timeoutKinds() {
		if n := kind.count(l); n > 0 {
			a.Timeouts = append(a.Timeouts, counted(n, kind.hop+": "+string(kind.phase), false, link(kind.name())))
		}
	}
	a.Totals = []Figure{
		counted(total.Duplicates, "duplicates", true, ""), counted(total.Orphans, "orphans", true, ""), counted(total.Lost, "lost", true, ""),
	}
	if l.Settings.Orders.Payment != nil {
		a.Totals = append(a.Totals, counted(total.DoubleCharges, "double charges", true, ""))
	}
	return a
}

func counted(n int, label string, harm bool, link string) Figure {
	return Figure{Value: view.Number(n), Label: label, Link: link, Zero: n == 0, Harm: harm && n > 0}
}

func verdictOf(belief report.Belief, orders int) (verdict string, harm bool) {
	switch {
	case belief == report.Confirmed:
		return [...]string{"lost", "right", "duplicate"}[orders], orders != 1
	case orders > 0:
		return [...]string{1: "orphan", 2: "orphan, duplicate"}[orders], true
	case belief == report.Failed:
		return "right", false
	default:
		return "in doubt", false
	}
}

// Table is the terminal's scoreboard, and the scenario's rules.
type Table struct {
	Sections []TableSection
	Rules    []report.Expectation
	Held     int
}

// TableSection is a group of rows.
type TableSection struct {
	Title string
	Rows  []TableRow
}

// TableRow has a cell for each lane of the round.
type TableRow struct {
	Label string
	Cells []Figure
}

func (b *Board) newTable() (t Table) {
	selections := map[string]string{}
	for _, kind := range timeoutKinds() {
		selections[kind.hop+": "+string(kind.phase)+" phase"] = kind.name()
	}
	for _, s := range view.Scoreboard(b.Latest.Lanes) {
		section := TableSection{Title: s.Title}
		for _, f := range s.Figures {
			row := TableRow{Label: f.Label}
			for i, text := range f.Cells {
				link := b.linker(b.Latest.Lanes[i].Name)(selections[f.Label])
				row.Cells = append(row.Cells, Figure{Value: text, Link: link, Zero: text == "0", Harm: f.Harm && text != "0"})
			}
			section.Rows = append(section.Rows, row)
		}
		t.Sections = append(t.Sections, section)
	}
	for _, l := range b.Latest.Lanes {
		for _, rule := range l.Expect {
			rule.Rule = l.Name + ": " + rule.Rule
			t.Rules = append(t.Rules, rule)
		}
	}
	t.Rules = append(t.Rules, b.Latest.Expect...)
	for _, rule := range t.Rules {
		t.Held += oneIf(rule.Passed)
	}
	return t
}
