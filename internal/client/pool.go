package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/client/flawed"
	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/phase/h3"
)

type poolSettings struct {
	lane.Pool
	protocol lane.Protocol
	library  lane.Transport
	skipBody bool
	url      string
	trust    *tls.Config
	inSocket fault.InSocket // nil unless a fault acts on datagrams
}

type pool struct {
	poolSettings
	phases    *phase.Transport
	transport http.RoundTripper
	keeping   *flawed.KeepingPool // nil unless that is the library
	sender    atomic.Pointer[sender]

	warming sync.Mutex
	warm    bool
}

func (u *Upstream) poolFor(laneID string, policy lane.Policy, options Options) *pool {
	settings := poolSettings{Pool: policy.Pool, protocol: policy.Protocol, library: options.Transport, skipBody: options.SkipBody, url: cmp.Or(options.Via, u.url)}
	if policy.Protocol == lane.HTTP3 {
		settings.url, settings.trust, settings.inSocket = options.Secure.URL, options.Secure.Trust, inSocket(options.Faults)
	}
	settings.url = strings.TrimSuffix(settings.url, "/")
	if options.Transport == lane.TransportKeeping {
		return newPool(settings, u.provider) // for one round, so that no answer reaches a customer of the next
	}
	return u.pools.For(laneID, &settings)
}

func newPool(settings poolSettings, provider trace.TracerProvider) *pool {
	p := &pool{poolSettings: settings}
	config := phase.Config{
		PoolSize: p.Size, PoolIdle: time.Duration(p.Idle), NoReuse: !p.Reuse, HTTP2: p.protocol == lane.HTTP2,
		TLS: p.trust, Dial: p.dial, Wrap: p.wrap, TracerProvider: provider,
	}
	if p.protocol == lane.HTTP3 {
		config.Protocol = h3.Protocol{}
	}
	p.phases = phase.NewTransport(config)
	p.transport = tracing.Client(provider, annotating(p.phases))
	return p
}

func (p *pool) wrap(base *http.Transport) http.RoundTripper {
	base.Proxy = nil               // a proxy from the environment would be part of every result
	base.DisableCompression = true // no service compresses
	var next http.RoundTripper = base
	switch p.library {
	case lane.TransportGoDefault:
		next = flawed.Resending(base)
	case lane.TransportKeeping:
		p.keeping = flawed.NewKeepingPool(base)
		next = p.keeping
	}
	if p.skipBody && p.protocol == lane.HTTP1 {
		return flawed.NotDraining(next)
	}
	return next
}

func (p *pool) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := dial(ctx, network, address)
	if err != nil || p.inSocket == nil {
		return conn, err
	}
	return p.inSocket.Wrap(conn, p.drawDatagram), nil
}

func (p *pool) close() {
	p.sender.Store(nil) // a server that misses the last datagram would wait for this client when it stops
	p.phases.CloseIdleConnections()
}
