package phase

import (
	"crypto/tls"
	"net"
	"net/http"
	"sync/atomic"
)

// Stats describe a Transport's pool, over all hosts.
type Stats struct {
	Open    int   // connections that are open
	InUse   int   // those of them that carry an attempt
	Waiting int   // attempts that have no connection yet
	Opened  int64 // connections opened so far
}

// Stats returns the present state of the pool.
func (t *Transport) Stats() Stats {
	open := t.pool.open.Load()
	return Stats{
		Open: int(open),
		// A connection that breaks is closed just before its attempt ends.
		InUse:   int(min(t.pool.inUse.Load(), open)),
		Waiting: int(t.pool.waiting.Load()),
		Opened:  t.pool.opened.Load(),
	}
}

type poolCounts struct{ open, inUse, waiting, opened atomic.Int64 }

func (p *poolCounts) add(raw net.Conn) *conn {
	p.open.Add(1)
	p.opened.Add(1)
	return &conn{Conn: raw, pool: p}
}

// move takes an attempt from one connection, or from the queue if that is nil, to another.
func (p *poolCounts) move(from, to *conn) {
	p.leave(from)
	if to.attempts.Add(1) == 1 {
		p.inUse.Add(1)
	}
}

// leave takes an attempt off its connection, or out of the queue if that is nil.
func (p *poolCounts) leave(c *conn) {
	if c == nil {
		p.waiting.Add(-1)
	} else if c.attempts.Add(-1) == 0 {
		p.inUse.Add(-1)
	}
}

// A conn is a connection that its pool counts.
type conn struct {
	net.Conn
	pool           *poolCounts // nil for a connection that a wrapper opened
	handshakesLeft int         // guarded by the lock of the attempt that dialed
	onReady        func()      // lifts the limits of its dial; may be nil
	attempts       atomic.Int32
	ready, closed  atomic.Bool
}

// markReady says that the connection's tunnel and TLS, if any, are set up.
func (c *conn) markReady() {
	if !c.ready.Swap(true) && c.onReady != nil {
		c.onReady()
	}
}

// CloseWrite lets the caller half-close a connection after a 101 upgrade.
func (c *conn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return http.ErrNotSupported
}

func (c *conn) Close() error {
	if c.pool != nil && !c.closed.Swap(true) {
		c.pool.open.Add(-1)
	}
	return c.Conn.Close()
}

// identify finds the conn beneath what net/http reports, and whether it carries many requests at once.
func (t *Transport) identify(reported net.Conn) (c *conn, multiplexed bool) {
	c, ours := beneath[*conn](reported)
	if !ours {
		// Others may share a connection of unknown origin, so it is never closed here.
		return &conn{Conn: reported}, true
	}
	if secured, ok := reported.(*tls.Conn); ok {
		return c, t.mayMultiplex && secured.ConnectionState().NegotiatedProtocol == "h2"
	}
	return c, t.config.multiplexes()
}

// beneath unwraps c, as one does a [crypto/tls.Conn], until it finds a T.
func beneath[T any](c net.Conn) (T, bool) {
	for {
		found, ok := c.(T)
		wrapper, wraps := c.(interface{ NetConn() net.Conn })
		if ok || !wraps {
			return found, ok
		}
		c = wrapper.NetConn()
	}
}
