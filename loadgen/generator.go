// Package loadgen plays a scenario's rounds. An intent is one customer's purchase, however many
// attempts it takes. A lane is one policy, and a round sends the same intents through every lane.
//
// To follow one request:
//
//  1. Start (round.go) opens each lane at the services.
//  2. play (play.go) waits until an intent is due.
//  3. place (customer.go) sends it to the gateway, through the lane's client, which does the retries.
//  4. Each service passes it through the middlewares of server.Handle, to handler.place in services/gateway
//     and then in services/orders, whose store commits the order.
//  5. seal (play.go) closes the round at each service, so that no more orders can come.
//  6. Audit (audit.go) compares what the client believes of each Intent with the stored orders: the ledger.
package loadgen

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/client"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report/metrics"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/internal/tracing/export"
)

// URLs says where the services are. Payments may be empty if no lane takes payments.
type URLs struct{ Gateway, GatewayTLS, Orders, Payments string }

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
	// Trust has the certificate of the gateway's TLS port. Set it before the first round.
	Trust *tls.Config
	// Log gets the errors behind a spoiled round that are too detailed for its report. By default it drops them.
	Log *slog.Logger

	signer  *lane.Signer
	tracing *export.Tracing
	tracer  trace.Tracer
	metrics *metrics.Metrics
	gateway *client.Upstream
	auditor *auditor
	// slots is each lane's semaphore for intents in flight, which rounds that overlap share.
	slots *lane.Cache[int, chan struct{}]

	// A lane's id begins with these two. A new id has new pools and queues, here and in the services.
	id     string
	resets atomic.Int64
}

// New makes a generator. signer must have the services' secret.
func New(urls URLs, signer *lane.Signer, pipeline *export.Tracing) *Generator {
	return &Generator{
		signer: signer, tracing: pipeline, tracer: pipeline.Provider().Tracer(tracing.Scope),
		metrics: metrics.New(shop.Loadgen), gateway: client.New(shop.Gateway, urls.Gateway, pipeline.Provider()),
		auditor: newAuditor(urls), id: randomID(), Log: slog.New(slog.DiscardHandler),
		slots: lane.NewCache(func(size int) chan struct{} { return make(chan struct{}, size) }, nil),
	}
}

// Metrics serves the generator's /metrics.
func (g *Generator) Metrics() http.Handler { return g.metrics.Handler() }

// Reset gives the lanes of later rounds new pools, budgets, breakers and queues.
func (g *Generator) Reset() { g.resets.Add(1) }

func (g *Generator) laneID(scenario, lane string) string {
	return fmt.Sprintf("%s-%d:%s:%s", g.id, g.resets.Load(), scenario, lane)
}

// Close closes the generator's idle connections.
func (g *Generator) Close() {
	g.gateway.Close()
	g.auditor.client.CloseIdleConnections()
}

func randomID() string { return rand.Text()[:12] }

// flush exports the generator's own spans.
func (g *Generator) flush(ctx context.Context) {
	_ = g.tracing.Flush(ctx) // what could not be sent is counted as dropped
}
