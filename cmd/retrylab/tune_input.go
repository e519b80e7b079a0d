package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/timing/observed"
	"github.com/retrylab/retrylab/internal/tune"
)

const (
	// Below minWithin, the lab's own overhead would decide.
	minWithin, maxWithin = 20 * time.Millisecond, 5 * time.Minute
	// maxRealTime bounds the load of the real rounds.
	maxRealTime = 15 * time.Minute
)

// percentage is written 99.9 or 99.9%.
type percentage float64

func (p *percentage) UnmarshalText(text []byte) error {
	number, err := strconv.ParseFloat(strings.TrimSuffix(string(text), "%"), 64)
	if err != nil || !(number > 1 && number <= 100) { // 0.99 is surely meant as a share
		return fmt.Errorf("%q is not a percentage above 1 and up to 100, such as 99.9", text)
	}
	*p = percentage(number)
	return nil
}

// timeUnit is written s or ms.
type timeUnit time.Duration

func (u *timeUnit) UnmarshalText(text []byte) error {
	if *u = timeUnit(observed.ParseUnit(string(text))); *u == 0 {
		return fmt.Errorf("%q is not s, ms, us or ns", text)
	}
	return nil
}

// AfterApply runs once kong has asked for the flags that are required.
func (c *tuneCmd) AfterApply() error {
	switch {
	case c.Within < minWithin || c.Within > maxWithin:
		return fmt.Errorf("--within must be from %s to %gm, such as 1s", minWithin, maxWithin.Minutes())
	case !(c.MaxLoad >= 1 && c.MaxLoad <= 100):
		return errors.New("--max-load must be from 1 to 100, such as 1.2: the first attempt counts")
	case c.LatencyUnit != 0 && c.Latency == "":
		return errors.New("--latency-unit needs --latency")
	default:
		return nil
	}
}

func (c *tuneCmd) goal() tune.Goal {
	share, _ := strconv.ParseFloat(fmt.Sprintf("%fe-2", c.Success), 64) // dividing would make 99.9 into 0.9990000000000001
	return tune.Goal{Within: lane.Duration(c.Within), Success: share, MaxLoad: c.MaxLoad}
}

// load refuses at once all that would fail after the search. The notes are about the latencies.
func (c *tuneCmd) load() (s *scenario.Scenario, notes []string, err error) {
	if s, err = scenario.Open(c.Scenario); err != nil {
		return nil, nil, err
	}
	var work *lane.Latency
	if c.Latency != "" {
		latencies, err := c.readLatencies()
		if err != nil {
			return nil, nil, fmt.Errorf("--latency %s: %w", c.Latency, err)
		}
		work, notes = &latencies.Distribution, latencies.Notes
	}
	if s, err = tune.Prepare(c.Scenario, s, work); err != nil {
		return nil, nil, err
	}
	if c.Seed != nil {
		s.Seed = lane.Seed(*c.Seed)
	}
	if err := tune.Check(s); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", c.Scenario, err)
	}
	if length := tune.RealTime(s, c.goal()); length > maxRealTime && !c.NoVerify {
		return nil, nil, fmt.Errorf("%s: load.duration: the run on real sockets would take %s, and may take %s; shorten the duration, or add --no-verify",
			c.Scenario, length, maxRealTime)
	}
	if c.Out != "" {
		_, err = tune.WithBest(s, s.Lanes[0].Settings.Client)
	}
	if refusal, ok := errors.AsType[*scenario.Error](err); ok { // its line is one of the text to be written
		return nil, nil, fmt.Errorf("--out cannot add the lane best: %s. %s", refusal.Message, refusal.Remedy)
	}
	return s, notes, err
}

func (c *tuneCmd) readLatencies() (observed.Latencies, error) {
	file, err := os.Open(c.Latency)
	if err != nil {
		return observed.Latencies{}, errors.Unwrap(err) // the caller names the file
	}
	defer file.Close()
	latencies, err := observed.Read(file, time.Duration(c.LatencyUnit))
	// A tenth of the failures that the goal allows is too little to change the answer.
	if err == nil && c.Within > latencies.Bound && latencies.Beyond > (1-c.goal().Success)/10 {
		err = fmt.Errorf("%.3g%% of the requests took longer than the last bound, %s, so it is not known whether they end within %s; "+
			"add higher buckets, or lower --within", 100*latencies.Beyond, latencies.Bound, c.Within)
	}
	return latencies, err
}
