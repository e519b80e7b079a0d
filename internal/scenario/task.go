package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario/rule"
)

const (
	maxControls = 3
	maxOptions  = 5
	maxGoals    = 4
)

// TaskLane names the only lane of a task's round.
const TaskLane = "yours"

// Task asks the learner to cure one lane.
type Task struct {
	// Lane has the settings from which the learner starts.
	Lane     string
	Text     string `yaml:"text"`
	Controls []Control
	Goals    []Goal
}

// Control is one setting of the lane, with the values to choose from. The task starts at the first.
type Control struct {
	Label string `yaml:"label"`
	// Setting is a path within a lane, such as client.key.
	Setting string `yaml:"setting"`
	Options []Option
	// Cure is the index of the option that the lesson's own solution takes.
	Cure int
}

// Option is a setting's value as YAML, and in words.
type Option struct{ Value, Label string }

// Goal is a rule over the learner's lane, and what it asks for in words.
type Goal struct {
	Label string
	Rule  rule.Rule
}

func readTask(v value, lanes []string) *Task {
	t := &Task{}
	decode(v, t, "lane", "controls", "goals")
	v.require("lane", lanes[0])
	v.require("text", "Stop the duplicates.")
	t.Lane = oneOf(v.child("lane"), lanes...)
	t.Controls, t.Goals = readControls(v.child("controls")), readGoals(v.child("goals"))
	return t
}

func readControls(v value) (controls []Control) {
	const example = "[{label: Attempts, setting: client.attempts, options: {1: One, 3: Three}, cure: 3}]"
	items := v.list(example)
	if len(items) == 0 || len(items) > maxControls {
		v.refuse(fmt.Sprintf("a task takes 1 to %d controls", maxControls), v.example(example))
		return nil
	}
	for _, item := range items {
		controls = append(controls, readControl(item))
	}
	return controls
}

func readControl(v value) (c Control) {
	decode(v, &c, "options", "cure")
	v.require("label", "Attempts")
	setting := v.require("setting", "client.attempts")
	// Two of a path's steps go to the lane.
	if !validPath.MatchString(lanePath(0)+"."+c.Setting) || strings.Contains(c.Setting, "[") {
		setting.refuseAsNot("a setting of a lane", "client.attempts")
		return c
	}
	options := v.child("options")
	values := options.keys()
	if len(values) < 2 || len(values) > maxOptions {
		options.refuse(fmt.Sprintf("a control takes a map of 2 to %d values, each with its words", maxOptions), options.example("{1: One, 3: Three}"))
		return c
	}
	for _, text := range values {
		label := options.child(text)
		c.Options = append(c.Options, Option{Value: text, Label: cmp.Or(label.oneLine(maxPhrase), text)})
		checkSetting(c.Setting, text, label)
	}
	if v.has("cure") {
		c.Cure = slices.Index(values, oneOf(v.child("cure"), values...))
	}
	return c
}

// checkSetting reads text as if a lane had it at that path, on the line of at. A conflict with
// another setting shows only when the task is checked.
func checkSetting(setting, text string, at value) {
	_, n, err := parseYAML([]byte(text))
	if err != nil {
		at.refuse("not a YAML value", "Write it as it would stand in a lane, in 'single quotes'.")
		return
	}
	for _, key := range slices.Backward(strings.Split(setting, ".")) {
		n = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{scalar(key), n}}
	}
	walk(n, func(n *yaml.Node) { n.Line = at.line })
	decode(at.valueOf(n, place{line: at.line}), new(lane.Defaults()))
}

func readGoals(v value) (goals []Goal) {
	labels := v.keys()
	if len(labels) == 0 || len(labels) > maxGoals {
		v.refuse(fmt.Sprintf("a task takes a map of 1 to %d goals, each with its rule", maxGoals), v.example("{No duplicates: duplicates == 0}"))
		return nil
	}
	for _, label := range labels {
		at := v.child(label)
		goals = append(goals, Goal{Label: at.valueOf(scalar(label), at.place).oneLine(maxPhrase), Rule: readRule(at, rule.ForLane)})
	}
	return goals
}

// Cure is the choices of the lesson's own solution.
func (t *Task) Cure() (choices []int) {
	for _, c := range t.Controls {
		choices = append(choices, c.Cure)
	}
	return choices
}

// TaskSource is the text of a scenario that checks the lesson's task, which must not be nil. It has
// the task's lane alone, with one option of each control, and with the goals as its rules.
func (s *Scenario) TaskSource(choices []int) ([]byte, error) {
	t := s.Lesson.Task
	if len(choices) != len(t.Controls) {
		return nil, place{}.error(fmt.Sprintf("the task has %d controls", len(t.Controls)), "Choose one option of each.")
	}
	changes := []Change{Remove("lesson"), Remove("expect"), Remove("story"), Set("name", s.Name), keepOnlyLane(t.Lane), Set("lanes[0].name", TaskLane)}
	for i, c := range t.Controls {
		if choices[i] < 0 || choices[i] >= len(c.Options) {
			return nil, place{}.error(c.Label+" has no such option", "Choose one from the list.")
		}
		changes = append(changes, Set("lanes[0]."+c.Setting, c.Options[choices[i]].Value))
	}
	changes = append(changes, Remove("lanes[0].expect"))
	for _, goal := range t.Goals {
		changes = append(changes, func(d draft) { d.append("lanes[0].expect", scalar(goal.Rule.Text)) })
	}
	return Edit(s.Source, changes...)
}

func keepOnlyLane(name string) Change {
	return func(d draft) {
		for i, other := range slices.Backward(d.laneNames()) {
			if other != name {
				d.remove(lanePath(i))
			}
		}
	}
}
