package scenario

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/retrylab/retrylab/internal/scenario/rule"
)

// Change is one edit of a scenario's text. A path is keys and indexes from 0, such as
// lanes[1].client.key. A value is YAML, such as 300ms or {at: orders, kind: reset}.
type Change func(d draft)

// Edit makes the changes in turn, and keeps the comments. Only the named value changes: an alias
// that shared it is written out. What the top-level rules and the lesson say of a lane that is gone is dropped.
// Edit checks no setting, so Parse the result. Every error is an *Error without a File.
func Edit(source []byte, changes ...Change) ([]byte, error) {
	for _, change := range changes {
		d, err := newDraft(source)
		if err != nil {
			return nil, err
		}
		lanes := d.laneNames()
		change(d)
		d.dropRulesOfRemoved(lanes)
		d.dropLessonOfRemoved(lanes)
		if d.err != nil {
			return nil, d.err
		}
		if source, err = d.text(); err != nil {
			return nil, err
		}
	}
	return source, nil
}

// Set gives a key or an item a value, and creates the maps above it that are missing.
func Set(path, text string) Change {
	return withValue(path, text, func(d draft, n *yaml.Node) {
		if _, old := d.reach(path, true); old != nil {
			d.replace(old, n)
		}
	})
}

// Append adds an item to a list, such as faults or lanes[0].faults, which it creates if need be.
func Append(path, text string) Change {
	return withValue(path, text, func(d draft, n *yaml.Node) { d.append(path, n) })
}

// Remove takes out a key, if it is there, or an item, such as faults[0].
func Remove(path string) Change { return func(d draft) { d.remove(path) } }

// AddLane adds a last lane with no settings of its own.
func AddLane(name string) Change {
	return func(d draft) { d.append("lanes", laneNode(name, nil)) }
}

// RemoveLane takes out lane i.
func RemoveLane(i int) Change { return Remove(lanePath(i)) }

// CopyLane adds a last lane with the settings of lane i. It leaves out the rules, since a copy is
// made to be changed.
func CopyLane(i int, name string) Change {
	return func(d draft) {
		lanes := d.value().child("lanes").list("")
		if i < 0 || i >= len(lanes) {
			d.fail(noSuchItem(lanePath(i)))
			return
		}
		copied := lanes[i].node
		deleteKey(copied, "name")
		deleteKey(copied, "expect")
		d.append("lanes", laneNode(name, copied.Content))
	}
}

func laneNode(name string, settings []*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: append([]*yaml.Node{scalar("name"), scalar(name)}, settings...)}
}

func lanePath(i int) string { return fmt.Sprintf("lanes[%d]", i) }

func withValue(path, text string, change func(draft, *yaml.Node)) Change {
	return func(d draft) {
		if _, n, err := parseYAML([]byte(text)); err != nil {
			d.fail(place{path: path}.error(fmt.Sprintf("%.70q is not a YAML value", text), "Write it as it would stand in the file."))
		} else {
			change(d, n)
		}
	}
}

func (d draft) laneNames() (names []string) {
	for _, l := range d.value().child("lanes").list("") {
		names = append(names, l.child("name").text)
	}
	return names
}

func (d draft) dropRulesOfRemoved(lanesBefore []string) {
	lanes := d.laneNames()
	for _, item := range slices.Backward(d.value().child("expect").list("")) {
		r, _ := rule.ForRound(item.text, lanesBefore) // a bad rule names no lane, and is left for Parse
		if slices.ContainsFunc(r.Lanes, func(name string) bool { return !slices.Contains(lanes, name) }) {
			d.remove(item.path)
		}
	}
}
