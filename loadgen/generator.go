// Package loadgen plays a scenario's rounds: it sends each lane's intents, records what the
// client believes of them, seals the round, and audits that belief against the ledger.
//
// To follow one request: Start (round.go) opens each lane at the services. play (play.go) waits until
// an intent is due. place (customer.go) sends it through the lane's client to the gateway. When all have
// ended, seal (play.go) closes the round, and Audit (audit.go) compares each Intent with the ledger.
package loadgen

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/client"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report/metrics"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/spans"
	"github.com/retrylab/retrylab/internal/tracing/telemetry"
)

// URLs says where the services are. Payments may be empty if no lane takes payments.
type URLs struct{ Gateway, Orders, Payments string }

func (u URLs) of(service shop.Service) string {
	switch service {
	case shop.Gateway:
		return u.Gateway
	case shop.Orders:
		return u.Orders
	default:
		return u.Payments
	}
}

// Generator plays rounds against one set of services. Its lanes' pools, budgets and breakers,
// and the services' own for those lanes, outlive rounds.
type Generator struct {
	signer  *lane.Signer
	tracing *telemetry.Tracing
	tracer  trace.Tracer
	metrics *metrics.Metrics
	gateway *client.Upstream
	auditor *auditor
	// slots is each lane's semaphore for intents in flight, which rounds that overlap share.
	slots *lane.Cache[int, chan struct{}]

	mu sync.Mutex
	// epoch is part of every lane's id, so that a new one leaves all lanes' state behind.
	epoch string
}

// New makes a generator. signer must have the services' secret.
func New(urls URLs, signer *lane.Signer, tracing *telemetry.Tracing) *Generator {
	return &Generator{
		signer: signer, tracing: tracing, tracer: tracing.Provider().Tracer(spans.Scope),
		metrics: metrics.New(shop.Loadgen), gateway: client.New(shop.Gateway, urls.Gateway, tracing.Provider()),
		auditor: newAuditor(urls), epoch: randomID(),
		slots: lane.NewCache(func(size int) chan struct{} { return make(chan struct{}, size) }, nil),
	}
}

// Metrics serves the generator's /metrics.
func (g *Generator) Metrics() http.Handler { return g.metrics.Handler() }

// Reset gives the lanes of later rounds new pools, budgets, breakers and queues.
func (g *Generator) Reset() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.epoch = randomID()
}

func (g *Generator) laneID(scenario, lane string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.epoch + ":" + scenario + ":" + lane
}

// Close closes the generator's idle connections.
func (g *Generator) Close() {
	g.gateway.Close()
	g.auditor.client.CloseIdleConnections()
}

func randomID() string { return rand.Text()[:12] }

// flush sends the generator's own spans on.
func (g *Generator) flush(ctx context.Context) {
	_ = g.tracing.Flush(ctx) // what could not be sent is counted as dropped
}
