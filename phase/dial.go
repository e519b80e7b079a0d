package phase

import (
	"context"
	"crypto/tls"
	"net"
)

// dial opens a connection, on which net/http may then set up a tunnel and TLS.
// All of that holds a place in the pool, so it is stopped at the Connect limit,
// or when its attempt fails while waiting for it. If the attempt gets another
// connection first, the dial goes on and joins the pool.
func (t *Transport) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	a := attemptFrom(ctx)
	if a == nil { // a wrapper's own request
		raw, err := t.config.Dial(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		return t.pool.add(raw), nil
	}
	a.enter(connect)
	// With a deadline, a net.Dialer shares the time among the addresses of a name.
	ctx, cancel := context.WithTimeout(ctx, a.limits.Connect)
	if !a.beginDial(cancel) {
		cancel()
		return nil, context.Canceled
	}
	raw, err := t.config.Dial(ctx, network, addr)
	if raw == nil || err != nil {
		cancel()
		return nil, err
	}
	c := t.pool.add(raw)
	keepOpen := context.AfterFunc(ctx, func() { _ = c.Close() })
	c.onReady = func() { keepOpen(); cancel() }
	a.endDial(c)
	return c, nil
}

// beginDial reports whether the dial is still wanted.
func (a *attempt) beginDial(cancel func()) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cancelDial = cancel
	return !a.ended || a.conn != nil
}

// endDial records the new connection, and what must happen before it is ready.
// No hook follows the setup of an https or SOCKS proxy for an http URL. Such a
// connection counts as ready when it is first used.
func (a *attempt) endDial(c *conn) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.dialed = c
	switch https := isHTTPS(&a.request); {
	case https && a.proxyScheme == "https":
		c.handshakesLeft = 2
	case https:
		c.handshakesLeft = 1
	case a.proxyScheme == "" || a.proxyScheme == "http":
		c.markReady()
	}
}

func (a *attempt) handshakeDone(_ tls.ConnectionState, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if c := a.dialed; c != nil && err == nil {
		if c.handshakesLeft--; c.handshakesLeft == 0 {
			c.markReady()
		}
	}
}
