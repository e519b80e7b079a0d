package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"github.com/retrylab/retrylab/internal/launch/datadir"
	"github.com/retrylab/retrylab/internal/launch/stack"
	"github.com/retrylab/retrylab/internal/shop"
)

// generator holds the whole life of the `run` process, its audit included, against vegeta's.
func (b *bench) generator(ctx context.Context) ([]row, error) {
	l := load{Rate: 2000, Duration: 4 * time.Second, Lanes: 1}
	cost := func(p played, err error) (float64, error) {
		if err == nil {
			err = p.whole(l)
		}
		return microsecondsEach(p.ownCPU, l.intents()), err
	}
	costs, err := interleave(5,
		func() (float64, error) { return cost(b.play(ctx, l, "--sample=0")) },
		func() (float64, error) { return cost(b.playVegeta(ctx, l)) })
	if err != nil {
		return nil, err
	}
	return []row{{"the generator's CPU a request, against vegeta", "µs", costs[0], costs[1], target{}}}, nil
}

func (b *bench) playVegeta(ctx context.Context, l load) (played, error) {
	url, token, stop, err := b.startGateway(ctx)
	if err != nil {
		return played{}, err
	}
	defer stop()
	return playPeer(ctx, vegetaRole, task{l, url, token})
}

// startGateway starts what `run` has: a gateway and an order service on a new data folder.
func (b *bench) startGateway(ctx context.Context) (url, token string, stop func(), err error) {
	data, err := os.MkdirTemp(b.dir, "data")
	if err != nil {
		return "", "", nil, err
	}
	printed, err := execute(command(ctx, b.retrylab, "token", "bench", "--data", data))
	if err != nil {
		return "", "", nil, err
	}
	services, err := stack.Start(ctx, stack.Options{Program: b.retrylab, Data: datadir.Dir(data), Stderr: os.Stderr})
	if err != nil {
		return "", "", nil, err
	}
	return services.Gateway, strings.TrimSpace(string(printed.output)), services.Stop, nil
}

// attack uses vegeta's library with its defaults, and keeps the figures of its report in memory,
// which costs less than its command's stream of results.
func attack(ctx context.Context, t task) played {
	var sent atomic.Int64
	orders := func(target *vegeta.Target) error {
		target.Method, target.URL = http.MethodPost, t.URL+"/orders"
		target.Body = fmt.Appendf(nil, draftJSON, sent.Add(1))
		target.Header = http.Header{"Authorization": {"Bearer " + t.Token}, "Content-Type": {"application/json"}, shop.HeaderKey: {rand.Text()}}
		return nil
	}
	attacker := vegeta.NewAttacker()
	var metrics vegeta.Metrics
	for result := range attacker.Attack(orders, vegeta.Rate{Freq: t.Rate, Per: time.Second}, 0, "") {
		if metrics.Add(result); sent.Load() >= int64(t.intents()) || ctx.Err() != nil {
			attacker.Stop()
		}
	}
	metrics.Close()
	return played{Confirmed: metrics.StatusCodes["201"]}
}
