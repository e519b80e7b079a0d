package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/retrylab/retrylab/internal/check/command"
	"github.com/retrylab/retrylab/internal/junit"
	"github.com/retrylab/retrylab/internal/launch/guest"
	"github.com/retrylab/retrylab/internal/proxy"
	"github.com/retrylab/retrylab/internal/view"
)

// commandFlags are for `check -- COMMAND` alone.
type commandFlags struct {
	MaxWait time.Duration `default:"20s" help:"How long one run of the command may take."`
}

// runCommand measures and judges the client that argv starts.
func (c *checkCmd) runCommand(ctx context.Context, term terminal, argv []string) error {
	if len(argv) == 0 {
		return exitWith(exitUsage, errors.New("-- must be followed by your client's command, such as: -- python3 client.py"))
	}
	next, err := c.handler(c.AllowRemote)
	if err != nil {
		return exitWith(exitUsage, err)
	}
	prepared, err := command.New(command.Options{
		Program: guest.Command(argv).Run,
		Next:    next, Listen: string(c.Listen), Matches: c.Match, Keys: proxy.Keys{Header: c.KeyHeader, Path: c.KeyPath},
		MaxWait: c.MaxWait, Criteria: c.Criteria, Progress: func(step string) { fmt.Fprintln(term.err, step) },
	})
	if err != nil {
		return exitWith(exitUsage, err)
	}
	file, err := openOutput(ctx, "--junit", c.JUnit)
	if err != nil {
		return err
	}
	defer file.close()

	report, err := prepared.Run(ctx)
	if ctx.Err() != nil {
		err = errCheckInterrupted
	}
	if err != nil {
		return errors.Join(err, file.keepJUnit(junit.Error("retrylab check", err)))
	}
	if c.JSON {
		err = printJSON(term.out, report)
	} else {
		err = view.Terminal{Out: term.out, Color: term.color}.Client(report)
	}
	return cmp.Or(err, file.keepJUnit(report.Suites()...), verdictError(report.Passed, report.Failed()))
}
