package scenarios_test

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/scenarios"
)

func TestEveryLessonIsCompleteAndValid(t *testing.T) {
	for _, name := range scenarios.Names() {
		s, err := scenario.Open(name)
		if err != nil {
			t.Error(err)
			continue
		}
		rules := len(s.Expect)
		for _, l := range s.Lanes {
			rules += len(l.Expect)
		}
		if s.Name != name || s.Title == "" || s.Story == "" || len(s.Lanes) < 2 || rules == 0 {
			t.Errorf("%s needs its file's name, a title, a story, two lanes and a rule", name)
		}
	}
}

func TestEveryLessonHasAWholeScreenAndAPlaceOfItsOwn(t *testing.T) {
	var chapters []string
	lastPlace := 0
	for _, name := range scenarios.Names() {
		s, err := scenario.Open(name)
		if err != nil {
			t.Fatal(err)
		}
		l := s.Lesson
		if slices.Contains([]string{l.Chapter, l.Topic, l.Setup, l.Question, l.Takeaway, l.Code.Wrong, string(l.Picture)}, "") ||
			len(l.Answers) == 0 || len(l.Figures) == 0 || l.Task == nil || len(l.Task.Controls) < 2 {
			t.Errorf("%s lacks a part of its lesson: %+v", name, l)
		}
		// These are on the screen before the answer.
		before := strings.Join(append([]string{l.Topic, l.Setup, l.Question, fmt.Sprint(l.Labels)}, l.Answers...), " ")
		for _, lane := range s.Lanes {
			if note := l.Lanes[lane.Name]; note.Role == "" || note.Note == "" {
				t.Errorf("%s: lane %s needs a role and a note", name, lane.Name)
			}
			if strings.Contains(lane.Name, "-") && strings.Contains(before, lane.Name) {
				t.Errorf("%s names the lane %s before its answer", name, lane.Name)
			}
		}
		if l.Place <= lastPlace {
			t.Errorf("%s has the place %d, after %d", name, l.Place, lastPlace)
		}
		lastPlace, chapters = l.Place, append(chapters, l.Chapter)
	}
	if chapters = slices.Compact(chapters); len(slices.Compact(slices.Sorted(slices.Values(chapters)))) != len(chapters) {
		t.Errorf("a chapter is split: %q", chapters)
	}
}

func TestEveryTaskStartsAtItsLaneAndTakesEveryChoice(t *testing.T) {
	for _, name := range scenarios.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, err := scenario.Open(name)
			if err != nil {
				t.Fatal(err)
			}
			task := s.Lesson.Task
			all := [][]int{nil}
			for _, control := range task.Controls {
				var longer [][]int
				for _, choices := range all {
					for option := range control.Options {
						longer = append(longer, append(slices.Clone(choices), option))
					}
				}
				all = longer
			}
			given := s.Lanes[slices.IndexFunc(s.Lanes, func(l scenario.Lane) bool { return l.Name == task.Lane })]
			for i, choices := range all {
				source, err := s.TaskSource(choices)
				if err != nil {
					t.Fatal(choices, err)
				}
				tried, err := scenario.Parse(name, source, scenario.Options{Live: true})
				if err != nil {
					t.Fatal(choices, err)
				}
				if same := reflect.DeepEqual(tried.Lanes[0].Settings, given.Settings); same != (i == 0) {
					t.Errorf("the choices %v give the settings of %s: %t", choices, task.Lane, same)
				}
			}
		})
	}
}

func TestTheManualListsTheLessonsInTeachingOrder(t *testing.T) {
	page, err := os.ReadFile("../docs/lab.md")
	if err != nil {
		t.Fatal(err)
	}
	var listed []string
	for _, row := range regexp.MustCompile("(?m)^\\| `retrylab run (.+?)`").FindAllStringSubmatch(string(page), -1) {
		listed = append(listed, row[1])
	}
	if !slices.Equal(listed, scenarios.Names()) {
		t.Errorf("docs/lab.md lists %v, want %v", listed, scenarios.Names())
	}
}

func TestTeachingBeginsWithTheLostResponse(t *testing.T) {
	if names := scenarios.Names(); names[0] != "lost-response" || names[1] != "four-phases" {
		t.Errorf("got %v", names)
	}
}

func TestOnlyALessonsNameHasASource(t *testing.T) {
	for _, name := range []string{"", "nothing", "lost-response.yaml", "../scenarios/lost-response"} {
		if _, ok := scenarios.Source(name); ok {
			t.Errorf("%q has a source", name)
		}
	}
}
