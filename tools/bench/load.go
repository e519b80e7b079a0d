package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/retrylab/retrylab/internal/report"
)

// A load is evenly spaced orders with no faults, under the default policies.
type load struct {
	Rate     int // a second, in each lane
	Duration time.Duration
	Lanes    int
	Payments bool
	Client   string // the lanes' settings, in YAML
}

func (l load) intents() int { return int(float64(l.Rate)*l.Duration.Seconds()) * l.Lanes }

// scenario writes the load as a scenario file, and returns its path.
func (b *bench) scenario(l load) (string, error) {
	text := fmt.Sprintf("name: bench\nload: {rate: %d, duration: %s, arrivals: even}\n", l.Rate, l.Duration)
	if l.Payments {
		text += "defaults: {orders: {payment: {key: derived}}}\n"
	}
	text += "lanes:\n"
	for i := range l.Lanes {
		text += fmt.Sprintf("  - {name: lane-%d, client: {%s}}\n", i+1, l.Client)
	}
	path := filepath.Join(b.dir, "bench.yaml")
	return path, os.WriteFile(path, []byte(text), 0o600)
}

// played is how a load went, whoever sent it.
type played struct {
	outcome
	Confirmed, SpansDropped int
	Spoiled                 bool
	// Lag and Latency are in milliseconds from the schedule, at the 99th percentile of the worst lane.
	Lag, Latency float64
}

// play sends a load with `retrylab run`.
func (b *bench) play(ctx context.Context, l load, flags ...string) (p played, err error) {
	path, err := b.scenario(l)
	if err != nil {
		return p, err
	}
	p.outcome, err = execute(command(ctx, b.retrylab, append([]string{"run", path, "--json"}, flags...)...))
	if err != nil && len(p.output) == 0 { // a round that was too much for the machine still has a report
		return p, err
	}
	var r struct {
		Passed       bool
		SpansDropped int `json:"spans_dropped"`
		Lanes        []struct {
			Belief  report.Beliefs
			Lost    int
			Lag     report.Spread `json:"lag_ms"`
			Latency report.Spread `json:"latency_ms"`
		}
	}
	err = json.Unmarshal(p.output, &r)
	p.SpansDropped, p.Spoiled = r.SpansDropped, !r.Passed
	for _, lane := range r.Lanes {
		p.Confirmed += lane.Belief.Confirmed - lane.Lost
		p.Lag, p.Latency = max(p.Lag, lane.Lag.P99), max(p.Latency, lane.Latency.P99)
	}
	return p, err
}

// playWhole is play for a load that is within reach: figures of one that failed would mislead.
func (b *bench) playWhole(ctx context.Context, l load, flags ...string) (played, error) {
	p, err := b.play(ctx, l, flags...)
	if err == nil {
		err = p.whole(l)
	}
	return p, err
}

func (p played) whole(l load) error {
	if p.Spoiled {
		return errors.New("the machine spoiled the round")
	}
	if p.Confirmed < l.intents() || p.SpansDropped > 0 {
		return fmt.Errorf("%d of %d orders were confirmed, and %d spans dropped", p.Confirmed, l.intents(), p.SpansDropped)
	}
	return nil
}
