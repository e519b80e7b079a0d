package scenario

import (
	"fmt"
	"reflect"

	"github.com/retrylab/retrylab/internal/report"
)

// maxFigures is how many large figures fit across a lane.
const maxFigures = 4

func readFigures(v value, into reflect.Value) error {
	items, err := v.list("[duplicates, orphans]")
	if err != nil {
		return err
	}
	if len(items) > maxFigures {
		return items[maxFigures].refuse(fmt.Sprintf("more than %d figures", maxFigures), "Keep those that show the point.")
	}
	into.Set(reflect.ValueOf(make([]report.Name, len(items))))
	for i, item := range items {
		if err := oneOf(report.Names()...)(item, into.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

// Plan is the scenario as plain data for a page.
func (s *Scenario) Plan() report.Plan {
	p := report.Plan{Name: s.Name, Title: s.Title, Story: s.Story, Figures: s.Figures, Lesson: s.Lesson.Lesson}
	for _, l := range s.Lanes {
		p.Lanes = append(p.Lanes, report.Lane{Name: l.Name, Settings: l.Settings})
	}
	return p
}
