package web

import (
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/phase"
)

// Figure is a number with its words.
type Figure struct {
	view.Cell
	Unit, Label string
	// Link leads to its traces, if it is not empty.
	Link string
}

// Audit is one lane's part of an audited round.
type Audit struct {
	Headlines []Figure
	Matrix    []MatrixRow
	// Undecided means that more orders might have come, had the round gone on.
	Undecided bool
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

// headlines names the large figures. Where the scenario names none, they are the harms and then the
// basics. The first round counts too, so that a harm that an edit has cured stays in sight as a zero.
func (s Scene) headlines() (names []report.Name) {
	if len(s.Plan.Figures) > 0 {
		return s.Plan.Figures
	}
	lanes := slices.Concat(s.First.Lanes, s.Latest.Lanes)
	for _, f := range report.Figures() {
		if f.Harm && f.Section != "" && slices.ContainsFunc(lanes, func(l report.Lane) bool { return f.Of(&l) > 0 }) {
			names = append(names, f.Name)
		}
	}
	return append(names, "belief.confirmed", "attempts", "latency_ms.p50")[:3]
}

func (s Scene) audit(l *report.Lane) *Audit {
	total := s.Totals[l.Name]
	a := &Audit{Undecided: l.Undecided > 0, TotalIntents: total.Intents}
	for _, name := range s.headlines() {
		a.Headlines = append(a.Headlines, s.figure(name, l))
	}
	for _, belief := range report.AllBeliefs() {
		row := MatrixRow{Belief: belief}
		for orders := range 3 {
			cell := s.figure(report.CellName(belief, orders), l)
			if cell.Label = "customers"; cell.Text == "1" {
				cell.Label = "customer"
			}
			row.Cells = append(row.Cells, cell)
		}
		a.Matrix = append(a.Matrix, row)
	}
	for _, caller := range report.Callers() {
		for _, p := range phase.Phases() {
			if f := s.figure(report.TimeoutName(caller, p), l); !f.Zero {
				a.Timeouts = append(a.Timeouts, f)
			}
		}
	}
	findings := []report.Name{"duplicates", "orphans", "lost"}
	if l.Settings.Orders.Payment != nil {
		findings = append(findings, "double_charges")
	}
	if total.WrongOrders > 0 {
		findings = append(findings, "wrong_orders")
	}
	for _, name := range findings {
		sum := s.figure(name, &total)
		sum.Link = "" // traces are kept by round
		a.Totals = append(a.Totals, sum)
	}
	return a
}

func (s Scene) figure(name report.Name, l *report.Lane) Figure {
	row, _ := report.Named(name) // a scenario's names were checked as it was read
	f := Figure{Cell: view.CellOf(row, l, s.Spoiled()), Label: row.Label}
	f.Text, f.Unit, _ = strings.Cut(f.Text, " ")
	f.Link = s.LinkTo(l.Name, f.Cell)
	if f.Text == "1" && f.Unit == "" {
		f.Label = singular(f.Label)
	}
	return f
}

// singular changes the first plural of a label, so that 1 reads "call to orders" or "crash".
func singular(label string) string {
	words := strings.Split(label, " ")
	for i, word := range words {
		if strings.HasSuffix(word, "s") && !strings.HasSuffix(word, "'s") && !strings.HasSuffix(word, "ss") {
			words[i] = strings.TrimSuffix(strings.Replace(word, "shes", "sh", 1), "s")
			break
		}
	}
	return strings.Join(words, " ")
}

// LinkTo is the path of the traces behind a lane's figure, or empty if there are none to show.
func (s Scene) LinkTo(lane string, c view.Cell) string {
	if s.Link == nil || c.Zero || c.Name == "" {
		return ""
	}
	return s.Link(lane, c.Name)
}

// Spoiled reports whether the latest round was.
func (s Scene) Spoiled() bool { return s.Latest != nil && view.Spoiled(s.Latest) }

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
