package serve

import (
	"container/list"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/retrylab/retrylab/internal/heap"
)

const (
	// maxConnections is more than the load generator's intents in flight can use.
	maxConnections = 8192
	// A request whose line and headers pass longHead needs one of maxLongHeads places.
	longHead     = 8 << 10
	maxLongHeads = 128
)

var errLongHeads = errors.New("too many requests with long headers at once")

// listener bounds the connections and what their unfinished headers hold. When it is full, the
// connection that has waited longest for a request makes room, so that idle and slow callers
// cannot lock others out.
type listener struct {
	*net.TCPListener
	longHeads chan struct{}
	crowded   atomic.Int64

	mu      sync.Mutex
	open    int
	waiting list.List // of *conn that have no request at work, the longest waiting first
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.AcceptTCP()
		if err != nil {
			if OutOfSockets(err) {
				l.makeRoom() // net/http tries again shortly
			}
			return nil, err
		}
		l.mu.Lock()
		l.open++
		open := l.open
		l.mu.Unlock()
		full := open > maxConnections || heap.Full(open)
		c := &conn{TCPConn: accepted, listener: l}
		if !full || l.makeRoom() {
			return c, nil
		}
		_ = c.Close()
	}
}

func (l *listener) makeRoom() bool {
	l.crowded.Add(1)
	l.mu.Lock()
	longest := l.waiting.Front()
	l.mu.Unlock()
	if longest != nil {
		_ = longest.Value.(*conn).Close()
	}
	return longest != nil
}

// conn is a connection that its listener counts. The listener's lock guards its fields.
type conn struct {
	*net.TCPConn
	listener *listener

	waiting  *list.Element // nil while a request is at work
	headSize int
	hasPlace bool // among the long heads
	closed   bool
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	if n > 0 && !c.mayHold(n) {
		_ = c.Close()
		return 0, errLongHeads
	}
	return n, err
}

func (c *conn) mayHold(n int) bool {
	l := c.listener
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.waiting == nil || c.hasPlace {
		return true
	}
	if c.headSize += n; c.headSize <= longHead {
		return true
	}
	select {
	case l.longHeads <- struct{}{}:
		c.hasPlace = true
	default:
	}
	return c.hasPlace
}

// enter follows net/http's states, in which a connection is active once a request's headers are whole.
func (c *conn) enter(state http.ConnState) {
	l := c.listener
	l.mu.Lock()
	defer l.mu.Unlock()
	c.stopWaiting()
	if !c.closed && (state == http.StateNew || state == http.StateIdle) {
		c.forgetHead()
		c.waiting = l.waiting.PushBack(c)
	}
}

func (c *conn) Close() error {
	l := c.listener
	l.mu.Lock()
	if !c.closed {
		c.closed = true
		l.open--
		c.stopWaiting()
		c.forgetHead()
	}
	l.mu.Unlock()
	return c.TCPConn.Close()
}

func (c *conn) stopWaiting() {
	if c.waiting != nil {
		c.listener.waiting.Remove(c.waiting)
		c.waiting = nil
	}
}

func (c *conn) forgetHead() {
	if c.hasPlace {
		<-c.listener.longHeads
	}
	c.headSize, c.hasPlace = 0, false
}
