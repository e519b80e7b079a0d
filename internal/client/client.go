// Package client is how the load generator, the gateway and the order service call the next
// service. It turns a lane's policy into attempts, each sent through otelhttp and phase.
package client

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report/metrics"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/retry"
)

// Upstream is a service as one process calls it. It keeps each lane's pool, budget and breaker
// from round to round.
type Upstream struct {
	to       shop.Service
	url      string
	provider trace.TracerProvider
	pools    *lane.Cache[poolSettings, *pool]
	budgets  *lane.Cache[lane.Budget, *retry.Budget]
	breakers *lane.Cache[lane.Breaker, *retry.Breaker]
}

// New prepares to call the service at url.
func New(to shop.Service, url string, provider trace.TracerProvider) *Upstream {
	return &Upstream{
		to:       to,
		url:      url,
		provider: provider,
		pools: lane.NewCache(
			func(s poolSettings) *pool { return newPool(s, provider) },
			(*pool).close),
		budgets: lane.NewCache(func(b lane.Budget) *retry.Budget { return retry.NewBudget(b.Tokens, b.Refill) }, nil),
		breakers: lane.NewCache(func(b lane.Breaker) *retry.Breaker {
			return retry.NewBreaker(retry.BreakerConfig{FailureRatio: b.FailureRatio, Window: time.Duration(b.Window), OpenFor: time.Duration(b.OpenFor)})
		}, nil),
	}
}

// Close closes the idle connections of every lane.
func (u *Upstream) Close() { u.pools.Close() }

// Options are what only the load generator's client can set.
type Options struct {
	// Via is the URL of a proxy to call in place of the service.
	Via string
	// Secure is called in place of the service over HTTP/3.
	Secure Secure
	// Faults are the lane's, of which some may act in its sockets.
	Faults []lane.Fault
	// Transport may name a flawed HTTP library.
	Transport lane.Transport
	// SkipBody takes a 2xx status for a whole answer.
	SkipBody bool
}

// Client makes one lane's calls to a service in one round.
type Client struct {
	to       shop.Service
	policy   lane.Policy
	options  Options
	limits   phase.Limits
	retries  retry.Policy
	pool     *pool
	recorder *tally.Recorder
}

// Client applies a policy, and counts its attempts with recorder.
func (u *Upstream) Client(laneID string, policy lane.Policy, options Options, recorder *tally.Recorder) *Client {
	t := policy.Timeouts
	c := &Client{
		to: u.to, policy: policy, options: options, recorder: recorder,
		limits: phase.Limits{
			Attempt: time.Duration(t.Attempt), PoolWait: time.Duration(t.PoolWait), Connect: time.Duration(t.Connect),
			Server: time.Duration(t.Server), BodyRead: time.Duration(t.BodyRead), BodyIdle: time.Duration(t.BodyIdle),
		},
		retries: Retries(policy),
		pool:    u.poolFor(laneID, policy, options),
	}
	c.retries.Budget, c.retries.Breaker = u.budgets.For(laneID, policy.Budget), u.breakers.For(laneID, policy.Breaker)
	recorder.Metrics.Watch(metrics.Hop, c.readGauges)
	return c
}

// Retries is a lane's policy in the terms of package retry, but for the budget and the breaker, which have state.
func Retries(policy lane.Policy) retry.Policy {
	backoff := policy.Backoff
	retries := retry.Policy{
		Attempts:         policy.Attempts,
		Deadline:         time.Duration(policy.Deadline),
		Backoff:          retry.Backoff{Kind: backoff.Kind, Base: time.Duration(backoff.Base), Cap: time.Duration(backoff.Cap)},
		IgnoreRetryAfter: policy.RetryAfter == lane.Ignore,
	}
	if policy.Hedge != nil {
		retries.HedgeAfter = time.Duration(policy.Hedge.After)
	}
	return retries
}

// Warm opens the connections that the policy wants beforehand, once in the life of the pool.
func (c *Client) Warm(ctx context.Context) error {
	p := c.pool
	p.warming.Lock()
	defer p.warming.Unlock()
	if p.warm || p.Warm == 0 {
		return nil
	}
	err := p.phases.Warm(ctx, p.url+"/health", p.Warm)
	p.warm = err == nil
	return err
}

// Finish is called once the round's calls have ended.
func (c *Client) Finish(ctx context.Context) {
	if c.pool.keeping != nil {
		c.pool.keeping.Drain(ctx)
	}
}

func (c *Client) readGauges(g metrics.Gauges) {
	stats := c.pool.phases.Stats()
	const connections, help = "pool_connections", "Connections in the lane's pool."
	g.With("state", "open").Set(connections, help, float64(stats.Open))
	g.With("state", "in-use").Set(connections, help, float64(stats.InUse))
	g.Set("pool_waiting", "Attempts that wait for a connection.", float64(stats.Waiting))
	g.Set("pool_size", "The most connections that the pool may have.", float64(c.policy.Pool.Size))
	if budget := c.retries.Budget; budget != nil {
		g.Set("budget_tokens", "Retries left in the budget.", budget.Tokens())
	}
	if breaker := c.retries.Breaker; breaker != nil {
		g.Flag("breaker_open", "1 while the breaker refuses attempts.", breaker.Open())
	}
}
