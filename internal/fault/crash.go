package fault

import "errors"

// Crash ends the process at a point of its commit.
const Crash Kind = "crash"

// CrashAction holds the keys of Crash.
type CrashAction struct {
	Point Point `json:"point"`
}

// Point is a moment in a commit.
type Point string

const (
	// BeforeCommit is inside the open transaction, with its rows written.
	BeforeCommit Point = "before-commit"
	// AfterOrder is as soon as the effect is durable, whatever the store has yet to write.
	AfterOrder Point = "after-order"
	// AfterCommit is when all that the store writes is durable, before the reply.
	AfterCommit Point = "after-commit"
)

// ErrHalted is what a store says to every write that comes after a crash's point.
var ErrHalted = errors.New("the database's writer has halted")

func crash() Descriptor {
	points := []string{string(BeforeCommit), string(AfterOrder), string(AfterCommit)}
	return Descriptor{Kind: Crash, Effect: "the process dies", Action: CrashAction{}, Keys: []Key{{Name: "point", Example: string(AfterOrder), Words: points}}}
}

func (a CrashAction) Describe() (string, []string) { return string(a.Point), nil }

func (a CrashAction) CrashPoint() Point { return a.Point }
