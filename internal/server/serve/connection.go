package serve

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

type connectionKey struct{}

// Connection is the connection that a request came on.
type Connection struct {
	reset    func()
	stopping context.Context
	lastUsed atomic.Pointer[time.Time]
}

func withConnection(ctx, stopping context.Context, reset func()) context.Context {
	return context.WithValue(ctx, connectionKey{}, &Connection{reset: reset, stopping: stopping})
}

// ConnectionOf returns the connection of a request that Run serves.
func ConnectionOf(r *http.Request) *Connection {
	connection, _ := r.Context().Value(connectionKey{}).(*Connection)
	return connection
}

// Stopping returns a context that ends when the request's server begins to stop.
func Stopping(r *http.Request) context.Context { return ConnectionOf(r).stopping }

// Used notes that a request on the connection has just ended.
func (c *Connection) Used() { c.lastUsed.Store(new(time.Now())) }

// Idle is the time since Used, or 0 for a new connection.
func (c *Connection) Idle() time.Duration {
	if last := c.lastUsed.Load(); last != nil {
		return time.Since(*last)
	}
	return 0
}

// Reset closes the connection with a TCP reset, or over QUIC with an error.
func (c *Connection) Reset() { c.reset() }

func resetTCP(conn net.Conn) {
	plain := withoutTLS(conn)
	if tcp, ok := plain.(interface{ SetLinger(int) error }); ok {
		_ = tcp.SetLinger(0) // without it the close is an orderly one, which ends the request too
	}
	_ = plain.Close()
}

func withoutTLS(c net.Conn) net.Conn {
	if secure, ok := c.(*tls.Conn); ok {
		return secure.NetConn()
	}
	return c
}

// closeUnused returns a ConnState hook that closes, once stopping ends, the connections that
// have sent no request. Pools open such spares, and Shutdown would wait five seconds for them.
func closeUnused(stopping context.Context) func(net.Conn, http.ConnState) {
	var unused sync.Map // of net.Conn to the function that cancels its closing
	return func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew {
			unused.Store(conn, context.AfterFunc(stopping, func() { _ = conn.Close() }))
		} else if cancelClose, found := unused.LoadAndDelete(conn); found {
			cancelClose.(func() bool)()
		}
	}
}
