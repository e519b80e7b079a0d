// Package command measures and judges anyone's client. It runs the program once with no fault, which
// lists its calls, and then again for each probe of each call.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/retrylab/retrylab/internal/check"
	"github.com/retrylab/retrylab/internal/proxy"
)

const (
	// maxSideBySide is the most copies of the program that run at once: all the runs of two calls.
	maxSideBySide = 2 * (9 + outageRuns - 1)
	minWait       = 3 * time.Second // a client must have time to obey Retry-After
	maxWait       = time.Hour
)

// Program runs the client against a base URL, until it exits or ctx ends. It fails only if it cannot start.
type Program func(ctx context.Context, url string) (Ending, error)

// Ending is a client whose first process has ended.
type Ending struct {
	// Failure says how it ended, such as "exit status 22". It is empty for a success.
	Failure string
	// Lingers reports whether a process that it started is still running.
	Lingers func() bool
	// Close ends those processes, and returns the end of the standard error.
	Close func() (stderr string)
}

// Options are the user's choices.
type Options struct {
	Program Program
	// Next is a proxy.Upstream or a proxy.Reply.
	Next http.Handler
	// Listen, if set, is the one address of all runs. The caller may then be a service that outlives them.
	Listen  string
	Matches proxy.Matches
	Keys    proxy.Keys
	MaxWait time.Duration
	check.Criteria

	// Progress, if set, is told of each step before it begins.
	Progress func(step string)
}

// Check is ready to run.
type Check struct {
	Options
	// inTurn is set where runs share something: an upstream's state, or an address.
	inTurn bool
	shared *server // nil without Listen
}

// New starts nothing, so each of its errors is one of usage.
func New(options Options) (*Check, error) {
	if options.MaxWait < minWait || options.MaxWait > maxWait {
		return nil, errors.New("--max-wait must be from 3s to 1h")
	}
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	_, forwards := options.Next.(*proxy.Upstream)
	c := &Check{Options: options, inTurn: forwards || options.Listen != ""}
	return c, cmp.Or(options.CheckNames(ProbeNames()), options.Keys.Check(), proxy.CheckListen(options.Listen, options.Next))
}

// Run probes the program. An error means that nothing could be judged.
func (c *Check) Run(ctx context.Context) (*Report, error) {
	if c.Listen != "" {
		var err error
		if c.shared, err = c.startServer(ctx); err != nil {
			return nil, err
		}
		defer c.shared.stop()
	}
	if upstream, ok := c.Next.(*proxy.Upstream); ok {
		c.Progress(fmt.Sprintf("The command runs many times, and its writes will reach %s several times.", upstream))
	}
	c.Progress("Running it once with no fault.")
	baseline := &run{}
	if err := c.play(ctx, baseline); err != nil {
		return nil, err
	}
	calls, notes, err := c.chooseCalls(baseline)
	if err != nil {
		return nil, err
	}
	if err := c.probe(ctx, calls); err != nil {
		return nil, err
	}
	if c.shared != nil {
		c.shared.stop() // so that no late request changes a record while it is read
	}
	return c.report(calls, notes), nil
}

func (c *Check) probe(ctx context.Context, calls []*call) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxSideBySide)
	startLimit := 2 * time.Second
	if len(calls) == 1 {
		startLimit /= 10 // all have then started within 3 s, however slow the program is
	}
	for _, target := range calls {
		if !c.inTurn {
			c.Progress(fmt.Sprintf("Probing %s, for up to %s.", target.name, c.MaxWait))
		}
		for _, r := range c.plan(target) {
			if !c.inTurn {
				target.runs = append(target.runs, r)
				group.Go(func() error { return c.play(ctx, r) })
				r.awaitStart(ctx, startLimit)
				continue
			}
			if r.repeat && len(target.runOf(outage).attempts()) < 2 {
				continue // there are no waits to compare
			}
			if !r.repeat {
				c.Progress(fmt.Sprintf("Probing %s: %s.", target.name, r.probe.name))
			}
			target.runs = append(target.runs, r)
			if err := c.play(ctx, r); err != nil {
				return err
			}
		}
	}
	return group.Wait()
}

func (c *Check) plan(target *call) (runs []*run) {
	for _, p := range probes() {
		if c.whyNotRun(p, target) != "" {
			continue
		}
		runs = append(runs, &run{call: target, probe: p})
		for i := 1; p.name == outage && i < outageRuns; i++ {
			runs = append(runs, &run{call: target, probe: p, repeat: true})
		}
	}
	return runs
}

func (c *Check) whyNotRun(p probe, target *call) string {
	switch {
	case c.Skips(p.name):
		return "It was left out with --skip."
	case p.needsBody && target.operations[0].answerBytes == 0:
		return "The answer to this call has no body."
	default:
		return ""
	}
}
