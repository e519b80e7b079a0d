package main

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/retrylab/retrylab/internal/launch"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/internal/view/picture"
	"github.com/retrylab/retrylab/internal/view/web"
	"github.com/retrylab/retrylab/loadgen"
	"github.com/retrylab/retrylab/loadgen/history"
)

// chartedSeconds is the most of a round's end that the charts of --html show.
const chartedSeconds = 3600

// runLanes returns the report if there is one, even beside an error. html is nil without --html.
func (c *runCmd) runLanes(ctx context.Context, term terminal, s *scenario.Scenario, options launch.Options, html *output) (*report.Report, error) {
	var charts *history.Recorder
	if html != nil {
		charts = history.NewRecorder(chartedSeconds)
	}
	round, err := c.play(ctx, term, s, options, charts)
	if err != nil {
		return nil, err
	}
	r := round.Report
	if html != nil {
		scene := web.Scene{Plan: s.Plan(), First: r, Latest: r, History: charts.History()}
		err = html.keep(web.WriteFile(html, scene, round))
	}
	if c.JSON {
		return r, errors.Join(err, printJSON(term.out, r))
	}
	return r, errors.Join(err, view.Terminal{Out: term.out, Color: term.color, Lesson: s.Lesson.Lesson}.Report(r, round.Shown))
}

// play starts the services, plays one round and stops them. charts, if not nil, follows the round.
func (c *runCmd) play(ctx context.Context, term terminal, s *scenario.Scenario, options launch.Options, charts *history.Recorder) (picture.Round, error) {
	progress := view.NewProgress(term.err, term.interactive)
	defer progress.Stop()
	progress.Update("starting the services", 0, 0)
	system, err := launch.Start(ctx, options)
	if err != nil {
		return picture.Round{}, err
	}
	defer system.Stop()
	var round *loadgen.Round
	if first := (loadgen.Options{Number: 1, Sample: c.Sample}); charts == nil {
		round, err = system.Generator.Start(ctx, s, first)
	} else {
		round, err = charts.Start(ctx, system.Generator, s, first)
	}
	if err != nil {
		return picture.Round{}, err
	}
	defer every(100*time.Millisecond, func() {
		if ended, total := round.Progress(); ended < total {
			progress.Update("playing "+s.Name, ended, total)
		} else {
			progress.Update("sealing and auditing", 0, 0)
		}
	})()
	auditing, stop := afterInterrupt(ctx)
	defer stop()
	result, err := audit(auditing, round, charts)
	if err != nil {
		return picture.Round{}, err
	}
	drawn := picture.Round{Report: result.Report, Shown: system.Spotlight(s, result)}
	if charts != nil {
		drawn.Records = result.Records()
	}
	return drawn, nil
}

func audit(ctx context.Context, round *loadgen.Round, charts *history.Recorder) (*loadgen.Result, error) {
	if charts == nil {
		return round.Audit(ctx)
	}
	tick := func() { _ = charts.Tick(ctx) } // what a service could not tell comes with the audit
	defer tick()
	defer every(time.Second, tick)()
	return charts.Audit(ctx, round)
}

// every calls do at each interval, until the function that it returns is called.
func every(interval time.Duration, do func()) (stop func()) {
	done := make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for ticks := time.Tick(interval); ; do() {
			select {
			case <-ticks:
			case <-done:
				return
			}
		}
	})
	return func() { close(done); ticking.Wait() }
}
