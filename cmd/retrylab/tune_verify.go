package main

import (
	"context"
	"time"

	"github.com/retrylab/retrylab/internal/launch"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/tune"
	"github.com/retrylab/retrylab/internal/tune/model"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/loadgen"
)

// verify plays the answer's lanes on real sockets, and gives it what was measured.
func verify(ctx context.Context, term terminal, progress *view.Progress, answer *tune.Answer) error {
	progress.Update("starting the services", 0, 0)
	system, err := launch.Start(ctx, launch.Options{Stderr: term.err, Log: term.log()})
	if err != nil {
		return err
	}
	defer system.Stop()
	intents, played := answer.Load.Intents(), 0
	for i, s := range answer.RealRounds() {
		round, err := system.Generator.Start(ctx, s, loadgen.Options{Number: i + 1, Sample: new(0.0)})
		if err != nil {
			return err
		}
		stop := every(100*time.Millisecond, func() {
			ended, _ := round.Progress()
			progress.Update("playing on real sockets", played+ended, intents*len(answer.Lanes))
		})
		result, err := round.Audit(ctx)
		if stop(); err != nil || ctx.Err() != nil {
			return err
		}
		played += intents * len(s.Lanes)
		answer.Spoiled = append(answer.Spoiled, result.Report.Spoiled...)
		for j, l := range result.Report.Lanes {
			counts := model.Counts{Intents: intents, Attempts: l.Attempts}
			for _, intent := range result.Intents[j] {
				if intent.Belief == report.Confirmed && intent.Latency <= time.Duration(answer.Goal.Within) {
					counts.Confirmed++
				}
			}
			answer.Measure(l.Name, counts)
		}
	}
	return nil
}
