package main

import "fmt"

type exitStatus int

const (
	exitFailed      exitStatus = 1
	exitUsage       exitStatus = 2
	exitCannotRun   exitStatus = 3
	exitInterrupted exitStatus = 130
)

// exitError ends the program with a status. Without err it prints nothing more.
// Any other error means that the command could not run.
type exitError struct {
	status exitStatus
	err    error
}

func exitWith(status exitStatus, err error) error { return exitError{status, err} }

func (e exitError) Error() string { return fmt.Sprintf("exit status %d: %v", e.status, e.err) }
func (e exitError) Unwrap() error { return e.err }

var (
	errFailed      = exitWith(exitFailed, nil)
	errSpoiled     = exitWith(exitCannotRun, nil) // the report gives the reasons
	errInterrupted = exitWith(exitInterrupted, nil)
)
