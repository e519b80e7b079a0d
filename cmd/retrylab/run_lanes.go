package main

import (
	"context"
	"errors"
	"time"

	"github.com/retrylab/retrylab/internal/launch"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/loadgen"
)

// runLanes returns the report if there is one, even beside an error.
func (c *runCmd) runLanes(ctx context.Context, term terminal, s *scenario.Scenario, options launch.Options, page *htmlPage) (*report.Report, error) {
	result, shown, err := c.play(ctx, term, s, options, page)
	if err != nil {
		return nil, err
	}
	return result.Report, errors.Join(page.write(s, result.Report, shown), c.print(term, result, shown))
}

func (c *runCmd) play(ctx context.Context, term terminal, s *scenario.Scenario, options launch.Options, page *htmlPage) (*loadgen.Result, []traces.Shown, error) {
	progress := view.NewProgress(term.err, term.interactive)
	defer progress.Stop()
	progress.Update("starting the services", 0, 0)
	system, err := launch.Start(ctx, options)
	if err != nil {
		return nil, nil, err
	}
	defer system.Stop()
	round, err := page.start(ctx, system.Generator, s, loadgen.Options{Number: 1, Sample: c.Sample})
	if err != nil {
		return nil, nil, err
	}
	defer showProgress(progress, s.Name, round)()
	auditing, stop := afterInterrupt(ctx)
	defer stop()
	result, err := page.audit(auditing, round)
	if err != nil {
		return nil, nil, err
	}
	return result, system.Spotlight(s, result), nil
}

func (c *runCmd) print(term terminal, result *loadgen.Result, shown []traces.Shown) error {
	if c.JSON {
		return printJSON(term.out, result.Report)
	}
	return view.Terminal{Out: term.out, Color: term.color}.Report(result.Report, shown)
}

// showProgress follows a round until the function that it returns is called.
func showProgress(progress *view.Progress, name string, round *loadgen.Round) (stop func()) {
	done, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for tick := time.Tick(100 * time.Millisecond); ; {
			if ended, total := round.Progress(); ended < total {
				progress.Update("playing "+name, ended, total)
			} else {
				progress.Update("sealing and auditing", 0, 0)
			}
			select {
			case <-tick:
			case <-done:
				return
			}
		}
	}()
	return func() { close(done); <-stopped }
}
