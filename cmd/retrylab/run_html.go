package main

import (
	"bufio"
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/internal/view/web"
	"github.com/retrylab/retrylab/loadgen"
	"github.com/retrylab/retrylab/loadgen/history"
)

// chartedSeconds is the most of a round's end that the charts show.
const chartedSeconds = 3600

// htmlPage follows a round for --html. A nil one plays the round, and writes nothing.
type htmlPage struct {
	out      *output
	recorder *history.Recorder
}

func newPage(out *output) *htmlPage {
	if out == nil {
		return nil
	}
	return &htmlPage{out, history.NewRecorder(chartedSeconds)}
}

func (p *htmlPage) start(ctx context.Context, g *loadgen.Generator, s *scenario.Scenario, options loadgen.Options) (*loadgen.Round, error) {
	if p == nil {
		return g.Start(ctx, s, options)
	}
	return p.recorder.Start(ctx, g, s, options)
}

func (p *htmlPage) audit(ctx context.Context, round *loadgen.Round) (*loadgen.Result, error) {
	if p == nil {
		return round.Audit(ctx)
	}
	audited := make(chan struct{})
	var ticking sync.WaitGroup
	defer ticking.Wait()
	defer close(audited)
	ticking.Go(func() {
		for ticks, last := time.Tick(time.Second), false; !last; {
			select {
			case <-ticks:
			case <-audited:
				last = true
			}
			_ = p.recorder.Tick(ctx) // what a service could not tell comes with the audit
		}
	})
	return p.recorder.Audit(ctx, round)
}

func (p *htmlPage) write(s *scenario.Scenario, r *report.Report, shown []traces.Shown) error {
	if p == nil {
		return nil
	}
	buffered := bufio.NewWriter(p.out)
	err := web.WriteFile(buffered, web.Scene{Plan: s.Plan(), First: r, Latest: r, History: p.recorder.History()}, shown)
	return p.out.keep(cmp.Or(err, buffered.Flush()))
}
