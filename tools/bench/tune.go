package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const tunedScenario = `
load: {rate: 200, duration: %s, arrivals: poisson}
faults:
  - {at: orders, kind: status, status: 503, probability: 0.02}
  - {at: orders, kind: drop-response, probability: 0.005}
lanes:
  - name: today
    client: {attempts: 3, timeouts: {server: 1s}}
    orders: {work: {p50: 80ms, p90: 300ms, p99: 1.2s, p99.9: 4s}, workers: 48}
`

// tune times whole searches, without their run on real sockets.
func (b *bench) tune(ctx context.Context) ([]row, error) {
	var policies, speed, memory samples
	search := func(duration time.Duration) func() (float64, error) {
		return func() (float64, error) {
			file := filepath.Join(b.dir, "tuned.yaml")
			if err := os.WriteFile(file, fmt.Appendf(nil, tunedScenario, duration), 0o600); err != nil {
				return 0, err
			}
			cmd := command(ctx, b.retrylab, "tune", file, "--within=1s", "--no-verify", "--json")
			ended, err := execute(cmd)
			if err != nil {
				return 0, err
			}
			var answer struct {
				Policies float64 `json:"policies_tried"`
				Intents  float64 `json:"intents_simulated"`
			}
			if err = json.Unmarshal(ended.output, &answer); duration == time.Minute {
				policies, speed = append(policies, answer.Policies), append(speed, answer.Intents/1e6/ended.allCPU.Seconds())
				memory = append(memory, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024)
			}
			return ended.wall.Seconds(), err
		}
	}
	times, err := interleave(3, search(time.Minute), search(10*time.Minute))
	if err != nil {
		return nil, err
	}
	reading, err := interleave(3, b.tuneOnList(ctx, 200_000), b.tuneOnList(ctx, 20_000))
	if err != nil {
		return nil, err
	}
	return []row{
		{"tune, 200 intents a second for 60 s", "s", times[0], nil, atMost(10)},
		{"  policies tried", "policies", policies, nil, atLeast(1000)},
		{"  intents that the model plays in a CPU second", "million", speed, nil, atLeast(2)},
		{"  peak memory", "MiB", memory, nil, atMost(200)},
		{"tune, 120000 intents against 12000", "s", times[1], times[0], atMost(12)},
		{"tune --latency, a list of 200000 against 20000", "s", reading[0], reading[1], atMost(tenfold)},
	}, nil
}

// tuneOnList times a short search on a list of latencies.
func (b *bench) tuneOnList(ctx context.Context, latencies int) func() (float64, error) {
	return func() (float64, error) {
		var list []byte
		random := rand.New(rand.NewPCG(1, 2))
		for range latencies {
			list = fmt.Appendf(list, "%.3fms\n", 20+60*random.ExpFloat64())
		}
		scenario, file := filepath.Join(b.dir, "tuned.yaml"), filepath.Join(b.dir, "latencies.txt")
		if err := errors.Join(os.WriteFile(scenario, fmt.Appendf(nil, tunedScenario, 5*time.Second), 0o600), os.WriteFile(file, list, 0o600)); err != nil {
			return 0, err
		}
		return b.timed(ctx, "tune", scenario, "--latency", file, "--within=1s", "--no-verify")()
	}
}
