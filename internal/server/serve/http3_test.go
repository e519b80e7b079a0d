package serve

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"testing"

	"github.com/retrylab/retrylab/internal/launch/datadir"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/phase/h3"
)

// secureServer answers with the request's protocol, and resets the connection of a request for /reset.
type secureServer struct {
	*SecureListener
	trust *tls.Config
}

func serveSecurely(t *testing.T, address string, limit int64) secureServer {
	data := datadir.Dir(t.TempDir())
	certificate, noCertificate := data.Certificate()
	trust, noTrust := data.Trust()
	listener, err := ListenSecure("--tls-listen", address, certificate)
	if err := errors.Join(noCertificate, noTrust, err); err != nil {
		t.Fatal(err)
	}
	listener.TCP.limit = limit
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	ended := make(chan error)
	go func() {
		ended <- Run(ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/reset" {
				ConnectionOf(r).Reset()
			}
			_, _ = io.WriteString(w, r.Proto)
		}), slog.New(slog.DiscardHandler), listener)
	}()
	t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return secureServer{listener, trust}
}

// client returns a function that gets a path, and says what came or what kind of failure.
func (s secureServer) client(t *testing.T, config phase.Config) func(path string) string {
	config.TLS = s.trust
	transport := phase.NewTransport(config)
	t.Cleanup(transport.CloseIdleConnections)
	return func(path string) string {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+s.Addr().String()+path, nil)
		response, err := transport.RoundTrip(request)
		if failure, failed := errors.AsType[*phase.Error](err); failed {
			return failure.ErrorType()
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body) // a part of it fails the comparison
		return string(body)
	}
}

func want(t *testing.T, got, wanted string) {
	t.Helper()
	if got != wanted {
		t.Errorf("got %q, want %q", got, wanted)
	}
}

func TestOnePortNumberServesEveryVersionOfHTTP(t *testing.T) {
	t.Parallel()
	s := serveSecurely(t, "127.0.0.1:0", maxConnections)
	for name, config := range map[string]phase.Config{"HTTP/1.1": {}, "HTTP/2.0": {HTTP2: true}, "HTTP/3.0": {Protocol: h3.Protocol{}}} {
		get := s.client(t, config)
		want(t, get("/reset"), phase.TypeConnectionLost)
		want(t, get("/"), name)
	}
}

func TestQUICConnectionsCountAgainstTheLimit(t *testing.T) {
	t.Parallel()
	s := serveSecurely(t, "127.0.0.1:0", 1)
	want(t, s.client(t, phase.Config{Protocol: h3.Protocol{}})("/"), "HTTP/3.0")
	want(t, s.client(t, phase.Config{Protocol: h3.Protocol{}})("/"), phase.TypeConnectFailed)
	if s.TCP.Refused() == 0 {
		t.Error("the refusal was not counted")
	}
}

func TestTCPIsServedWhenTheUDPPortIsTaken(t *testing.T) {
	t.Parallel()
	free, err := Listen("--tls-listen", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if taken, err := net.ListenPacket("udp", free.Addr().String()); err == nil { // or else it is taken already
		defer taken.Close()
	}
	// While a connection to the port is open, the system gives the port to nobody who asks for a free one.
	dialed, noDial := net.Dial("tcp", free.Addr().String())
	accepted, noAccept := free.Accept()
	if err := errors.Join(noDial, noAccept, free.Close()); err != nil {
		t.Fatal(err)
	}
	defer dialed.Close()
	defer accepted.Close()
	s := serveSecurely(t, free.Addr().String(), maxConnections)
	if s.NoHTTP3 == nil {
		t.Error("it claims to serve HTTP/3")
	}
	want(t, s.client(t, phase.Config{})("/"), "HTTP/1.1")
}
