// Package scenarios holds the lessons: the scenarios that are built into the binary.
package scenarios

import (
	"cmp"
	"embed"
	"io/fs"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

//go:embed *.yaml
var files embed.FS

// Names lists the lessons by their place in the course. One that has none comes last.
func Names() []string {
	names, _ := fs.Glob(files, "*.yaml") // fails only for a malformed pattern
	places := map[string]int{}
	for i, file := range names {
		names[i] = strings.TrimSuffix(file, ".yaml")
		places[names[i]] = placeOf(names[i])
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(places[a], places[b]) })
	return names
}

func placeOf(name string) int {
	var file struct{ Lesson struct{ Place int } }
	source, _ := Source(name)
	_ = yaml.Load(source, &file) // package scenario says what is wrong with a file
	return cmp.Or(file.Lesson.Place, math.MaxInt)
}

// Source returns the YAML of a lesson.
func Source(name string) ([]byte, bool) {
	source, err := files.ReadFile(name + ".yaml")
	return source, err == nil
}
