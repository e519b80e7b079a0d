package phase

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"
)

const (
	defaultPoolSize     = 100
	defaultPoolIdle     = 30 * time.Second
	defaultConnectLimit = 30 * time.Second
)

// Config describes a [Transport]. The zero value is HTTP/1.1, through the
// proxy that the environment names, with no limit but that on connecting.
type Config struct {
	Limits Limits
	// PoolSize bounds the connections to each host; 0 means 100. Over HTTP/2 and
	// HTTP/3, 100 attempts for each of them may be under way, and further ones wait.
	PoolSize int
	// PoolIdle is how long an unused connection is kept; 0 means 30 seconds.
	PoolIdle time.Duration
	// NoReuse gives each attempt a connection of its own.
	NoReuse bool
	// HTTP2 selects HTTP/2: negotiated for https, by prior knowledge for http.
	// An http URL goes to an HTTP proxy as HTTP/1.1.
	HTTP2 bool
	// Protocol, if not nil, is spoken in place of HTTP/1.1 and HTTP/2. For HTTP/3
	// it is h3.Protocol{}.
	Protocol Protocol
	// TLS configures https connections. It is copied.
	TLS *tls.Config
	// Dial opens a connection; nil means a [net.Dialer]. Its context holds the
	// request's values and ends at the Connect limit, or when the attempt fails
	// while it waits for the dial. For TCP evidence on spans, the connection must
	// be a [syscall.Conn], or lead to one through a method NetConn() net.Conn.
	// For HTTP/3 the network is UDP.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)
	// TracerProvider makes the phase spans; nil means that of the span in the
	// request's context. Without a sampled span there, none are made.
	TracerProvider trace.TracerProvider
	// Wrap may tune or wrap the transport beneath the phases, for instance to
	// change Proxy. It must leave the dial functions alone. A wrapper must pass
	// on the request's context and, for Call.BeforeSend, the same Header map.
	Wrap func(*http.Transport) http.RoundTripper
}

func (c *Config) multiplexes() bool { return c.HTTP2 || c.Protocol != nil }

// A Transport is an [http.RoundTripper] that times and limits each phase of an
// attempt. It is safe for concurrent use.
type Transport struct {
	config       Config
	base         *http.Transport
	next         http.RoundTripper // base, or what Config.Wrap made of it
	protocol     http.RoundTripper // the pool of Config.Protocol, or nil
	tracer       trace.Tracer      // nil unless Config has a provider
	pool         poolCounts
	warming      sync.Mutex
	streams      streamLimiter
	mayMultiplex bool // by the Config, or because Wrap turned HTTP/2 on
}

// NewTransport returns a Transport with a connection pool of its own.
func NewTransport(config Config) *Transport {
	if config.PoolSize <= 0 {
		config.PoolSize = defaultPoolSize
	}
	if config.Dial == nil {
		config.Dial = new(net.Dialer).DialContext
	}
	config.HTTP2 = config.HTTP2 && config.Protocol == nil
	protocols := new(http.Protocols)
	protocols.SetHTTP1(!config.HTTP2)
	protocols.SetHTTP2(config.HTTP2)
	protocols.SetUnencryptedHTTP2(config.HTTP2)
	tlsConfig := cmp.Or(config.TLS.Clone(), new(tls.Config))
	tlsConfig.NextProtos = nil // net/http derives them from protocols

	t := &Transport{config: config, streams: streamLimiter{hosts: map[string]*hostStreams{}}}
	if config.TracerProvider != nil {
		t.tracer = config.TracerProvider.Tracer(scopeName)
	}
	t.base = &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           t.dial,
		TLSClientConfig:       tlsConfig,
		Protocols:             protocols,
		MaxConnsPerHost:       config.PoolSize,
		MaxIdleConnsPerHost:   config.PoolSize,
		MaxIdleConns:          max(config.PoolSize, defaultPoolSize),
		IdleConnTimeout:       cmp.Or(max(config.PoolIdle, 0), defaultPoolIdle),
		DisableKeepAlives:     config.NoReuse,
		ExpectContinueTimeout: time.Second,
		HTTP2:                 healthCheck(config.Limits),
	}
	if config.Protocol != nil {
		t.protocol = config.Protocol.NewRoundTripper(t.base)
		t.base.RegisterProtocol("https", t.protocol)
		t.base.RegisterProtocol("http", t.protocol)
	}
	t.next = t.base
	if config.Wrap != nil {
		t.next = config.Wrap(t.base)
	}
	t.base.Proxy = beforeEachSend(t.base.Proxy)
	t.mayMultiplex = t.base.Protocols == nil || t.base.Protocols.HTTP2() || config.multiplexes()
	if config.HTTP2 {
		// Prior knowledge needs HTTP/1.1 off in Protocols, which also takes it out of the
		// TLS offer. Clone makes net/http settle that offer now, so that it can be put back.
		t.base.Clone()
		t.base.TLSClientConfig.NextProtos = []string{"h2", "http/1.1"}
	}
	return t
}

// healthCheck pings an HTTP/2 connection that has been silent for as long as an
// attempt would wait, and closes it if the ping takes as long again. A timeout ends
// only its stream, so every retry would otherwise meet the same dead connection.
func healthCheck(limits Limits) *http.HTTP2Config {
	silence := 15 * time.Second
	for _, limit := range []time.Duration{limits.Server, limits.Attempt} {
		if limit > 0 {
			silence = min(silence, max(limit, time.Second))
		}
	}
	return &http.HTTP2Config{SendPingTimeout: silence, PingTimeout: silence}
}

// RoundTrip sends one attempt. The attempt lasts until its body is read to the
// end or closed. Every error, from here or from the body, is an [*Error].
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	a := t.begin(req)
	resp, err := t.send(&a.request)
	if err != nil {
		return nil, a.finish(err)
	}
	if !a.enter(bodyRead) {
		_ = resp.Body.Close()
		return nil, a.finish(nil)
	}
	resp.Request = req
	if resp.Body != http.NoBody && resp.StatusCode != http.StatusSwitchingProtocols {
		a.body = body{attempt: a, source: resp.Body}
		resp.Body = &a.body
	} else if err := a.finish(nil); err != nil {
		_ = resp.Body.Close()
		return nil, err
	}
	return resp, nil
}

// send passes req on, and returns either an error or a response that has a Body.
func (t *Transport) send(req *http.Request) (*http.Response, error) {
	if t.config.multiplexes() && req.URL != nil {
		if err := t.streams.acquire(req.Context(), req.URL.Host, t.config.PoolSize); err != nil {
			if req.Body != nil {
				_ = req.Body.Close()
			}
			return nil, err
		}
	}
	resp, err := t.next.RoundTrip(req)
	switch { // http.Client allows and refuses the same of a RoundTripper
	case err != nil:
		return nil, err
	case resp == nil, resp.Body == nil && resp.ContentLength > 0 && req.Method != http.MethodHead:
		return nil, errors.New("the wrapped transport returned no response, or one without its body")
	case resp.Body == nil:
		resp.Body = http.NoBody
	}
	return resp, nil
}

// CloseIdleConnections closes the pooled connections that carry no attempt, and
// those of a wrapper that has this method.
func (t *Transport) CloseIdleConnections() {
	t.base.CloseIdleConnections()
	(&http.Client{Transport: t.next}).CloseIdleConnections()
	if t.protocol != nil {
		(&http.Client{Transport: t.protocol}).CloseIdleConnections()
	}
}
