package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/retrylab/retrylab/internal/junit"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/launch"
	"github.com/retrylab/retrylab/internal/launch/stack"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/internal/view"
)

type runCmd struct {
	Scenario string   `arg:"" name:"name|file" help:"A lesson (see: retrylab scenarios) or a scenario file."`
	Command  []string `arg:"" optional:"" passthrough:"partial" name:"command" help:"After --: your own client, to run in place of the load generator."`

	JSON          bool           `name:"json" help:"Print the report alone, as JSON."`
	HTML          string         `name:"html" placeholder:"FILE" help:"Write a picture of the round, its charts and its traces to FILE, as one self-contained page."`
	Spans         string         `placeholder:"FILE" help:"Write every span to FILE as OTLP/JSON, an export request a line."`
	JUnit         string         `name:"junit" placeholder:"FILE" help:"Write each rule's result to FILE as JUnit XML."`
	Seed          *uint64        `placeholder:"N" help:"Use another seed."`
	Rate          *float64       `placeholder:"N" help:"Intents a second in each lane."`
	Duration      *time.Duration `placeholder:"TIME" help:"How long the load lasts, such as 10s."`
	Sample        *float64       `placeholder:"RATIO" help:"Share of intents to trace, from 0 to 1 (default: all, up to 300 a second)."`
	GatewayListen address        `placeholder:"ADDRESS" help:"The gateway's address (default: a free port)."`
	GuestTimeout  *time.Duration `placeholder:"TIME" help:"How long your own client may run (default: 5m)."`
}

func (c *runCmd) Validate() error {
	switch {
	case c.Sample != nil && !(*c.Sample >= 0 && *c.Sample <= 1):
		return errors.New("--sample must be from 0 to 1, such as 0.1")
	case c.Rate != nil && !(*c.Rate > 0):
		return errors.New("--rate must be above 0, such as 50")
	case c.Duration != nil && *c.Duration <= 0:
		return errors.New("--duration must be above 0, such as 10s")
	case c.HTML != "" && len(c.Command) > 0:
		return errors.New("--html draws a scenario's lanes, and cannot be used with a guest; use --json or --spans")
	default:
		return c.validateGuest()
	}
}

func (c *runCmd) Run(ctx context.Context, term terminal) error {
	s, err := c.load()
	if err != nil {
		return exitWith(exitUsage, err)
	}
	html, err := openOutput(ctx, "--html", c.HTML)
	if err != nil {
		return err
	}
	defer html.close()
	spans, err := openOutput(ctx, "--spans", c.Spans)
	if err != nil {
		return err
	}
	defer spans.close()
	results, err := openOutput(ctx, "--junit", c.JUnit)
	if err != nil {
		return err
	}
	defer results.close()
	options := launch.Options{GatewayListen: string(c.GatewayListen), Payments: s.Pays(), Stderr: term.err, Log: term.log()}
	if s.UsesHTTP3() && len(c.Command) == 0 {
		options.TLSListen = stack.AnyPort
	}
	var writer *traces.Writer
	if spans != nil {
		writer = traces.NewWriter(spans)
		defer writer.Close() // or a pipe would be left with half a line
		options.Tee = writer.Write
	}

	var audited *report.Report
	if len(c.Command) > 0 {
		audited, err = c.runGuest(ctx, term, s, options)
	} else {
		audited, err = c.runLanes(ctx, term, s, options, html)
	}
	if audited != nil && spans != nil {
		if err := spans.keep(writer.Close()); err != nil {
			return err
		}
	}
	if err := c.writeJUnit(results, s, audited, err); err != nil {
		return err
	}
	switch {
	case ctx.Err() != nil:
		return errInterrupted
	case audited != nil && len(audited.Spoiled) > 0:
		return errSpoiled
	case err == nil && !audited.Passed:
		return errFailed
	default:
		return err
	}
}

// writeJUnit also records a run that ended with no report, so that CI does not read an earlier pass.
func (c *runCmd) writeJUnit(file *output, s *scenario.Scenario, audited *report.Report, failure error) error {
	if audited != nil {
		return file.keepJUnit(view.JUnit(audited, len(c.Command) > 0))
	}
	if exit, ok := errors.AsType[exitError](failure); ok && exit.err != nil {
		failure = exit.err
	}
	return file.keepJUnit(junit.Error(s.Name, failure))
}

func (c *runCmd) load() (*scenario.Scenario, error) {
	s, err := scenario.Open(c.Scenario)
	if err != nil {
		return nil, err
	}
	if c.Seed != nil {
		s.Seed = lane.Seed(*c.Seed)
	}
	return s, s.Override(orZero(c.Rate), orZero(c.Duration))
}

func orZero[T float64 | time.Duration](flag *T) T {
	if flag == nil {
		return 0
	}
	return *flag
}

// afterInterrupt returns a context that outlasts the first Ctrl-C, which asks for the audit so
// far, and ends with a second one.
func afterInterrupt(ctx context.Context) (context.Context, context.CancelFunc) {
	outlasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() {
		// One key press can arrive twice, when a parent such as make passes it on.
		time.Sleep(300 * time.Millisecond)
		again, stop := signal.NotifyContext(outlasting, os.Interrupt, syscall.SIGTERM)
		defer stop()
		<-again.Done()
		cancel()
	})
	return outlasting, cancel
}
