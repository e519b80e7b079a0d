package main

import (
	"context"
	"path/filepath"
	"time"
)

// tenfold is the target of a job that is ten times as large: it may take ten times as long.
const tenfold = 10

// growth times what `run` does beside sending load, at one size and at ten times it.
func (b *bench) growth(ctx context.Context) ([]row, error) {
	instant := func(lanes int) load { return load{Rate: 1000, Duration: time.Millisecond, Lanes: lanes} }
	brief := func(rate, lanes int) load { return load{Rate: rate, Duration: time.Second, Lanes: lanes} }
	beyondLoad := func(l load, p played) time.Duration { return p.wall - l.Duration }
	ownCPU := func(_ load, p played) time.Duration { return p.ownCPU }
	spans := []string{"--sample=1", "--spans", filepath.Join(b.dir, "spans.jsonl")}
	allCPU := func(_ load, p played) time.Duration { return p.allCPU }
	with := func(client string, rate int) load {
		return load{Rate: rate, Duration: 2 * time.Second, Lanes: 1, Client: client}
	}
	const http3, hedged = "protocol: http3", "attempts: 2, hedge: {after: 1ms}"
	html := []string{"--html", filepath.Join(b.dir, "report.html")}
	var rows []row
	for _, job := range []struct {
		what         string
		large, usual load
		cost         func(load, played) time.Duration
		flags        []string
	}{
		{"start-up to exit, 10 lanes of one intent against 1", instant(10), instant(1), beyondLoad, nil},
		{"start-up and audit, 3000 intents against 300", brief(1000, 3), brief(100, 3), beyondLoad, nil},
		{"start-up and audit, 30000 intents against 3000", load{Rate: 1000, Duration: 10 * time.Second, Lanes: 3}, brief(1000, 3), beyondLoad, nil},
		{"CPU of run --spans, 3000 intents against 300", brief(1000, 3), brief(100, 3), ownCPU, spans},
		{"start-up, audit and --html, 3000 intents against 300", brief(1000, 3), brief(100, 3), beyondLoad, html},
		{"start-up, audit and --html, 10 lanes against 1", brief(50, 10), brief(50, 1), beyondLoad, html},
		{"CPU of a run over HTTP/3, 2000 intents against 200", with(http3, 1000), with(http3, 100), allCPU, nil},
		{"CPU of a run that hedges, 2000 intents against 200", with(hedged, 1000), with(hedged, 100), allCPU, nil},
	} {
		timed := func(l load) func() (float64, error) {
			return func() (float64, error) {
				p, err := b.playWhole(ctx, l, job.flags...)
				return milliseconds(job.cost(l, p)), err
			}
		}
		times, err := interleave(3, timed(job.large), timed(job.usual))
		if err != nil {
			return nil, err
		}
		if job.usual == instant(1) {
			rows = append(rows, row{"a run of one intent", "ms", times[1], nil, atMost(1000)})
		}
		rows = append(rows, row{job.what, "ms", times[0], times[1], atMost(tenfold)})
	}
	return rows, nil
}
