package phase

import (
	"net"
	"net/http"
)

// A Protocol carries requests over multiplexed connections of its own, in
// net/http's place. Package h3 has the one for HTTP/3.
type Protocol interface {
	// NewRoundTripper returns the protocol's pool, which takes its settings from
	// base and opens its sockets with base.DialContext. It must call the httptrace
	// hooks as net/http does, and ConnectStart when a request begins to wait for
	// another's dial. The connection that it gives GotConn must lead to the socket
	// through a method NetConn() net.Conn. A request's context ends with its attempt.
	NewRoundTripper(base *http.Transport) http.RoundTripper
	// Unprocessed reports whether an error of that pool proves that the server
	// did nothing with the request.
	Unprocessed(err error) bool
}

// A lossCounter is a connection that counts the packets it has lost.
type lossCounter interface{ PacketsLost() int }

// packetLoss is what a connection loses while one attempt uses it.
type packetLoss struct {
	counter       lossCounter // nil if the connection does not count
	before, after int
}

// watchLoss prefers the count of a socket from Config.Dial, which can know of
// losses that the protocol above it cannot. A new connection's handshake is the attempt's own.
func watchLoss(reported net.Conn, socket *conn, dialed bool) (loss packetLoss) {
	var counts bool
	if loss.counter, counts = beneath[lossCounter](socket.Conn); !counts {
		loss.counter, counts = beneath[lossCounter](reported)
	}
	if counts && !dialed {
		loss.before = loss.counter.PacketsLost()
	}
	return loss
}

func (l *packetLoss) stop() {
	if l.counter != nil {
		l.after = l.counter.PacketsLost()
	}
}

// packets is never negative, though QUIC takes a loss back when the packet turns up after all.
func (l *packetLoss) packets() int { return max(l.after-l.before, 0) }
