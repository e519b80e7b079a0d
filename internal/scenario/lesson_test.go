package scenario_test

import (
	"strings"
	"testing"

	"github.com/retrylab/retrylab/internal/scenario"
)

const withLesson = `load: {rate: 5, duration: 1s}
lanes: [{name: 1st, client: {attempts: 2}, expect: [lost == 0]}, {name: other}]
lesson:
  question: How many?
  answers: [One, Two]
  correct: 2
  lanes: {1st: {role: mistake}, other: {role: remedy}}
  task:
    lane: 1st
    text: Cure it.
    controls:
      - {label: Attempts, setting: client.attempts, options: {2: Two, 5: Five}, cure: 5}
    goals: {None twice: duplicates == 0}
`

func TestAFaultyLessonIsRefusedWithItsLine(t *testing.T) {
	for _, c := range []struct{ old, with, want string }{
		{"correct: 2", "correct: 3", ":6: lesson.correct: there is no answer 3"},
		{"  correct: 2\n", "", "lesson.correct: missing"},
		{"[One, Two]", "[One]", ":5: lesson.answers: a question takes 2 to 4"},
		{"other: {role", "othr: {role", ":7: lesson.lanes.othr: unknown key. Did you mean other?"},
		{"role: remedy", "role: cure", ":7: lesson.lanes.other.role"},
		{"lane: 1st", "lane: 2nd", ":9: lesson.task.lane"},
		{"client.attempts", "client.atempts", ":12: client.atempts: unknown key. Did you mean attempts?"},
		{"client.attempts", "'faults[0].at'", ":12: lesson.task.controls[0].setting"},
		{"5: Five", "500: Many", `:12: client.attempts: "500" is not a whole number`},
		{"cure: 5", "cure: 6", ":12: lesson.task.controls[0].cure"},
		{"duplicates == 0", "duplicate == 0", ":13: lesson.task.goals.None twice"},
		{"    goals: {None twice: duplicates == 0}\n", "", "a task takes a map of 1 to 4 goals"},
		{"How many?", `"a\e[2Jb"`, ":4: lesson.question: the text holds a control character"},
	} {
		_, err := scenario.Parse("test", []byte(strings.Replace(withLesson, c.old, c.with, 1)), scenario.Options{})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q: got %v, want %q", c.with, err, c.want)
		}
	}
}

func TestATasksRoundHasOneLaneWithTheGoalsAsItsRules(t *testing.T) {
	s := mustParse(t, withLesson)
	source, err := s.TaskSource(s.Lesson.Task.Cure())
	if err != nil {
		t.Fatal(err)
	}
	lanes := mustParse(t, string(source)).Lanes
	if l := lanes[0]; len(lanes) != 1 || l.Name != scenario.TaskLane || l.Settings.Client.Attempts != 5 || len(l.Expect) != 1 || l.Expect[0].Text != "duplicates == 0" {
		t.Errorf("got\n%s", source)
	}
	for _, choices := range [][]int{nil, {2}, {-1}, {0, 0}} {
		if _, err := s.TaskSource(choices); err == nil {
			t.Errorf("the choices %v were taken", choices)
		}
	}
}

func TestRemovingALaneTakesItOutOfTheLesson(t *testing.T) {
	for lane, keepsTask := range []bool{false, true} {
		source, err := scenario.Edit([]byte(withLesson), scenario.RemoveLane(lane))
		if err != nil {
			t.Fatal(err)
		}
		if l := mustParse(t, string(source)).Lesson; len(l.Lanes) != 1 || (l.Task != nil) != keepsTask {
			t.Errorf("without lane %d:\n%s", lane, source)
		}
	}
}
