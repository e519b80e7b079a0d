// Package course is the state of the lessons' screens: their order, the screen that the presenter
// shows, and the rounds that were played for them. A learner's progress stays in the browser.
package course

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/view/picture"
	"github.com/retrylab/retrylab/scenarios"
)

// Entry is a lesson of the course.
type Entry struct {
	*scenario.Scenario
	// ID is the name of a built-in lesson, or ownFile.
	ID string
}

// ownFile is no lesson's name, since it has an underscore.
const ownFile = "own_file"

// Topic names the lesson without giving its answer away.
func (e Entry) Topic() string { return cmp.Or(e.Lesson.Topic, e.Name) }

// Chapter is the title of the lesson's chapter.
func (e Entry) Chapter() string {
	if e.ID == ownFile {
		return "Your scenario"
	}
	return e.Lesson.Chapter
}

// Steps are those that the lesson has something for.
func (e Entry) Steps() []Step {
	if e.Lesson.Task == nil && e.Lesson.Code.Wrong == "" {
		return []Step{Setup, Question, Answer}
	}
	return []Step{Setup, Question, Answer, Task}
}

// Result is the latest round that was played for a screen. It is zero if there was none.
type Result struct {
	Playing bool
	// Choices has the option of each of a task's controls.
	Choices []int
	// Round has no report until one is audited. Problem says why none came.
	Round   picture.Round
	Problem string
}

// Course is safe for concurrent use.
type Course struct {
	// Entries never change.
	Entries []Entry

	mu        sync.Mutex
	presented Screen
	results   map[Screen]*Result
	version   int
}

// New lists the built-in lessons, after the scenario that the lab began with if that is not one.
func New(first *scenario.Scenario) (*Course, error) {
	c := &Course{results: map[Screen]*Result{}}
	for _, name := range scenarios.Names() {
		s, err := scenario.Open(name)
		if err != nil {
			return nil, err
		}
		c.Entries = append(c.Entries, Entry{s, name})
	}
	if !slices.ContainsFunc(c.Entries, func(e Entry) bool { return bytes.Equal(e.Source, first.Source) }) {
		c.Entries = slices.Insert(c.Entries, 0, Entry{first, ownFile})
	}
	return c, nil
}

// Find returns the lesson with that id.
func (c *Course) Find(id string) (Entry, bool) {
	if i := slices.IndexFunc(c.Entries, func(e Entry) bool { return e.ID == id }); i >= 0 {
		return c.Entries[i], true
	}
	return Entry{}, false
}

// Present records the screen that the presenter shows.
func (c *Course) Present(s Screen) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s != c.presented {
		c.presented = s
		c.version++
	}
}

// Presented is the screen that the audience follows.
func (c *Course) Presented() Screen {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.presented
}

// Begin records that a round plays for a screen. Its end does nothing once a later round has begun there.
func (c *Course) Begin(s Screen, choices []int) (end func(round picture.Round, problem string)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	result := &Result{Playing: true, Choices: choices}
	c.results[s] = result
	c.version++
	return func(round picture.Round, problem string) {
		c.mu.Lock()
		defer c.mu.Unlock()
		result.Playing, result.Round, result.Problem = false, round, problem
		c.version++
	}
}

// Result returns what was last played for a screen.
func (c *Course) Result(s Screen) Result {
	c.mu.Lock()
	defer c.mu.Unlock()
	return *cmp.Or(c.results[s], &Result{})
}

// Version grows with each change, so that a page can tell when it is out of date.
func (c *Course) Version() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.version
}

// OpenToAudience reports whether the audience may see a screen. A lesson's answer and task are open
// while the presenter shows one of them, and after the presenter has played that lesson and left it.
func (c *Course) OpenToAudience(s Screen) bool {
	presented := c.Presented()
	switch {
	case !s.Step.Reveals():
		return true
	case presented.Lesson == s.Lesson:
		return presented.Step.Reveals()
	default:
		return c.Result(Screen{s.Lesson, Answer}).Round.Report != nil
	}
}

// Asks reports whether the presenter shows the set-up or the question of the scenario of that name.
func (c *Course) Asks(name string) bool {
	presented := c.Presented()
	entry, found := c.Find(presented.Lesson)
	return found && entry.Name == name && !presented.Step.Reveals()
}
