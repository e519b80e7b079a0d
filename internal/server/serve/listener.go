package serve

import (
	"net"
	"sync"
	"sync/atomic"
)

// maxConnections is more than the load generator's intents in flight can use.
const maxConnections = 8192

// Listener closes new connections while too many are open. netutil.LimitListener would leave them
// waiting uncounted, and a lane would take that wait for its own timeout.
type Listener struct {
	*net.TCPListener
	limit         int64
	open, refused atomic.Int64
}

// Refused counts the times that a connection met the limit, or the process had no socket for it.
func (l *Listener) Refused() int { return int(l.refused.Load()) }

func (l *Listener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.AcceptTCP()
		if err != nil {
			if OutOfSockets(err) {
				l.refused.Add(1) // net/http tries again shortly
			}
			return nil, err
		}
		if release, admitted := l.admit(); admitted {
			return &conn{accepted, release}, nil
		}
		_ = accepted.Close()
	}
}

func (l *Listener) admit() (release func(), admitted bool) {
	if l.open.Add(1) > l.limit {
		l.open.Add(-1)
		l.refused.Add(1)
		return nil, false
	}
	return sync.OnceFunc(func() { l.open.Add(-1) }), true
}

// conn frees its slot when it is closed.
type conn struct {
	*net.TCPConn
	release func()
}

func (c *conn) Close() error {
	c.release()
	return c.TCPConn.Close()
}
