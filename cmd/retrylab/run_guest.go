package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/retrylab/retrylab/internal/launch"
	"github.com/retrylab/retrylab/internal/launch/guest"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/loadgen"
)

const defaultGuestTimeout = 5 * time.Minute

// validateGuest insists on the --, so that a stray word is never run as a program.
func (c *runCmd) validateGuest() error {
	switch {
	case len(c.Command) == 0 && c.GuestTimeout != nil:
		return errors.New("--guest-timeout needs a guest: put your client's command after --")
	case len(c.Command) == 0:
		return nil
	case c.Command[0] != "--":
		return fmt.Errorf("unexpected argument %q; to run it as your own client, put -- before it", c.Command[0])
	case len(c.Command) == 1:
		return errors.New("-- must be followed by your client's command, such as: -- python3 client.py")
	case c.GuestTimeout != nil && (*c.GuestTimeout <= 0 || *c.GuestTimeout > scenario.MaxRound):
		return errors.New("--guest-timeout must be above 0 and at most 24h, such as 30s")
	case c.Sample != nil:
		return errors.New("--sample cannot be used with a guest, whose attempts are all traced unless its traceparent says otherwise")
	default:
		return nil
	}
}

// runGuest returns the report if there is one, even beside an error.
func (c *runCmd) runGuest(ctx context.Context, term terminal, s *scenario.Scenario, options launch.Options) (*report.Report, error) {
	if err := loadgen.CheckGuest(s); err != nil {
		return nil, exitWith(exitUsage, err)
	}
	program := guest.Program{Command: c.Command[1:], Timeout: cmp.Or(orZero(c.GuestTimeout), defaultGuestTimeout), Output: term.err}
	if err := program.Find(); err != nil {
		return nil, err
	}
	r, err := launch.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	defer r.Stop()
	// A token's expiry is rounded down to the second, and must not come before the timeout.
	admitted, err := r.Generator.Admit(ctx, s, loadgen.GuestOptions{Stay: program.Timeout + time.Minute})
	if err != nil {
		return nil, err
	}
	auditing, stop := afterInterrupt(ctx)
	defer stop()
	err = program.Run(ctx, guest.Task{URL: r.URLs.Gateway, Token: admitted.Token, Count: admitted.Count})
	failure, failed := errors.AsType[guest.Failure](err)
	interrupted := ctx.Err() != nil
	if err != nil && !failed && !interrupted {
		return nil, err
	}
	audited, err := admitted.Audit(auditing, interrupted || failure.TimedOut)
	if err != nil {
		return nil, err
	}
	audited.Interrupted, audited.Passed = interrupted, audited.Passed && !failed
	if failed {
		audited.Warnings = append(audited.Warnings, failure.Error())
	}
	if c.JSON {
		err = printJSON(term.out, audited)
	} else {
		err = view.Terminal{Out: term.out, Color: term.color}.Guest(audited, r.GuestSpotlight(audited.Lanes[0]))
	}
	if err == nil && failed {
		err = exitWith(exitFailed, failure)
	}
	return audited, err
}
