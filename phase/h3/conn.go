package h3

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http/httptrace"
	"strings"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
)

// A conn is a QUIC connection on a UDP socket of its own.
type conn struct {
	net.Conn // the socket
	address  string
	quic     *quic.Conn
	requests *http3.ClientConn

	// The pool's lock guards these.
	users  int
	pooled bool
	idle   *time.Timer
}

func (c *conn) NetConn() net.Conn { return c.Conn }

// PacketsLost counts the packets of its own that QUIC has declared lost.
func (c *conn) PacketsLost() int { return int(c.quic.ConnectionStats().PacketsLost) }

func (c *conn) closed() bool { return c.quic.Context().Err() != nil }

func (c *conn) Close() error {
	return c.requests.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeNoError), "")
}

// dial returns a connection that has one user.
func (p *pool) dial(ctx context.Context, address string) (*conn, error) {
	socket, err := p.base.DialContext(ctx, "udp", address)
	if err != nil {
		return nil, err
	}
	c, err := p.handshake(ctx, socket, address)
	// Dialing UDP sends nothing, so a name's first address is taken whether or not anyone is there.
	if remote, ok := socket.RemoteAddr().(*net.UDPAddr); unanswered(err) && ok && remote.IP.To4() == nil {
		if socket, noIPv4 := p.base.DialContext(ctx, "udp4", address); noIPv4 == nil {
			c, err = p.handshake(ctx, socket, address)
		}
	}
	if unanswered(err) {
		return nil, fmt.Errorf("no answer over UDP from %s, so UDP is blocked or nothing serves HTTP/3 there: %w", address, err)
	}
	return c, err
}

// unanswered reports a handshake that met silence, or an error of the socket.
func unanswered(err error) bool {
	_, silence := errors.AsType[*quic.IdleTimeoutError](err)
	_, readFailed := errors.AsType[*net.OpError](err)
	// Of a failed write, quic-go keeps only the text.
	local, ok := errors.AsType[*quic.TransportError](err)
	return silence || readFailed || (ok && !local.Remote && strings.HasPrefix(local.ErrorMessage, "write udp"))
}

// handshake closes the socket when it fails, or else when the connection ends.
func (p *pool) handshake(ctx context.Context, socket net.Conn, address string) (*conn, error) {
	secure := cmp.Or(p.base.TLSClientConfig.Clone(), new(tls.Config))
	name, _, _ := net.SplitHostPort(address) // the pool has joined them
	secure.ServerName, secure.NextProtos = cmp.Or(secure.ServerName, name), []string{http3.NextProtoH3}
	config := &quic.Config{MaxIncomingStreams: -1}
	if health := p.base.HTTP2; health != nil {
		config.KeepAlivePeriod, config.MaxIdleTimeout = health.SendPingTimeout, health.SendPingTimeout+health.PingTimeout
	}
	trace := cmp.Or(httptrace.ContextClientTrace(ctx), new(httptrace.ClientTrace))
	if trace.TLSHandshakeStart != nil {
		trace.TLSHandshakeStart()
	}
	// The connection outlives the request, and must not keep its values. phase stops a dial by closing the socket.
	session, err := quic.Dial(context.Background(), datagrams{socket}, socket.RemoteAddr(), secure, config) //nolint:contextcheck // see above
	var state tls.ConnectionState
	if err == nil {
		state = session.ConnectionState().TLS
	}
	if trace.TLSHandshakeDone != nil {
		trace.TLSHandshakeDone(state, err)
	}
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	context.AfterFunc(session.Context(), func() { _ = socket.Close() })
	settings := http3.Transport{DisableCompression: p.base.DisableCompression, MaxResponseHeaderBytes: int(p.base.MaxResponseHeaderBytes)}
	return &conn{Conn: socket, address: address, quic: session, requests: settings.NewClientConn(session), users: 1}, nil
}

// datagrams makes a [net.PacketConn] of a connected socket. Unlike an unconnected
// one, that hears of a closed port at once.
type datagrams struct{ net.Conn }

func (d datagrams) ReadFrom(p []byte) (int, net.Addr, error) {
	n, err := d.Read(p)
	return n, d.RemoteAddr(), err
}

func (d datagrams) WriteTo(p []byte, _ net.Addr) (int, error) { return d.Write(p) }

// The socket keeps the buffers that it was dialed with. Without these two methods,
// quic-go would say so on the standard logger.

func (datagrams) SetReadBuffer(int) error  { return nil }
func (datagrams) SetWriteBuffer(int) error { return nil }
