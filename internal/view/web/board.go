package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/view"
)

// Scene is what a board is drawn from. With a Plan alone, it shows the lanes and no results.
type Scene struct {
	Plan report.Plan
	// First and Latest are audited rounds, or both nil. Their lanes may differ from the scenario's.
	First, Latest *report.Report
	// Stale means that Latest was played before the scenario's last edit.
	Stale bool
	// Totals has each lane's findings since that edit, by name.
	Totals  map[string]report.Lane
	History report.History
	// Link, if set, gives the path of the traces behind a figure of Latest, or nothing.
	Link func(lane string, figure report.Name) string
	// Live means that the charts are still growing.
	Live bool
}

// Board is the lanes side by side.
type Board struct {
	Scene
	// Faults are those that every lane meets.
	Faults  []string
	Columns []Column
	// Seconds is the width of every chart.
	Seconds int
	Marks   []Mark
	// Sections are the terminal's scoreboard. Held counts the Rules that did.
	Sections []view.Section
	Rules    []report.Expectation
	Held     int
}

// Column is one lane.
type Column struct {
	Name     string
	Settings []Setting
	Charts   []Chart
	// Fired is the path that marks the seconds in which a fault acted.
	Fired string
	// Audit is nil if the latest round did not have this lane.
	Audit *Audit
}

// Setting is one in which a lane differs from others, or from what it Was before an edit.
type Setting struct{ Key, Value, Was string }

// Mark is something that the presenter did, at a percentage of the charts' width.
type Mark struct {
	At float64
	// Label is empty where it would run into the next.
	Label string
	// Late puts the label before the line.
	Late bool
}

// NewBoard draws a scene.
func NewBoard(scene Scene) Board {
	const leastLiveSeconds = 20
	b := Board{Scene: scene, Seconds: max(len(scene.History), 1)}
	if scene.Live {
		b.Seconds = max(b.Seconds, leastLiveSeconds)
	}
	lanes := scene.Plan.Lanes
	for _, f := range view.SharedFaults(lanes) {
		b.Faults = append(b.Faults, view.DescribeFault(f))
	}
	var began []report.Lane
	if scene.First != nil {
		began = scene.First.Lanes
	}
	differences := view.Differences(lanes)
	for i, l := range lanes {
		b.Columns = append(b.Columns, Column{Name: l.Name, Settings: withEdits(settingsOf(differences, i), began, l), Fired: firedPath(scene.History, l.Name)})
	}
	for _, kind := range chartKinds() {
		for i, chart := range kind.draw(scene) {
			b.Columns[i].Charts = append(b.Columns[i].Charts, chart)
		}
	}
	b.Marks = marksOf(scene.History, b.Seconds)
	if scene.Latest != nil {
		b.addAudits()
	}
	return b
}

func (b *Board) addAudits() {
	for i := range b.Columns {
		column := &b.Columns[i]
		if at := slices.IndexFunc(b.Latest.Lanes, func(l report.Lane) bool { return l.Name == column.Name }); at >= 0 {
			column.Audit = b.audit(&b.Latest.Lanes[at])
		}
	}
	b.Sections, b.Rules = view.Scoreboard(b.Latest), view.Rules(b.Latest)
	b.Held = len(b.Rules) - len(view.BrokenRules(b.Latest))
}

// settingsOf picks a lane's settings to show. Where many differ, it leaves out those that the lane
// shares with most others.
func settingsOf(differences []view.Difference, lane int) (settings []Setting) {
	const few = 2
	for _, d := range differences {
		value, alike := d.Values[lane], 0
		for _, other := range d.Values {
			alike += oneIf(other == value)
		}
		usual := 2*alike > len(d.Values) || (alike > 1 && value == "none")
		if value != "" && (len(differences) <= few || !usual) {
			settings = append(settings, Setting{Key: strings.TrimPrefix(d.Key, "client."), Value: value})
		}
	}
	return settings
}

// withEdits adds the settings in which a lane differs from how it began. They stay in sight even
// where the edit has made the lane like the others.
func withEdits(settings []Setting, began []report.Lane, now report.Lane) []Setting {
	at := slices.IndexFunc(began, func(l report.Lane) bool { return l.Name == now.Name })
	if at < 0 {
		return settings
	}
	before := began[at]
	before.Settings.Faults = now.Settings.Faults // the page lists the faults apart
	for _, d := range view.Differences([]report.Lane{before, now}) {
		edited := Setting{Key: strings.TrimPrefix(d.Key, "client."), Value: d.Values[1], Was: d.Values[0]}
		settings = append(slices.DeleteFunc(settings, func(s Setting) bool { return s.Key == edited.Key }), edited)
	}
	return settings
}

func firedPath(history report.History, lane string) string {
	var path strings.Builder
	for from := 0; from < len(history); from++ {
		length := slices.IndexFunc(history[from:], func(s report.Interval) bool { return s.Lanes[lane].Counts[report.FaultsFired] == 0 })
		if length < 0 {
			length = len(history) - from
		}
		if length > 0 {
			fmt.Fprintf(&path, "M%d 100h%d", from, length)
			from += length
		}
	}
	return path.String()
}

func marksOf(history report.History, seconds int) (marks []Mark) {
	const labelWidth = 18 // percent
	for i, second := range history {
		if second.Mark == "" {
			continue
		}
		at := float64(1000*i/seconds) / 10
		if last := len(marks) - 1; last >= 0 && at-marks[last].At < labelWidth*float64(1+oneIf(at > 100-labelWidth)) {
			marks[last].Label = ""
		}
		marks = append(marks, Mark{At: at, Label: second.Mark, Late: at > 100-labelWidth})
	}
	return marks
}

// Title is the scenario's, or else its name.
func (b Board) Title() string { return cmp.Or(b.Plan.Title, b.Plan.Name) }
