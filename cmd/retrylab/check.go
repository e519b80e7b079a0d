package main

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/retrylab/retrylab/internal/check"
)

type checkCmd struct {
	Target []string `arg:"" optional:"" name:"url" help:"The POST endpoint, which gets real writes. Or -- and your client's command."`
	check.Options
	check.Criteria
	commandFlags
	dependencyFlags
	KeyPath string `placeholder:"PATH" help:"Where the body carries the key, such as order.key."`
	JUnit   string `name:"junit" placeholder:"FILE" help:"Also write the verdicts as JUnit XML."`
	JSON    bool   `name:"json" help:"Print the report as JSON."`
}

func (c *checkCmd) Run(ctx context.Context, term terminal, parsed *kong.Context) error {
	if i := slices.Index(parsed.Args, "--"); i >= 0 && len(parsed.Args[i+1:]) == len(c.Target) {
		return c.runCommand(ctx, term, parsed.Args[i+1:])
	}
	if len(c.Target) != 1 {
		return exitWith(exitUsage, errors.New("give one URL, or -- and your client's command"))
	}
	c.URL, c.KeyHeader = c.Target[0], cmp.Or(c.KeyHeader, "Idempotency-Key")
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
