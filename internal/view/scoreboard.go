package view

import (
	"fmt"
	"slices"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/retry"
)

// Section is a group of the scoreboard's rows.
type Section struct {
	Title report.Section
	Rows  []Row
}

// Row is a figure or a setting, with a cell for each lane.
type Row struct {
	Label string
	Cells []Cell
}

// Cell is one lane's value, in words.
type Cell struct {
	// Name is that of the figure, and empty for a setting.
	Name       report.Name
	Text       string
	Zero, Harm bool
}

// CellOf writes a lane's figure. In a spoiled round, no harm is held against the lane.
func CellOf(f report.Figure, l *report.Lane, spoiled bool) Cell {
	value := f.Of(l)
	c := Cell{Name: f.Name, Text: Number(int(value)), Zero: value == 0, Harm: f.Harm && value > 0 && !spoiled}
	switch {
	case !f.Measured(l):
		c.Text = "-"
	case f.Unit == report.Milliseconds:
		c.Text = Milliseconds(value)
	case f.Unit == report.Ratio:
		c.Text = fmt.Sprintf("%.2f", value)
	case f.Unit == report.Share:
		c.Text = fmt.Sprintf("%.1f%%", 100*value)
	}
	return c
}

// Spoiled means that the machine, and not the lanes, may have caused a round's figures.
func Spoiled(r *report.Report) bool { return len(r.Spoiled) > 0 }

// Scoreboard has the settings in which a round's lanes differ, and the figures that say something about them.
func Scoreboard(r *report.Report) (sections []Section) {
	add := func(title report.Section, row Row) {
		if len(sections) == 0 || sections[len(sections)-1].Title != title {
			sections = append(sections, Section{Title: title})
		}
		last := &sections[len(sections)-1]
		last.Rows = append(last.Rows, row)
	}
	for _, d := range Differences(r.Lanes) {
		row := Row{Label: d.Key}
		for _, value := range d.Values {
			row.Cells = append(row.Cells, Cell{Text: value, Zero: value == ""})
		}
		add("Settings that differ", row)
	}
	for _, f := range report.Figures() {
		if f.Section == "" || !slices.ContainsFunc(r.Lanes, func(l report.Lane) bool { return f.Notable(&l) }) {
			continue
		}
		row := Row{Label: f.Label}
		for i := range r.Lanes {
			row.Cells = append(row.Cells, CellOf(f, &r.Lanes[i], Spoiled(r)))
		}
		add(f.Section, row)
	}
	return sections
}

// Rules lists a round's rules, each lane's after its name.
func Rules(r *report.Report) (rules []report.Expectation) {
	for _, l := range r.Lanes {
		for _, rule := range l.Expect {
			rule.Rule = l.Name + ": " + rule.Rule
			rules = append(rules, rule)
		}
	}
	return append(rules, r.Expect...)
}

// BrokenRules are those of Rules that did not hold.
func BrokenRules(r *report.Report) []report.Expectation {
	return slices.DeleteFunc(Rules(r), func(rule report.Expectation) bool { return rule.Passed })
}

// DescribeStop says in a few words why a client stopped trying.
func DescribeStop(stop retry.Stop) string {
	if f, known := report.Named(report.StopName(stop)); known {
		return f.Label
	}
	return string(stop)
}
