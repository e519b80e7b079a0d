package course

import "slices"

// Step is one of a lesson's screens.
type Step string

const (
	Setup    Step = "setup"
	Question Step = "question"
	Answer   Step = "answer"
	Task     Step = "task"
)

// Label is the step's name on a page.
func (s Step) Label() string {
	return map[Step]string{Setup: "Set-up", Question: "Question", Answer: "Answer", Task: "Your turn"}[s]
}

// Reveals reports whether the step gives the lesson's answer away.
func (s Step) Reveals() bool { return s == Answer || s == Task }

// These stand for a lesson in a Screen that has no step. No lesson's name has an underscore.
const (
	Contents = "the_contents"
	ByHand   = "by_hand"
)

// Screen is a step of the lesson with that id, or a page around the lessons. The zero Screen is the live lab.
type Screen struct {
	Lesson string
	Step   Step
}

// Path is the screen's address.
func (s Screen) Path() string {
	switch {
	case s.Lesson == "":
		return "/"
	case s.Lesson == Contents:
		return "/lessons"
	case s.Lesson == ByHand:
		return "/hand"
	case s.Step == Setup:
		return "/lessons/" + s.Lesson
	default:
		return "/lessons/" + s.Lesson + "?step=" + string(s.Step)
	}
}

// Leads reports whether a presenter on this screen keeps the audience there.
func (s Screen) Leads() bool { return s.Lesson != "" && s.Lesson != Contents }

// screens lists the course in order. It begins and ends at its contents.
func (c *Course) screens() []Screen {
	all := []Screen{{Lesson: Contents}, {Lesson: ByHand}}
	for _, e := range c.Entries {
		for _, step := range e.Steps() {
			all = append(all, Screen{e.ID, step})
		}
	}
	return append(all, all[0])
}

// At finds the screen with that path.
func (c *Course) At(path string) (Screen, bool) {
	all := append(c.screens(), Screen{})
	if i := slices.IndexFunc(all, func(s Screen) bool { return s.Path() == path }); i >= 0 {
		return all[i], true
	}
	return Screen{}, false
}

// Around returns the screens before and after a lesson's step, or the order by hand.
func (c *Course) Around(s Screen) (back, next Screen) {
	all := c.screens()
	i := slices.Index(all, s)
	return all[i-1], all[i+1]
}

// Chapter is the lessons under one title.
type Chapter struct {
	Title   string
	Entries []Entry
}

// Chapters groups the lessons, in order.
func (c *Course) Chapters() (chapters []Chapter) {
	for _, e := range c.Entries {
		if len(chapters) == 0 || chapters[len(chapters)-1].Title != e.Chapter() {
			chapters = append(chapters, Chapter{Title: e.Chapter()})
		}
		last := &chapters[len(chapters)-1]
		last.Entries = append(last.Entries, e)
	}
	return chapters
}
