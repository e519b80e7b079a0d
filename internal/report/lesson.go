package report

import "slices"

// Lesson is what a scenario teaches, as plain text. Any part may be empty.
type Lesson struct {
	Chapter string `yaml:"chapter"`
	// Place orders the lessons of the course, the lowest first.
	Place int `yaml:"place"`
	// Topic stands for the title until the answer is shown.
	Topic    string   `yaml:"topic"`
	Setup    string   `yaml:"setup"`
	Labels   Labels   `yaml:"labels"`
	Question string   `yaml:"question"`
	Answers  []string `yaml:"answers"`
	// Correct is one of Answers, counted from 1.
	Correct int     `yaml:"correct"`
	Picture Picture `yaml:"picture"`
	// Figures answer the question, under the picture.
	Figures []Name `yaml:"figures"`
	// Lanes are by name.
	Lanes    map[string]LaneNote
	Takeaway string `yaml:"takeaway"`
	Code     Code   `yaml:"code"`
}

// Labels are a few words on each part of the system's drawing.
type Labels struct {
	Client   string `yaml:"client"`
	Gateway  string `yaml:"gateway"`
	Orders   string `yaml:"orders"`
	Database string `yaml:"database"`
	Payments string `yaml:"payments"`
}

// LaneNote is what a lesson says of one lane.
type LaneNote struct {
	Role Role   `yaml:"role"`
	Note string `yaml:"note"`
}

// Role is why a lane is in its lesson.
type Role string

const (
	Mistake  Role = "mistake"
	Remedy   Role = "remedy"
	TradeOff Role = "trade-off"
	// Case is a lane that shows a situation, and is neither right nor wrong.
	Case Role = "case"
)

// Code is the mistake and its remedy, in a few lines each.
type Code struct {
	Wrong string `yaml:"wrong"`
	Right string `yaml:"right"`
}

// BearsOutLesson reports whether a lesson's answer, roles and takeaway may be told of this round.
// The rules are what ties those to the figures, so there must be some, and all must have held.
func (r *Report) BearsOutLesson() bool {
	return r.Passed && (len(r.Expect) > 0 || slices.ContainsFunc(r.Lanes, func(l Lane) bool { return len(l.Expect) > 0 }))
}
