package lab

import (
	"bytes"
	"slices"

	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/scenarios"
)

// lesson is an entry of the picker.
type lesson struct {
	*scenario.Scenario
	// ID is the name of a built-in lesson, or ownFile.
	ID string
}

// ownFile is no lesson's name, since it has an underscore.
const ownFile = "own_file"

// readLessons lists the built-in lessons, after the scenario that the lab began with if that is not one.
func readLessons(first *scenario.Scenario) (lessons []lesson, err error) {
	for _, name := range scenarios.Names() {
		s, err := scenario.Open(name)
		if err != nil {
			return nil, err
		}
		lessons = append(lessons, lesson{s, name})
	}
	if !slices.ContainsFunc(lessons, func(l lesson) bool { return bytes.Equal(l.Source, first.Source) }) {
		lessons = slices.Insert(lessons, 0, lesson{first, ownFile})
	}
	return lessons, nil
}
