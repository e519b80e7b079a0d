package scenario

import (
	"cmp"
	"fmt"
	"reflect"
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

func (t *Task) read(v value, lanes []string) error {
	if err := cmp.Or(
		decode(v, t, "lane", "controls", "goals"), v.require("lane", lanes[0]), v.require("text", "Stop the duplicates."),
		oneOf(lanes...)(v.child("lane"), reflect.ValueOf(&t.Lane).Elem()),
	); err != nil {
		return err
	}
	const example = "[{label: Attempts, setting: client.attempts, options: {1: One, 3: Three}, cure: 3}]"
	controls := v.child("controls")
	items, err := controls.list(example)
	if err != nil {
		return err
	}
	if len(items) == 0 || len(items) > maxControls {
		return controls.refuse(fmt.Sprintf("a task takes 1 to %d controls", maxControls), controls.example(example))
	}
	t.Controls = make([]Control, len(items))
	for i, item := range items {
		if err := t.Controls[i].read(item); err != nil {
			return err
		}
	}
	return t.readGoals(v.child("goals"))
}

func (c *Control) read(v value) error {
	if err := cmp.Or(decode(v, c, "options", "cure"), v.require("label", "Attempts"), v.require("setting", "client.attempts")); err != nil {
		return err
	}
	// Two of a path's steps go to the lane.
	if !validPath.MatchString(lanePath(0)+"."+c.Setting) || strings.Contains(c.Setting, "[") {
		return v.child("setting").isNot("a setting of a lane", "client.attempts")
	}
	options := v.child("options")
	values := options.keys()
	if len(values) < 2 || len(values) > maxOptions {
		return options.refuse(fmt.Sprintf("a control takes a map of 2 to %d values, each with its words", maxOptions), options.example("{1: One, 3: Three}"))
	}
	for _, text := range values {
		option, at := Option{Value: text}, options.child(text)
		if err := cmp.Or(line(maxPhrase)(at, reflect.ValueOf(&option.Label).Elem()), checkSetting(c.Setting, text, at.place)); err != nil {
			return err
		}
		option.Label = cmp.Or(option.Label, text)
		c.Options = append(c.Options, option)
	}
	if !v.Has("cure") {
		return nil
	}
	var cure string
	err := oneOf(values...)(v.child("cure"), reflect.ValueOf(&cure).Elem())
	c.Cure = slices.Index(values, cure)
	return err
}

// checkSetting reads text as if a lane had it at that path. A conflict with another setting shows
// only when the task is checked.
func checkSetting(setting, text string, at place) error {
	_, n, err := parseYAML([]byte(text))
	if err != nil {
		return at.refuse("not a YAML value", "Write it as it would stand in a lane, in 'single quotes'.")
	}
	for _, key := range slices.Backward(strings.Split(setting, ".")) {
		n = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{scalar(key), n}}
	}
	walk(n, func(n *yaml.Node) { n.Line = at.line })
	return decode(valueOf(n, place{line: at.line}), new(lane.Defaults()))
}

func (t *Task) readGoals(v value) error {
	labels := v.keys()
	if len(labels) == 0 || len(labels) > maxGoals {
		return v.refuse(fmt.Sprintf("a task takes a map of 1 to %d goals, each with its rule", maxGoals), v.example("{No duplicates: duplicates == 0}"))
	}
	for _, label := range labels {
		at := v.child(label)
		var goal Goal
		err := line(maxPhrase)(at.inner(scalar(label), at.place), reflect.ValueOf(&goal.Label).Elem())
		if err == nil {
			goal.Rule, err = readRule(at, rule.ForLane)
		}
		if err != nil {
			return err
		}
		t.Goals = append(t.Goals, goal)
	}
	return nil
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
		return nil, place{}.refuse(fmt.Sprintf("the task has %d controls", len(t.Controls)), "Choose one option of each.")
	}
	changes := []Change{Remove("lesson"), Remove("expect"), Remove("story"), Set("name", s.Name), keepOnlyLane(t.Lane), Set("lanes[0].name", TaskLane)}
	for i, c := range t.Controls {
		if choices[i] < 0 || choices[i] >= len(c.Options) {
			return nil, place{}.refuse(c.Label+" has no such option", "Choose one from the list.")
		}
		changes = append(changes, Set("lanes[0]."+c.Setting, c.Options[choices[i]].Value))
	}
	changes = append(changes, Remove("lanes[0].expect"))
	for _, goal := range t.Goals {
		changes = append(changes, func(d draft) error { return d.append("lanes[0].expect", scalar(goal.Rule.Text)) })
	}
	return Edit(s.Source, changes...)
}

func keepOnlyLane(name string) Change {
	return func(d draft) error {
		for i, other := range slices.Backward(d.laneNames()) {
			if other != name {
				if err := d.remove(lanePath(i)); err != nil {
					return err
				}
			}
		}
		return nil
	}
}
