package main

import "github.com/retrylab/retrylab/internal/junit"

// keepJUnit writes the file of --junit. It does nothing if o is nil.
func (o *output) keepJUnit(suites ...junit.Suite) error {
	if o == nil {
		return nil
	}
	return o.keep(junit.Write(o, suites...))
}
