package h3

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"
)

// streamsPerConn is the least that RFC 9114 recommends a server to allow.
const streamsPerConn = 100

// A pool keeps the connections. quic-go's own http3.Transport will not do: it
// repeats a rejected request, and when one stream fails it forgets the
// connection without closing it.
type pool struct {
	base *http.Transport

	mu    sync.Mutex
	hosts map[string]*host // only those with a connection or a dial
}

type host struct {
	conns   []*conn       // those that take new requests
	dialing chan struct{} // closed when the dial ends; nil if there is none
}

func (p *pool) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := p.send(req)
	if err != nil && hadNoStream(err) {
		resp, err = p.send(req) // the connection was closing, and nothing was sent on it
	}
	if err != nil && req.Body != nil {
		_ = req.Body.Close()
	}
	return resp, err
}

func (p *pool) send(req *http.Request) (*http.Response, error) {
	if err := check(req); err != nil {
		return nil, err
	}
	ctx := req.Context()
	c, reused, err := p.acquire(ctx, net.JoinHostPort(req.URL.Hostname(), cmp.Or(req.URL.Port(), "443")))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { p.release(c) })
	if trace := httptrace.ContextClientTrace(ctx); trace != nil && trace.GotConn != nil {
		trace.GotConn(httptrace.GotConnInfo{Conn: c, Reused: reused})
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	resp, err := c.requests.RoundTrip(req)
	if err != nil && hadNoStream(err) {
		p.retire(c)
	}
	return resp, err
}

// check refuses what quic-go would fail to write, and then wait for an answer to.
// net/http has checked the headers.
func check(req *http.Request) error {
	switch host := cmp.Or(req.Host, req.URL.Host); {
	case req.URL.Scheme != "https":
		return fmt.Errorf("HTTP/3 needs an https URL, not %s", req.URL.Scheme)
	case req.URL.Host == "" || !httpguts.ValidHostHeader(host):
		return fmt.Errorf("invalid host %q", host)
	case req.Method != "" && !httpguts.ValidHeaderFieldName(req.Method):
		return fmt.Errorf("invalid method %q", req.Method)
	default:
		return nil
	}
}

// acquire returns a connection with a free stream. Requests to one host share a
// dial, and if it fails the next of them dials for itself.
func (p *pool) acquire(ctx context.Context, address string) (c *conn, reused bool, err error) {
	if p.base.DisableKeepAlives {
		c, err = p.dial(ctx, address)
		return c, false, err
	}
	for {
		c, otherDial := p.find(address)
		if c != nil {
			return c, true, nil
		}
		if otherDial == nil {
			c, err = p.dial(ctx, address)
			p.endDial(address, c)
			return c, false, err
		}
		if trace := httptrace.ContextClientTrace(ctx); trace != nil && trace.ConnectStart != nil {
			trace.ConnectStart("udp", address)
		}
		select {
		case <-otherDial:
		case <-ctx.Done():
			return nil, false, context.Cause(ctx)
		}
	}
}

// find returns a connection to use, or else a dial to wait for. With neither, the
// caller must dial and call endDial.
func (p *pool) find(address string) (*conn, <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	h := p.hosts[address]
	if h == nil {
		h = new(host)
		p.hosts[address] = h
	}
	h.conns = slices.DeleteFunc(h.conns, (*conn).closed)
	if len(h.conns) > 0 {
		c := slices.MinFunc(h.conns, func(a, b *conn) int { return a.users - b.users })
		// phase admits no more attempts than a full pool has streams, but a release can lag.
		if c.users < streamsPerConn || len(h.conns) >= p.base.MaxConnsPerHost {
			c.users++
			return c, nil
		}
	}
	if h.dialing != nil {
		return nil, h.dialing
	}
	h.dialing = make(chan struct{})
	return nil, nil
}

// endDial adds c to the pool, unless it is nil.
func (p *pool) endDial(address string, c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	h := p.hosts[address]
	close(h.dialing)
	h.dialing = nil
	if c != nil {
		c.pooled, h.conns = true, append(h.conns, c)
		context.AfterFunc(c.quic.Context(), func() { p.retire(c) })
	}
	p.forgetIfUnused(address)
}

func (p *pool) forgetIfUnused(address string) {
	if h := p.hosts[address]; h != nil && len(h.conns) == 0 && h.dialing == nil {
		delete(p.hosts, address)
	}
}

func (p *pool) release(c *conn) {
	p.update(c, func() {
		if c.users--; c.users > 0 || !c.pooled {
			return
		}
		if c.idle != nil {
			c.idle.Stop()
		}
		c.idle = time.AfterFunc(p.base.IdleConnTimeout, func() {
			p.update(c, func() { c.pooled = c.pooled && c.users > 0 })
		})
	})
}

// retire gives a connection no more requests.
func (p *pool) retire(c *conn) { p.update(c, func() { c.pooled = false }) }

// update changes a connection's state, and closes it once it is neither pooled nor in use.
func (p *pool) update(c *conn, change func()) {
	p.mu.Lock()
	change()
	if h := p.hosts[c.address]; h != nil && !c.pooled {
		h.conns = slices.DeleteFunc(h.conns, func(other *conn) bool { return other == c })
		p.forgetIfUnused(c.address)
	}
	done := !c.pooled && c.users == 0
	if done && c.idle != nil {
		c.idle.Stop()
	}
	p.mu.Unlock()
	if done {
		_ = c.Close()
	}
}

// CloseIdleConnections closes each connection as soon as it carries no request.
func (p *pool) CloseIdleConnections() {
	p.mu.Lock()
	var all []*conn
	for _, h := range p.hosts {
		all = append(all, h.conns...)
	}
	p.mu.Unlock()
	for _, c := range all {
		p.retire(c)
	}
}
