package scenario

import (
	"fmt"
	"slices"
	"strings"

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
func (s *Scenario) readLesson(v value) {
	l := &s.Lesson
	if isNull(v.node) {
		return
	}
	decode(v, l, "lanes", "task")
	l.Lanes = readLaneNotes(v.child("lanes"), s.laneNames())
	if len(l.Answers) > 0 {
		v.require("question", "How many orders are there?")
		v.require("correct", "1")
	}
	if l.Correct > len(l.Answers) {
		v.child("correct").refuse(fmt.Sprintf("there is no answer %d", l.Correct), "Count the answers from 1.")
	}
	if code := v.child("code"); v.has("code") {
		code.require("wrong", "send(order, newKey())")
		code.require("right", "send(order, key)")
	}
	if v.has("task") {
		l.Task = readTask(v.child("task"), s.laneNames())
	}
}

func readLaneNotes(v value, lanes []string) map[string]report.LaneNote {
	v.checkKeys(lanes)
	notes := map[string]report.LaneNote{}
	for _, name := range v.keys() {
		var note report.LaneNote
		decode(v.child(name), &note)
		notes[name] = note
	}
	return notes
}

func readAnswers(v value) (answers []string) {
	const example = "[One order, Two orders]"
	items := v.list(example)
	if len(items) < 2 || len(items) > maxAnswers {
		v.refuse(fmt.Sprintf("a question takes 2 to %d answers", maxAnswers), v.example(example))
	}
	for _, item := range items {
		answer := item.oneLine(maxPhrase)
		if answer == "" {
			item.refuse("the answer is empty", "Write it, or remove it.")
		}
		answers = append(answers, answer)
	}
	return answers
}

func readCode(v value) string {
	if v.text = strings.TrimRight(v.text, "\n"); strings.Count(v.text, "\n") >= maxCodeLines {
		v.refuse(fmt.Sprintf("longer than %d lines", maxCodeLines), "Keep the lines that show the point.")
	}
	return v.plainText()
}

// dropLessonOfRemoved takes out what the lesson says of lanes that are gone, and a task about one.
func (d draft) dropLessonOfRemoved(lanesBefore []string) {
	lanes, lesson := d.laneNames(), d.value().child("lesson")
	gone := func(name string) bool { return slices.Contains(lanesBefore, name) && !slices.Contains(lanes, name) }
	if gone(lesson.child("task").child("lane").text) {
		d.remove("lesson.task")
	}
	for _, name := range lesson.child("lanes").keys() {
		if gone(name) {
			// A lane's name may begin with a digit, which no path can spell.
			_, notes := d.reach("lesson.lanes", true)
			d.replace(notes, expanded(notes))
			deleteKey(notes, name)
		}
	}
}
