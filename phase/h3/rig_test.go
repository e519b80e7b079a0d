package h3_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.uber.org/goleak"

	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/phase/h3"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// short is for a limit that is meant to fire: what it bounds never finishes.
const short = 30 * time.Millisecond

// A rig is a real HTTP/3 server, and a transport that calls it through sockets that can lose datagrams.
type rig struct {
	t         *testing.T
	url, body string
	listener  *quic.Listener
	server    *http3.Server
	transport *phase.Transport
	arrivals  atomic.Int64
	arrived   atomic.Pointer[func()]
	lose      atomic.Pointer[func(outward bool) bool]
	refuse    atomic.Bool // as a firewall on the client's machine does
}

type connKey struct{}

func newRig(t *testing.T, config phase.Config) *rig {
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	endpoint := &quic.Transport{Conn: quietSocket{socket}}
	t.Cleanup(func() { _, _ = endpoint.Close(), socket.Close() })
	r := &rig{t: t, url: "https://" + socket.LocalAddr().String()}
	secure := certified.TLS.Clone()
	secure.NextProtos = []string{http3.NextProtoH3}
	if r.listener, err = endpoint.Listen(secure, &quic.Config{MaxIncomingStreams: 200}); err != nil {
		t.Fatal(err)
	}
	r.serve()
	if config.TLS == nil {
		config.TLS = certified.Client().Transport.(*http.Transport).TLSClientConfig
	}
	if config.Dial == nil {
		config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			socket, err := new(net.Dialer).DialContext(ctx, network, address)
			return lossySocket{socket, r}, err
		}
	}
	config.Protocol = h3.Protocol{}
	r.transport = phase.NewTransport(config)
	t.Cleanup(r.transport.CloseIdleConnections)
	return r
}

// serve starts a server on the rig's listener.
func (r *rig) serve() {
	server := &http3.Server{Handler: r, ConnContext: func(ctx context.Context, c *quic.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, c)
	}}
	r.server = server
	go func() { _ = server.ServeListener(r.listener) }()
	r.t.Cleanup(func() { _ = server.Close() })
}

// quietSocket keeps the server from warning of its buffers, so that any warning is the client's.
type quietSocket struct{ net.PacketConn }

func (quietSocket) SetReadBuffer(int) error  { return nil }
func (quietSocket) SetWriteBuffer(int) error { return nil }

type lossySocket struct {
	net.Conn
	rig *rig
}

func (s lossySocket) loses(outward bool) bool {
	lose := s.rig.lose.Load()
	return lose != nil && (*lose)(outward)
}

func (s lossySocket) Write(p []byte) (int, error) {
	if s.rig.refuse.Load() {
		return 0, &net.OpError{Op: "write", Net: "udp", Err: os.NewSyscallError("write", syscall.EPERM)}
	}
	if s.loses(true) {
		return len(p), nil
	}
	return s.Conn.Write(p)
}

func (s lossySocket) Read(p []byte) (int, error) {
	for {
		if n, err := s.Conn.Read(p); err != nil || !s.loses(false) {
			return n, err
		}
	}
}

type outcome struct {
	phase.Result
	body   string
	phases []string // the names of the spans beneath the attempt's
	lost   int      // quic.packets_lost, or -1
}

func (r *rig) post(path string, limits phase.Limits) outcome {
	return r.postUnder(r.t.Context(), path, limits)
}

func (r *rig) postUnder(ctx context.Context, path string, limits phase.Limits) outcome {
	got, spans := outcome{lost: -1}, tracetest.NewSpanRecorder()
	ctx, span := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)).Tracer("test").Start(ctx, "attempt")
	ctx = phase.WithCall(ctx, &phase.Call{
		Limits: &limits, BeforeSend: func(h http.Header) { h.Set("Late", "late") }, Done: func(result phase.Result) { got.Result = result },
	})
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, r.url+path, strings.NewReader(r.body))
	if resp, err := r.transport.RoundTrip(req); err == nil {
		body, _ := io.ReadAll(resp.Body) // Done is told of an error
		got.body, _ = string(body), resp.Body.Close()
	}
	for _, child := range spans.Ended() {
		got.phases = append(got.phases, child.Name())
	}
	for _, attr := range span.(sdktrace.ReadOnlySpan).Attributes() {
		if attr.Key == "quic.packets_lost" {
			got.lost = int(attr.Value.AsInt64())
		}
	}
	return got
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(time.Millisecond) {
		if time.Since(start) > 20*time.Second {
			t.Fatal("never true:", what)
		}
	}
}
