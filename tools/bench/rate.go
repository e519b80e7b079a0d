package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"path/filepath"
	"slices"
	"time"
)

const (
	rateTurns = 3
	holdTime  = 10 * time.Second
	probeTime = 2 * time.Second
	// A rate is held if every order is confirmed, no span is dropped, and these hold at the 99th
	// percentile. The first is where the report warns.
	maxLagMs, maxLatencyMs = 100, 250
	// step is the distance between two rates that the search tells apart.
	step = 1.05
	// nearby is how far a turn's rate may be from that of the turn before.
	nearby = 1.4
	// baselineCommit has its own span exporter and heap tuning. The ratios to it are what stock parts cost.
	baselineCommit = "756db40"
	// scenarioLimit is the most intents a second that a scenario may have.
	scenarioLimit = 20_000
	lowestRate    = 1000
)

// A search narrows in on the highest rate that a chain holds. Short probes double and bisect, and
// then the rate comes down a step at a time until it lasts the whole time.
type search struct {
	name      string
	play      func(load) (played, error)
	ceiling   float64
	low, high float64 // low is yet to be disproved
	// Each turn adds the rate that it held, and the microseconds that a request took at that rate.
	rates, cpu samples
}

func (b *bench) rate(ctx context.Context) ([]row, error) {
	earlier, err := b.buildAt(ctx, baselineCommit)
	if err != nil {
		return nil, err
	}
	product := func(b *bench, name, sample string) *search {
		return &search{name: name, ceiling: scenarioLimit, play: func(l load) (played, error) { return b.play(ctx, l, "--sample="+sample) }}
	}
	bare := &search{name: "the bare chain", ceiling: 80_000, play: func(l load) (played, error) { return playBare(ctx, l) }}
	untraced, untracedBefore := product(b, "no trace", "0"), product(earlier, "no trace at "+baselineCommit, "0")
	traced, tracedBefore := product(b, "every trace", "1"), product(earlier, "every trace at "+baselineCommit, "1")
	searches := []*search{bare, untraced, untracedBefore, traced, tracedBefore}
	for turn := 1; turn <= rateTurns; turn++ {
		for _, s := range searches {
			s.restart()
		}
		for pending := slices.Clone(searches); len(pending) > 0; {
			for _, s := range pending {
				if err := s.advance(); err != nil {
					return nil, fmt.Errorf("%s: %w", s.name, err)
				}
			}
			pending = slices.DeleteFunc(pending, func(s *search) bool { return len(s.rates) == turn })
		}
	}
	const cpu = "  CPU a request at those rates, all processes"
	return []row{
		{"rate held with no trace, against " + baselineCommit, "/s", untraced.rates, untracedBefore.rates, atLeast(0.85)},
		{cpu, "µs", untraced.cpu, untracedBefore.cpu, target{}},
		{"rate held with every trace, against " + baselineCommit, "/s", traced.rates, tracedBefore.rates, atLeast(0.75)},
		{cpu, "µs", traced.cpu, tracedBefore.cpu, target{}},
		{"rate held with no trace, against the bare chain", "/s", untraced.rates, bare.rates, atLeast(0.5)},
		{cpu, "µs", untraced.cpu, bare.cpu, target{}},
	}, nil
}

// buildAt builds retrylab as it was at a commit of this repository.
func (b *bench) buildAt(ctx context.Context, commit string) (*bench, error) {
	source := filepath.Join(b.dir, commit)
	earlier := &bench{dir: b.dir, retrylab: filepath.Join(source, "retrylab")}
	for _, args := range [][]string{
		{"git", "-C", repository, "archive", "--prefix", commit + "/", "-o", source + ".tar", commit},
		{"tar", "-C", b.dir, "-xf", source + ".tar"},
		{"go", "build", "-C", source, "-o", earlier.retrylab, "./cmd/retrylab"},
	} {
		if _, err := execute(command(ctx, args[0], args[1:]...)); err != nil {
			return nil, err
		}
	}
	return earlier, nil
}

// restart begins a turn. A later one searches around the rate of the one before.
func (s *search) restart() {
	s.low, s.high = lowestRate, s.ceiling
	if len(s.rates) > 0 {
		last := s.rates[len(s.rates)-1]
		s.low, s.high = last/nearby, min(last*nearby, s.ceiling)
	}
}

// advance makes the search's next trial.
func (s *search) advance() error {
	l := load{Rate: int(s.low), Duration: holdTime, Lanes: 1}
	if s.high > s.low*step {
		l.Rate, l.Duration = int(min(math.Sqrt(s.low*s.high), 2*s.low)), probeTime
	}
	p, err := s.play(l)
	if err != nil {
		return err
	}
	held := p.whole(l) == nil && p.Lag <= maxLagMs && p.Latency <= maxLatencyMs
	cpu := microsecondsEach(p.allCPU, l.intents())
	log.Printf("%s, %d/s for %s: held %t, %d unconfirmed, %d spans dropped, p99 lag %.0f ms and latency %.0f ms, CPU %.0f µs a request",
		s.name, l.Rate, l.Duration, held, l.intents()-p.Confirmed, p.SpansDropped, p.Lag, p.Latency, cpu)
	switch rate := float64(l.Rate); {
	case held && l.Duration == holdTime:
		s.rates, s.cpu = append(s.rates, rate), append(s.cpu, cpu)
	case held:
		s.low = rate
	case l.Duration == probeTime:
		s.high = rate
	case rate < lowestRate:
		return fmt.Errorf("not even %d a second is held; is the machine busy?", l.Rate)
	default:
		s.low, s.high = math.Floor(rate/step), 0
	}
	return nil
}
