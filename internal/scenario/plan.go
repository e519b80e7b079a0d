package scenario

import "github.com/retrylab/retrylab/internal/report"

// maxFigures is how many large figures fit across a lane.
const maxFigures = 4

func readFigures(v value) (names []report.Name) {
	for _, item := range atMost(v.list("[duplicates, orphans]"), maxFigures, "figures", "Keep those that show the point.") {
		names = append(names, oneOf(item, report.Names()...))
	}
	return names
}

// Plan is the scenario as plain data for a page.
func (s *Scenario) Plan() report.Plan {
	p := report.Plan{Name: s.Name, Title: s.Title, Story: s.Story, Figures: s.Figures, Lesson: s.Lesson.Lesson}
	for _, l := range s.Lanes {
		p.Lanes = append(p.Lanes, report.Lane{Name: l.Name, Settings: l.Settings})
	}
	return p
}
