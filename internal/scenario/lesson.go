package scenario

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/retrylab/retrylab/internal/report"
)

// These limits keep a lesson on one screen.
const (
	maxAnswers   = 4
	maxPhrase    = 80
	maxSentences = 320
	maxCodeLines = 10
)

// Lesson is a scenario's screen in the course.
type Lesson struct {
	report.Lesson
	Loop Loop `yaml:"loop"`
	// Task is nil if there is none.
	Task *Task
}

// Loop is what the live lab repeats, round after round. The zero value means LoopAll.
type Loop string

const (
	LoopAll  Loop = "all"
	LoopLoad Loop = "load" // the faults act in the first round only
	LoopNone Loop = "none"
)

// readLesson needs the lanes to have been read.
func (s *Scenario) readLesson(v value) error {
	l := &s.Lesson
	if isNull(v.node) {
		return nil
	}
	if err := cmp.Or(decode(v, l, "lanes", "task"), s.readLaneNotes(v.child("lanes"))); err != nil {
		return err
	}
	if len(l.Answers) > 0 {
		if err := cmp.Or(v.require("question", "How many orders are there?"), v.require("correct", "1")); err != nil {
			return err
		}
	}
	if l.Correct > len(l.Answers) {
		return v.child("correct").refuse(fmt.Sprintf("there is no answer %d", l.Correct), "Count the answers from 1.")
	}
	if code := v.child("code"); v.Has("code") {
		if err := cmp.Or(code.require("wrong", "send(order, newKey())"), code.require("right", "send(order, key)")); err != nil {
			return err
		}
	}
	if !v.Has("task") {
		return nil
	}
	l.Task = &Task{}
	return l.Task.read(v.child("task"), s.laneNames())
}

func (s *Scenario) readLaneNotes(v value) error {
	if err := v.checkKeys(s.laneNames()); err != nil {
		return err
	}
	s.Lesson.Lanes = map[string]report.LaneNote{}
	for _, name := range v.keys() {
		var note report.LaneNote
		if err := decode(v.child(name), &note); err != nil {
			return err
		}
		s.Lesson.Lanes[name] = note
	}
	return nil
}

// line reads text of at most so many characters, and joins its lines.
func line(most int) reader {
	return func(v value, into reflect.Value) error {
		if v.Text = strings.Join(strings.Fields(v.Text), " "); utf8.RuneCountInString(v.Text) > most {
			return v.refuse(fmt.Sprintf("longer than %d characters", most), "Move the rest to the story.")
		}
		return readText(v, into)
	}
}

func readAnswers(v value, into reflect.Value) error {
	items, err := v.list("[One order, Two orders]")
	if err != nil {
		return err
	}
	if len(items) < 2 || len(items) > maxAnswers {
		return v.refuse(fmt.Sprintf("a question takes 2 to %d answers", maxAnswers), v.example("[One order, Two orders]"))
	}
	into.Set(reflect.ValueOf(make([]string, len(items))))
	for i, item := range items {
		if err := line(maxPhrase)(item, into.Index(i)); err != nil {
			return err
		}
		if into.Index(i).IsZero() {
			return item.refuse("the answer is empty", "Write it, or remove it.")
		}
	}
	return nil
}

func readCode(v value, into reflect.Value) error {
	if v.Text = strings.TrimRight(v.Text, "\n"); strings.Count(v.Text, "\n") >= maxCodeLines {
		return v.refuse(fmt.Sprintf("longer than %d lines", maxCodeLines), "Keep the lines that show the point.")
	}
	return readText(v, into)
}

// dropLessonOfRemoved takes out what the lesson says of lanes that are gone, and a task about one.
func (d draft) dropLessonOfRemoved(lanesBefore []string) error {
	lanes, lesson := d.laneNames(), d.value().child("lesson")
	gone := func(name string) bool { return slices.Contains(lanesBefore, name) && !slices.Contains(lanes, name) }
	if gone(lesson.child("task").child("lane").Text) {
		if err := d.remove("lesson.task"); err != nil {
			return err
		}
	}
	for _, name := range lesson.child("lanes").keys() {
		if gone(name) {
			// A lane's name may begin with a digit, which no path can spell.
			_, notes, err := d.reach("lesson.lanes", false)
			if err != nil {
				return err
			}
			d.replace(notes, expanded(notes))
			deleteKey(notes, name)
		}
	}
	return nil
}
