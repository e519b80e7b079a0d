package main

import (
	"context"
	"errors"

	"github.com/retrylab/retrylab/internal/check"
)

type checkCmd struct {
	check.Options
	JSON bool `name:"json" help:"Print the report as JSON."`
}

func (c *checkCmd) Run(ctx context.Context, term terminal) error {
	prepared, err := check.New(c.Options)
	if err != nil {
		return exitWith(exitUsage, err)
	}
	report, err := prepared.Run(ctx)
	if ctx.Err() != nil {
		return errInterrupted
	}
	if err != nil {
		return exitWith(exitCannotRun, err)
	}
	if c.JSON {
		err = printJSON(term.out, report)
	} else {
		err = report.WriteText(term.out, term.color)
	}
	switch {
	case err != nil || report.Passed:
		return err
	case report.Count(check.Fail) > 0:
		return errFailed
	default:
		return exitWith(exitCannotRun, errors.New("some probes got no answer that can be judged"))
	}
}
