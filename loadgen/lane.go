package loadgen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/client"
	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report/metrics"
	"github.com/retrylab/retrylab/internal/report/stall"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/shop"
)

const (
	// maxInFlight, shared out among the lanes, bounds memory under overload. An arrival that
	// is beyond it waits, and its wait counts as lag and as latency.
	maxInFlight = 6000
	// maxLag is how far behind the generator may fall before it gives the round up.
	maxLag = 5 * time.Minute
	// defaultDrainTimeout is how long after the last arrival a client with no deadline may go on.
	defaultDrainTimeout = time.Minute
	// sealTimeout is the time that a seal gets beyond the services' own deadlines.
	sealTimeout = 20 * time.Second
	// timeForAudit is how long a round's tokens and orders outlast its load.
	timeForAudit = 10 * time.Minute
)

// ErrNoHTTP3 is part of the error of a round that needs HTTP/3 and cannot have it.
var ErrNoHTTP3 = errors.New("cannot use HTTP/3")

// laneRound is one lane's part in a round.
type laneRound struct {
	*Round
	index    int
	name     string
	settings lane.Settings

	claims        *lane.Claims
	authorization string
	auditorToken  string
	client        *client.Client
	recorder      *tally.Recorder
	timeline      timeline

	// These are the lane's own until it has been sealed.
	intents     []Intent
	interrupted bool
	sealed      tallies
	lags        stall.Log
	warnings    []string
	// spoiled says why the figures are not the lane's own doing.
	spoiled []string
	// proxyBroken means that the user's proxy made the figures meaningless, so the round fails.
	proxyBroken bool
}

func (l *laneRound) warn(format string, values ...any) {
	l.warnings = append(l.warnings, l.named(fmt.Sprintf(format, values...)))
}

func (l *laneRound) spoil(format string, values ...any) {
	l.spoiled = append(l.spoiled, l.named(fmt.Sprintf(format, values...)))
}

func (l *laneRound) named(text string) string {
	if l.guest() {
		return text
	}
	return "lane " + l.name + ": " + text
}

// services lists those that the lane uses, in the order in which they are sealed.
func (l *laneRound) services() []shop.Service {
	if l.settings.Orders.Payment != nil {
		return []shop.Service{shop.Gateway, shop.Orders, shop.Payments}
	}
	return []shop.Service{shop.Gateway, shop.Orders}
}

func (l *laneRound) control(ctx context.Context, service shop.Service, route string, timeout time.Duration) (tally.Tally, error) {
	return fetch[tally.Tally](ctx, l.auditor, request{service: service, route: route, token: l.auditorToken, timeout: timeout})
}

// readTallies asks each of the lane's services for its counts so far. With an error, those of the
// services that did not answer are zero.
func (l *laneRound) readTallies(ctx context.Context) (soFar tallies, err error) {
	soFar = tallies{}
	for _, service := range l.services() {
		counts, failure := l.control(ctx, service, server.ReadTally, readTimeout)
		soFar[service], err = counts, cmp.Or(err, failure)
	}
	return soFar, err
}

// drainTimeout is how long after the last arrival the lane's intents may go on.
func (l *laneRound) drainTimeout() time.Duration {
	if deadline := l.settings.Client.Deadline; deadline > 0 {
		return time.Duration(deadline) + sealTimeout
	}
	return defaultDrainTimeout
}

// prepareTenant gives the lane a fresh tenant, whose tokens last until expires.
func (l *laneRound) prepareTenant(expires time.Time) {
	l.claims = &lane.Claims{
		Tenant: "round:" + randomID(), Expires: expires, LaneID: l.laneID(l.scenario.Name, l.name),
		Scenario: l.scenario.Name, Lane: l.name, Round: l.options.Number, Seed: l.scenario.Seed, Services: l.settings.Services,
		Concealed: l.options.Concealed,
	}
	l.recorder = tally.NewRecorder(l.metrics.Lane(l.claims), tally.Tally{})
}

func (l *laneRound) signAuditor() {
	auditor := *l.claims
	auditor.Auditor = true
	l.auditorToken = l.signer.Sign(&auditor)
}

// prepare gives the lane a tenant and a client.
func (l *laneRound) prepare(expires time.Time) {
	l.prepareTenant(expires)
	l.signAuditor()
	settings := l.settings.Client
	l.client = l.gateway.Client(l.claims.LaneID, settings.Policy, client.Options{
		Via: settings.Via, Secure: l.secureGateway(), Faults: l.settings.Faults, Transport: settings.Transport, SkipBody: !settings.ReadBody,
	}, l.recorder)
}

func (g *Generator) secureGateway() client.Secure {
	return client.Secure{URL: g.auditor.urls.GatewayTLS, Trust: g.Trust}
}

// openServices tells the services of the round: the gateway last, since it lets the load in.
func (l *laneRound) openServices(ctx context.Context) error {
	for _, service := range slices.Backward(l.services()) {
		if l.auditor.urls.of(service) == "" {
			return fmt.Errorf("lane %s takes payments, but there is no payment service", l.name)
		}
		if _, err := l.control(ctx, service, server.OpenRound, readTimeout); err != nil {
			return fmt.Errorf("opening lane %s: %w", l.name, err)
		}
	}
	return nil
}

// open tells the services of the round, and warms the pools.
func (l *laneRound) open(ctx context.Context) error {
	if err := l.openServices(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	if err := l.reachProxy(ctx); err != nil {
		return err
	}
	if l.settings.Client.Protocol == lane.HTTP3 {
		if err := l.secureGateway().Reach(ctx); err != nil {
			return fmt.Errorf("lane %s %w: %w. Scenarios without `protocol: http3` still play", l.name, ErrNoHTTP3, err)
		}
	}
	if err := l.client.Warm(ctx); err != nil {
		return fmt.Errorf("warming the pool of lane %s: %w", l.name, err)
	}
	return nil
}

// begin sets the lane's clock, which the services read from its token.
func (l *laneRound) begin(start time.Time) {
	claims := *l.claims
	claims.Start = start
	if !l.guest() {
		claims.End = lane.Duration(l.scenario.Load.Duration)
	}
	l.claims, l.authorization = &claims, "Bearer "+l.signer.Sign(&claims)
	l.recorder.Metrics.Watch(metrics.Faults, faultGauges(l.arriving, &claims))
}

// faultGauges tells which kinds of fault can act on the load at the moment.
func faultGauges(arriving context.Context, claims *lane.Claims) func(metrics.Gauges) {
	return func(g metrics.Gauges) {
		active := map[fault.Kind]bool{}
		for _, f := range claims.Faults {
			active[f.Kind] = active[f.Kind] || (arriving.Err() == nil && f.ActiveAt(time.Since(claims.Start)))
		}
		for kind, on := range active {
			g.With("kind", string(kind)).Flag("fault_active", "1 while a fault of this kind can act on the load.", on)
		}
	}
}
