package serve

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
)

// maxStreams is what net/http allows an HTTP/2 connection.
const maxStreams = 250

// SecureListener serves HTTP/1.1 and HTTP/2 over TLS on a TCP port, and HTTP/3 on the UDP port of the same number.
type SecureListener struct {
	net.Listener
	// TCP counts the connections of both ports against one limit.
	TCP *Listener
	// NoHTTP3 is why the UDP port could not be opened. TCP is served all the same.
	NoHTTP3 error

	udp         net.PacketConn
	certificate tls.Certificate
}

// ListenSecure is Listen for HTTPS.
func ListenSecure(flag, address string, certificate tls.Certificate) (*SecureListener, error) {
	asked, _ := netip.ParseAddrPort(address) // a name has no port here, and is simply tried again
	for try := 1; ; try++ {
		tcp, err := Listen(flag, address)
		if err != nil {
			return nil, err
		}
		l := &SecureListener{TCP: tcp, certificate: certificate}
		l.Listener = tls.NewListener(tcp, &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}})
		// A number that the system chose for TCP may be taken for UDP.
		if l.udp, l.NoHTTP3 = net.ListenPacket("udp", tcp.Addr().String()); l.NoHTTP3 == nil || asked.Port() != 0 || try == 3 {
			return l, nil
		}
		_ = tcp.Close()
	}
}

// serveHTTP3 serves until stopping ends, and then lets the requests in flight finish.
func (l *SecureListener) serveHTTP3(stopping context.Context, handler http.Handler, log *slog.Logger) error {
	defer l.udp.Close()
	// quic-go asks for buffers that suit gigabits, and on most machines would print that it did not get them.
	if err := os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true"); err != nil {
		return err
	}
	key, err := x509.MarshalPKCS8PrivateKey(l.certificate.PrivateKey)
	if err != nil {
		return err
	}
	// With a key that outlasts a restart, a client learns at once that its connection is gone.
	resetKey := quic.StatelessResetKey(sha256.Sum256(append(key, "stateless reset"...)))
	endpoint := &quic.Transport{Conn: l.udp, StatelessResetKey: &resetKey, ConnContext: l.TCP.admitQUIC}
	defer endpoint.Close()
	// Unlike ListenEarly this takes no 0-RTT data, which the network could replay.
	connections, err := endpoint.Listen(
		&tls.Config{Certificates: []tls.Certificate{l.certificate}, NextProtos: []string{http3.NextProtoH3}},
		&quic.Config{MaxIncomingStreams: maxStreams})
	if err != nil {
		return fmt.Errorf("serving HTTP/3: %w", err)
	}
	server := &http3.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTimeout)) // fails only once the stream has
			handler.ServeHTTP(w, r)
		}),
		ReadHeaderTimeout: readTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes, Logger: log,
		ConnContext: func(ctx context.Context, conn *quic.Conn) context.Context {
			return withConnection(ctx, stopping, func() { _ = conn.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeInternalError), "") })
		},
	}
	served := make(chan error, 1)
	go func() { served <- server.ServeListener(connections) }()
	select {
	case err := <-served:
		return errors.Join(err, server.Close())
	case <-stopping.Done():
		return shutDown(stopping, server)
	}
}

// admitQUIC is given a context that ends with the connection.
func (l *Listener) admitQUIC(ctx context.Context, _ *quic.ClientInfo) (context.Context, error) {
	release, admitted := l.admit()
	if !admitted {
		return nil, errors.New("too many connections")
	}
	context.AfterFunc(ctx, release)
	return ctx, nil
}
