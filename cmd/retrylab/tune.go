package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/tune"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/internal/view/web"
)

type tuneCmd struct {
	Scenario string `arg:"" name:"file" help:"A scenario file, or a lesson. The client of its first lane is tuned."`

	Within      time.Duration `required:"" placeholder:"TIME" help:"Success is a confirmation within this time, such as 1s."`
	Success     percentage    `default:"99" placeholder:"PERCENT" help:"The share of intents that must succeed (default: 99)."`
	MaxLoad     float64       `default:"1.2" placeholder:"RATIO" help:"The most attempts for each intent (default: 1.2)."`
	Latency     string        `placeholder:"FILE" help:"Take the work from a Prometheus histogram in text form, or from one duration a line."`
	LatencyUnit timeUnit      `placeholder:"UNIT" help:"The unit of that file's numbers, if it names none: s, ms, us or ns."`
	Out         string        `placeholder:"FILE" help:"Write the scenario to FILE, with the winner as the lane best."`
	NoVerify    bool          `help:"Leave out the run on real sockets."`
	JSON        bool          `name:"json" help:"Print the answer alone, as JSON."`
	HTML        string        `name:"html" placeholder:"FILE" help:"Write the chart and the answer to FILE, as one self-contained page."`
	Seed        *uint64       `placeholder:"N" help:"Use another seed."`
}

func (c *tuneCmd) Run(ctx context.Context, term terminal) error {
	s, notes, err := c.load()
	if err != nil {
		return exitWith(exitUsage, err)
	}
	html, err := openOutput(ctx, "--html", c.HTML)
	if err != nil {
		return err
	}
	defer html.close()
	out, err := openOutput(ctx, "--out", c.Out)
	if err != nil {
		return err
	}
	defer out.close()

	answer, err := c.search(ctx, term, s)
	if err != nil && ctx.Err() != nil {
		return errInterrupted
	} else if err != nil {
		return err
	}
	answer.Notes = append(answer.Notes, notes...)
	if err := errors.Join(writeBest(out, s, answer), writeTuning(html, answer), c.print(term, answer)); err != nil {
		return err
	}
	switch {
	case answer.Interrupted:
		return errInterrupted
	case answer.Contradicted():
		return exitWith(exitCannotRun, nil)
	case !answer.Met:
		return errFailed
	default:
		return nil
	}
}

// search ends early at a first Ctrl-C, and is given up at a second.
func (c *tuneCmd) search(ctx context.Context, term terminal, s *scenario.Scenario) (*tune.Answer, error) {
	progress := view.NewProgress(term.err, term.interactive)
	defer progress.Stop()
	searching, stop := afterInterrupt(ctx)
	defer stop()
	answer, err := tune.Search(searching, s, tune.Options{Goal: c.goal(), Progress: progress.Update, Hurry: ctx.Done()})
	if err != nil || c.NoVerify || answer.Interrupted {
		return answer, err
	}
	if err = verify(ctx, term, progress, answer); ctx.Err() != nil {
		answer.Interrupted, err = true, nil
	}
	return answer, err
}

func (c *tuneCmd) print(term terminal, answer *tune.Answer) error {
	if c.JSON {
		return printJSON(term.out, answer)
	}
	return view.Terminal{Out: term.out, Color: term.color}.Tuning(answer)
}

func writeBest(out *output, s *scenario.Scenario, answer *tune.Answer) error {
	if out == nil {
		return nil
	}
	if !answer.Met {
		answer.Notes = append(answer.Notes, "--out was not written, since no policy is recommended.")
		return nil
	}
	tuned, err := tune.WithBest(s, answer.Lanes[0].Client)
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	_, err = out.Write(tuned.Source)
	return out.keep(err)
}

func writeTuning(html *output, answer *tune.Answer) error {
	if html == nil {
		return nil
	}
	return html.keep(web.WriteTuning(html, answer))
}
