package phase_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/retrylab/retrylab/phase"
)

func newTransport(t *testing.T, config phase.Config) *phase.Transport {
	transport := phase.NewTransport(config)
	t.Cleanup(transport.CloseIdleConnections)
	return transport
}

// failureOf makes an attempt that is meant to fail.
func failureOf(t *testing.T, rt http.RoundTripper, req *http.Request) *phase.Error {
	t.Helper()
	resp, err := rt.RoundTrip(req)
	if err == nil {
		_ = resp.Body.Close()
	}
	failure, ok := errors.AsType[*phase.Error](err)
	if !ok {
		t.Fatalf("got %v, want a *phase.Error", err)
	}
	return failure
}

func withLimits(req *http.Request, limits phase.Limits) *http.Request {
	return req.WithContext(phase.WithCall(req.Context(), &phase.Call{Limits: &limits}))
}

func slowHandshakes(delay time.Duration, begun *atomic.Int64) *tls.Config {
	return &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		begun.Add(1)
		time.Sleep(delay)
		return nil, nil
	}}
}

// loseADial makes an attempt whose handshake is held up, and which gets a connection that comes free.
func loseADial(t *testing.T, limits phase.Limits) (r *phase.Transport, url string, finishHandshake func()) {
	var handshakes atomic.Int64
	begun, release := make(chan struct{}), make(chan struct{})
	finishHandshake = sync.OnceFunc(func() { close(release) })
	server := startServerWithTLS(t, protocol{tls: true}, &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		if handshakes.Add(1) == 2 {
			close(begun)
			<-release
		}
		return nil, nil
	}}, func(w http.ResponseWriter, _ *http.Request) {
		w.(http.Flusher).Flush()
		<-begun
	})
	t.Cleanup(finishHandshake)
	transport := newTransport(t, phase.Config{TLS: trusting(server)})
	holder, err := transport.RoundTrip(newRequest(t, "GET", server.URL, nil)) //nolint:bodyclose // the goroutine below closes it
	if err != nil {
		t.Fatal(err)
	}
	go func() { _, _ = io.Copy(io.Discard, holder.Body); _ = holder.Body.Close() }()
	equal(t, "the attempt", outcome(transport, withLimits(newRequest(t, "GET", server.URL, nil), limits)), "200 ")
	return transport, server.URL, finishHandshake
}

func TestADialThatLosesToAFreedConnectionJoinsThePoolAndStays(t *testing.T) {
	t.Parallel()
	const limit = time.Second
	transport, url, finishHandshake := loseADial(t, phase.Limits{Connect: limit})
	finishHandshake()
	time.Sleep(limit + short)
	if err := transport.Warm(t.Context(), url, 2); err != nil {
		t.Fatal(err)
	}
	equal(t, "stats", transport.Stats(), phase.Stats{Open: 2, Opened: 2})
}

func TestADialThatLosesAndStallsEndsAtTheConnectLimit(t *testing.T) {
	t.Parallel()
	transport, _, _ := loseADial(t, phase.Limits{Connect: time.Second})
	eventually(t, "it is closed", func() bool { return transport.Stats() == phase.Stats{Open: 1, Opened: 2} })
}

func TestAStalledTunnelFreesItsPlace(t *testing.T) {
	t.Parallel()
	origin := startServer(t, protocol{tls: true}, echo)
	for name, reply := range map[string]string{"before the proxy answers": "", "in the handshake": "HTTP/1.1 200 OK\r\n\r\n"} {
		for _, secureProxy := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				var healthy atomic.Bool
				proxy := startServer(t, protocol{tls: secureProxy}, func(w http.ResponseWriter, req *http.Request) {
					if healthy.Load() {
						serveAsProxy(w, req)
						return
					}
					conn, _, _ := http.NewResponseController(w).Hijack()
					defer conn.Close()
					_, _ = io.WriteString(conn, reply)
					_, _ = io.Copy(io.Discard, conn)
				})
				transport := newTransport(t, phase.Config{
					PoolSize: 1, TLS: trusting(origin), Wrap: settings{proxy: proxy.URL}.setProxy,
					Limits: phase.Limits{PoolWait: 5 * time.Second},
				})
				for _, limits := range []phase.Limits{{Connect: 5 * short}, {Attempt: 5 * short}} {
					equal(t, "Clock is set", failureOf(t, transport, withLimits(newRequest(t, "GET", origin.URL, nil), limits)).Clock != "", true)
				}
				healthy.Store(true)
				equal(t, "afterwards", get(t, origin.URL+"/forbidden")(transport), "403 ")
			})
		}
	}
}

func TestASilentAddressLeavesTimeForTheNext(t *testing.T) {
	t.Parallel()
	server := startServer(t, protocol{}, echo)
	var tried atomic.Int64
	dialer := net.Dialer{
		Resolver: resolvingTo("127.0.0.1", "127.0.0.1"),
		ControlContext: func(ctx context.Context, _, _ string, _ syscall.RawConn) error {
			if tried.Add(1) == 1 {
				<-ctx.Done()
			}
			return ctx.Err()
		},
	}
	transport := newTransport(t, phase.Config{Limits: phase.Limits{Connect: 4 * time.Second}, Dial: dialer.DialContext})
	equal(t, "outcome", get(t, named(server, "shop.test")+"/forbidden")(transport), "403 ")
}

// A droppingConn loses what is written once it is told to, as when a NAT forgets it.
type droppingConn struct {
	net.Conn
	dropping atomic.Bool
}

func (c *droppingConn) Write(p []byte) (int, error) {
	if c.dropping.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func TestADeadHTTP2ConnectionIsReplacedAndASlowOneIsKept(t *testing.T) {
	t.Parallel()
	conns := make(chan *droppingConn, 100)
	r := newRig(t, protocol{tls: true, http2: true}, phase.Config{
		Limits: phase.Limits{Server: time.Second},
		Dial: func(ctx context.Context, network, addr string) (net.Conn, error) {
			raw, err := new(net.Dialer).DialContext(ctx, network, addr)
			conn := &droppingConn{Conn: raw}
			conns <- conn
			return conn, err
		},
	})
	r.post(t.Context(), "/hang", phase.Limits{Server: 2500 * time.Millisecond})
	equal(t, "after a slow answer", r.transport.Stats(), phase.Stats{Open: 1, Opened: 1})
	(<-conns).dropping.Store(true)
	eventually(t, "an attempt succeeds", func() bool { return r.post(t.Context(), "/", phase.Limits{Server: 10 * short}).Err == nil })
}

func TestHTTP2KeepsToThePoolSize(t *testing.T) {
	t.Parallel()
	for _, p := range []protocol{{http2: true}, {tls: true, http2: true}} {
		r := newRig(t, p, phase.Config{PoolSize: 1})
		ctx, leave := context.WithCancel(t.Context())
		var callers sync.WaitGroup
		for range 300 { // the server allows 250 streams
			callers.Go(func() { _, _ = r.fetch(ctx, "GET", "/hang", nil) })
		}
		eventually(t, "100 arrive and the rest wait", func() bool { return len(r.arrived) == 100 && r.transport.Stats().Waiting == 200 })
		failure := failureOf(t, r.transport, withLimits(newRequest(t, "POST", r.url, nil), phase.Limits{PoolWait: short}))
		equal(t, "the phase of one more", failure.Phase, phase.PoolWait)
		equal(t, "connections", r.transport.Stats().Opened, 1)
		leave()
		callers.Wait()
		equal(t, "afterwards", get(t, r.url+"/empty")(r.transport), "204 ")
	}
}

func TestARefusedClientCertificateHadNoEffect(t *testing.T) {
	t.Parallel()
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		server := startServerWithTLS(t, protocol{tls: true}, &tls.Config{ClientAuth: tls.RequireAnyClientCert, MaxVersion: version}, echo)
		failure := failureOf(t, newTransport(t, phase.Config{TLS: trusting(server)}), newRequest(t, "GET", server.URL, nil))
		// The server's reset can overtake its alert. Then nothing is known.
		if failure.Phase == phase.Connect || strings.Contains(failure.Error(), "certificate") {
			equal(t, "Sent", failure.Sent, false)
			equal(t, "named", failure.ErrorType() == phase.TypeCertificate, version == tls.VersionTLS13)
		} else {
			equal(t, "Sent", failure.Sent, true)
		}
	}
}

type wrapper struct {
	roundTripFunc
	closedIdle bool
}

func (w *wrapper) CloseIdleConnections() { w.closedIdle = true }

func TestAWrapperMayReturnNoBodyAndIsToldToCloseIdleConnections(t *testing.T) {
	t.Parallel()
	var sent context.Context
	w := &wrapper{roundTripFunc: func(req *http.Request) (*http.Response, error) {
		sent = req.Context()
		return &http.Response{StatusCode: http.StatusNoContent}, nil
	}}
	transport := phase.NewTransport(phase.Config{Wrap: func(*http.Transport) http.RoundTripper { return w }})
	equal(t, "outcome", get(t, "http://localhost")(transport), "204 ")
	equal(t, "the context ends with its own attempt", context.Cause(sent), context.Canceled)
	transport.CloseIdleConnections()
	equal(t, "told", w.closedIdle, true)
}
