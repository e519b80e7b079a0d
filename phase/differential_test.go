package phase_test

// These tests send each case through phase and through a clone of http.DefaultTransport.
// Both must give the same result, except in TestDifferencesOnPurpose.

import (
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/net/http2"

	"github.com/retrylab/retrylab/phase"
)

// settings are given to both transports alike.
type settings struct {
	protocol
	trust *tls.Config
	proxy string // empty for the environment's
	dial  func(ctx context.Context, network, addr string) (net.Conn, error)
}

func (s settings) setProxy(base *http.Transport) http.RoundTripper {
	if s.proxy != "" {
		base.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(s.proxy) }
	}
	return base
}

// both returns what try sees through net/http, and through phase.
func both(t *testing.T, s settings, try func(http.RoundTripper) string) (standard, ours string) {
	plain := http.DefaultTransport.(*http.Transport).Clone()
	plain.TLSClientConfig = s.trust.Clone()
	if s.dial != nil {
		plain.DialContext = s.dial
	}
	if s.http2 && !s.tls {
		plain.Protocols = new(http.Protocols)
		plain.Protocols.SetUnencryptedHTTP2(true)
	}
	phased := phase.NewTransport(phase.Config{HTTP2: s.http2, TLS: s.trust, Dial: s.dial, Wrap: s.setProxy})
	t.Cleanup(plain.CloseIdleConnections)
	t.Cleanup(phased.CloseIdleConnections)
	return try(s.setProxy(plain)), try(phased)
}

// same wants one result from both. It must contain want, so that two wrong results do not pass.
func same(t *testing.T, s settings, want string, try func(http.RoundTripper) string) {
	t.Helper()
	if standard, ours := both(t, s, try); standard != ours || !strings.Contains(ours, want) {
		t.Errorf("want %q from both\nnet/http: %s\nphase:    %s", want, standard, ours)
	}
}

func newRequest(t *testing.T, method, url string, body io.Reader) *http.Request {
	req, err := http.NewRequestWithContext(t.Context(), method, url, body)
	if err != nil {
		t.Fatal(err)
	}
	return req
}

func get(t *testing.T, url string) func(http.RoundTripper) string {
	return func(rt http.RoundTripper) string { return outcome(rt, newRequest(t, http.MethodGet, url, nil)) }
}

// outcome describes what the caller of an http.Client sees.
func outcome(rt http.RoundTripper, req *http.Request) string {
	return outcomeWith(&http.Client{Transport: rt}, req)
}

func outcomeWith(client *http.Client, req *http.Request) string {
	resp, err := client.Do(req)
	if err != nil {
		return describe(err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return "body " + describe(err)
	}
	text := fmt.Sprintf("%d %s", resp.StatusCode, body)
	if len(body) > 0 {
		text += fmt.Sprintf(" | %s length=%d unzipped=%t tls=%t trailer=%v path=%s",
			resp.Proto, resp.ContentLength, resp.Uncompressed, resp.TLS != nil, resp.Trailer, resp.Request.URL.Path)
	}
	return text
}

// describe lists what a program can ask of an error.
func describe(err error) string {
	text := "error:"
	if e, ok := errors.AsType[net.Error](err); ok && e.Timeout() {
		text += " Timeout()"
	}
	for _, target := range []error{
		context.Canceled, context.DeadlineExceeded, os.ErrDeadlineExceeded, io.ErrUnexpectedEOF,
		syscall.ECONNREFUSED, http.ErrSchemeMismatch, iotest.ErrTimeout,
	} {
		if errors.Is(err, target) {
			text += " is " + target.Error()
		}
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		text += " DNSError"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		text += " CertificateVerificationError"
	}
	return text
}

// echo answers with what it saw of the request, unless the path asks for something else.
func echo(w http.ResponseWriter, req *http.Request) {
	switch req.URL.Path {
	case "/303":
		http.Redirect(w, req, "/", http.StatusSeeOther)
	case "/307":
		http.Redirect(w, req, "/", http.StatusTemporaryRedirect)
	case "/forbidden":
		w.WriteHeader(http.StatusForbidden)
	case "/gzip":
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		_, _ = io.WriteString(zipped, "zipped")
		_ = zipped.Close()
	case "/stall":
		w.(http.Flusher).Flush()
		fallthrough
	case "/hang":
		<-req.Context().Done()
		panic(http.ErrAbortHandler) // a clean end could still reach a client that is leaving
	case "/cut":
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "half")
	default:
		body, _ := io.ReadAll(req.Body)
		w.Header().Set("Trailer", "Sum")
		fmt.Fprintf(w, "%s %q length=%d %v %v trailer=%v", req.Method, body, req.ContentLength, req.TransferEncoding, req.Header, req.Trailer)
		w.Header().Set("Sum", "7")
	}
}

func TestRequestsAndResponsesAreTheSameAsWithNetHTTP(t *testing.T) {
	t.Parallel()
	none := func() io.Reader { return nil }
	whole := func() io.Reader { return strings.NewReader("order") }
	streamed := func() io.Reader { return iotest.OneByteReader(whole()) }
	eachProtocol(t, func(t *testing.T, p protocol) {
		server := startServer(t, p, echo)
		for name, c := range map[string]struct {
			method, path string
			body         func() io.Reader
			change       func(*http.Request)
			want         string
		}{
			"GET":                 {"GET", "/", none, nil, `200 GET "" length=0`},
			"HEAD":                {"HEAD", "/", none, nil, "200"},
			"empty POST":          {"POST", "/", none, nil, "Content-Length:[0]"},
			"empty PUT":           {"PUT", "/", none, nil, "Content-Length:[0]"},
			"empty DELETE":        {"DELETE", "/", none, nil, `DELETE "" length=0`},
			"whole body":          {"POST", "/", whole, nil, `"order" length=5`},
			"streamed body":       {"POST", "/", streamed, nil, `"order" length=-1`},
			"failing body":        {"POST", "/", func() io.Reader { return iotest.ErrReader(iotest.ErrTimeout) }, nil, "error:"},
			"303":                 {"POST", "/303", whole, nil, `200 GET ""`},
			"307":                 {"POST", "/307", whole, nil, `200 POST "order"`},
			"307, streamed":       {"POST", "/307", streamed, nil, "307"},
			"gzip":                {"GET", "/gzip", none, nil, "200 zipped"},
			"response trailer":    {"GET", "/", none, nil, "Sum:[7]"},
			"cut response":        {"GET", "/cut", none, nil, "body error: is unexpected EOF"},
			"request trailer":     {"POST", "/", streamed, func(r *http.Request) { r.Trailer = http.Header{"Sum": {"5"}} }, "Sum:[5]"},
			"Connection: close":   {"POST", "/", whole, func(r *http.Request) { r.Close = true }, `200 POST "order"`},
			"Expect, accepted":    {"POST", "/", whole, func(r *http.Request) { r.Header.Set("Expect", "100-continue") }, `200 POST "order"`},
			"an invalid header":   {"GET", "/", none, func(r *http.Request) { r.Header.Set("A", "\n") }, "error:"},
			"an unknown protocol": {"GET", "/", none, func(r *http.Request) { r.URL.Scheme = "ftp" }, "error:"},
		} {
			t.Run(name, func(t *testing.T) {
				same(t, settings{protocol: p, trust: trusting(server)}, c.want, func(rt http.RoundTripper) string {
					req := newRequest(t, c.method, server.URL+c.path, c.body())
					if c.change != nil {
						c.change(req)
					}
					return outcome(rt, req)
				})
			})
		}
		t.Run("Expect, refused", func(t *testing.T) {
			same(t, settings{protocol: p, trust: trusting(server)}, "403 waited=true", func(rt http.RoundTripper) string {
				var waited atomic.Bool
				req := newRequest(t, "POST", server.URL+"/forbidden", whole())
				req.Header.Set("Expect", "100-continue")
				ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Wait100Continue: func() { waited.Store(true) }})
				status := outcome(rt, req.WithContext(ctx))
				eventually(t, "the body waits for the server", waited.Load)
				return fmt.Sprint(status, "waited=", waited.Load())
			})
		})
	})
}

func TestTimeoutsAndCancellationsAreTheSameAsWithNetHTTP(t *testing.T) {
	t.Parallel()
	eachProtocol(t, func(t *testing.T, p protocol) {
		t.Parallel()
		server := startServer(t, p, echo)
		s := settings{protocol: p, trust: trusting(server)}
		for _, path := range []string{"/hang", "/stall"} {
			// On a slow machine the end may come before the headers, so the place is left out.
			try := func(ctx context.Context, client *http.Client) string {
				return strings.TrimPrefix(outcomeWith(client, newRequest(t, "GET", server.URL+path, nil).WithContext(ctx)), "body ")
			}
			same(t, s, "Timeout() is context deadline exceeded", func(rt http.RoundTripper) string {
				ctx, cancel := context.WithTimeout(t.Context(), short)
				defer cancel()
				return try(ctx, &http.Client{Transport: rt})
			})
			same(t, s, "Timeout() is context deadline exceeded", func(rt http.RoundTripper) string {
				return try(t.Context(), &http.Client{Transport: rt, Timeout: short})
			})
			same(t, s, "error: is context canceled", func(rt http.RoundTripper) string {
				ctx, cancel := context.WithCancel(t.Context())
				time.AfterFunc(short, cancel)
				return try(ctx, &http.Client{Transport: rt})
			})
		}
	})
}

// named gives the server a name that is not a loopback address. Its certificate is for example.com.
func named(server *httptest.Server, name string) string {
	return strings.Replace(server.URL, "127.0.0.1", name, 1)
}

// dialAddressesOnly refuses names, so that only a proxy can reach a server that has one.
func dialAddressesOnly(ctx context.Context, network, addr string) (net.Conn, error) {
	return (&net.Dialer{Resolver: resolvingTo()}).DialContext(ctx, network, addr)
}

func TestConnectingIsTheSameAsWithNetHTTP(t *testing.T) {
	t.Parallel()
	h2 := protocol{tls: true, http2: true}
	plain, secure, secureH2 := startServer(t, protocol{}, echo), startServer(t, protocol{tls: true}, echo), startServer(t, h2, echo)
	mutual := startServerWithTLS(t, protocol{tls: true}, &tls.Config{ClientAuth: tls.RequireAnyClientCert}, echo)
	proxy, secureProxy := startServer(t, protocol{}, serveAsProxy), startServer(t, protocol{tls: true}, serveAsProxy)
	trust := trusting(secure)
	const closed = "127.0.0.1:0" // nothing can listen there
	secondAddress := (&net.Dialer{Resolver: resolvingTo("127.0.0.2", "127.0.0.1")}).DialContext
	for name, c := range map[string]struct {
		settings
		url, want string
	}{
		"ALPN chooses HTTP/2":       {settings{protocol: h2, trust: trust}, secureH2.URL, "HTTP/2.0"},
		"ALPN falls back":           {settings{protocol: h2, trust: trust}, secure.URL, "HTTP/1.1"},
		"untrusted certificate":     {settings{}, secure.URL, "CertificateVerificationError"},
		"certificate for elsewhere": {settings{trust: trust, dial: secondAddress}, named(secure, "shop.test"), "CertificateVerificationError"},
		"no client certificate":     {settings{trust: trust}, mutual.URL, "error:"},
		"https to a plain port":     {settings{}, strings.Replace(plain.URL, "http", "https", 1), http.ErrSchemeMismatch.Error()},
		"closed port":               {settings{}, "http://" + closed, "error:"},
		"no such host":              {settings{}, named(plain, "shop.test"), "DNSError"},
		"the second address":        {settings{dial: secondAddress}, named(plain, "shop.test"), "200 GET"},
		"the dialer's own timeout":  {settings{dial: (&net.Dialer{Timeout: 1}).DialContext}, plain.URL, "Timeout()"},
		"HTTP_PROXY":                {settings{}, named(plain, "example.com"), "Via:[proxy]"},
		"HTTP_PROXY with HTTP/2":    {settings{http2: true}, named(plain, "example.com"), "Via:[proxy]"},
		"HTTPS_PROXY":               {settings{trust: trust}, named(secure, "example.com"), "200 GET"},
		"HTTPS_PROXY with HTTP/2":   {settings{protocol: h2, trust: trust}, named(secureH2, "example.com"), "HTTP/2.0"},
		"a proxy with a password":   {settings{proxy: strings.Replace(proxy.URL, "//", "//a:b@", 1)}, plain.URL, "Via:[proxy Basic YTpi]"},
		"an https proxy":            {settings{proxy: secureProxy.URL, trust: trust}, plain.URL, "Via:[proxy]"},
		"CONNECT by an https proxy": {settings{proxy: secureProxy.URL, trust: trust}, named(secure, "example.com"), "200 GET"},
		"CONNECT fails":             {settings{proxy: proxy.URL}, "https://" + closed, "error:"},
		"the proxy is down":         {settings{proxy: "http://" + closed}, plain.URL, "error:"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.dial == nil {
				c.dial = dialAddressesOnly
			}
			same(t, c.settings, c.want, get(t, c.url))
		})
	}
}

func TestACallersTraceSeesTheSameHandshakeAsWithNetHTTP(t *testing.T) {
	t.Parallel()
	server := startServerWithTLS(t, protocol{tls: true}, slowHandshakes(short, new(atomic.Int64)), echo)
	same(t, settings{trust: trusting(server)}, "true", func(rt http.RoundTripper) string {
		var start, done time.Time
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{
			TLSHandshakeStart: func() { start = time.Now() },
			TLSHandshakeDone:  func(tls.ConnectionState, error) { done = time.Now() },
		})
		outcome(rt, newRequest(t, "GET", server.URL, nil).WithContext(ctx))
		return fmt.Sprint(done.Sub(start) >= short)
	})
}

func TestAnUpgradeIsTheSameAsWithNetHTTP(t *testing.T) {
	t.Parallel()
	for _, p := range []protocol{{}, {tls: true}, {tls: true, http2: true}} {
		server := startServer(t, protocol{tls: p.tls}, func(w http.ResponseWriter, _ *http.Request) {
			conn, buffered, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
			all, _ := io.ReadAll(buffered)
			_, _ = conn.Write(all)
		})
		same(t, settings{protocol: p, trust: trusting(server)}, "101 hello", func(rt http.RoundTripper) string {
			req := newRequest(t, "GET", server.URL, nil)
			req.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}}
			resp, err := rt.RoundTrip(req)
			if err != nil {
				return describe(err)
			}
			defer resp.Body.Close()
			_, _ = io.WriteString(resp.Body.(io.Writer), "hello")
			if err := resp.Body.(interface{ CloseWrite() error }).CloseWrite(); err != nil {
				return err.Error()
			}
			back, _ := io.ReadAll(resp.Body)
			return fmt.Sprintf("%d %s", resp.StatusCode, back)
		})
	}
}

// afterTurnAway sends a request to an HTTP/2 server that turns the first stream away.
func afterTurnAway(t *testing.T, method, body string, turnAway func(*http2.Framer, uint32) error) func(http.RoundTripper) string {
	return func(rt http.RoundTripper) string {
		url, streams := turnAwayFirstStream(t, turnAway)
		result := outcome(rt, newRequest(t, method, url, strings.NewReader(body)))
		return fmt.Sprint(strings.TrimSpace(result), " sends=", streams.Load())
	}
}

func TestAGetThatHTTP2TurnsAwayIsRepeatedAsWithNetHTTP(t *testing.T) {
	t.Parallel()
	for _, turnAway := range []func(*http2.Framer, uint32) error{refuseStream, goAway} {
		same(t, settings{http2: true}, "200 sends=2", afterTurnAway(t, "GET", "", turnAway))
	}
}

func TestNothingIsRepeatedAfterAProtocolErrorAsWithNetHTTP(t *testing.T) {
	t.Parallel()
	for method, body := range map[string]string{"GET": "", "POST": "x"} {
		same(t, settings{http2: true}, "error: sends=1", afterTurnAway(t, method, body, protocolError))
	}
}

func TestAShortBodyThatIsClosedUnreadKeepsItsConnectionAsWithNetHTTP(t *testing.T) {
	t.Parallel()
	server := startServer(t, protocol{}, echo)
	same(t, settings{}, "pooled", func(rt http.RoundTripper) string {
		pooled := make(chan error, 1)
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{PutIdleConn: func(err error) { pooled <- err }})
		resp, err := rt.RoundTrip(newRequest(t, "GET", server.URL, nil).WithContext(ctx))
		if err != nil {
			return describe(err)
		}
		_ = resp.Body.Close()
		select {
		case err := <-pooled:
			return fmt.Sprint("pooled ", err)
		case <-time.After(10 * time.Second):
			return "lost"
		}
	})
}

// dieAtTheSecondRequest answers one request on each connection, and breaks it at the next.
func dieAtTheSecondRequest() http.HandlerFunc {
	var seen sync.Map
	return func(_ http.ResponseWriter, req *http.Request) {
		if _, again := seen.LoadOrStore(req.RemoteAddr, true); again {
			panic(http.ErrAbortHandler)
		}
	}
}

// docs/production.md gives the purpose of each.
func TestDifferencesOnPurpose(t *testing.T) {
	t.Parallel()
	h2c := settings{http2: true}
	secureH2 := startServer(t, protocol{tls: true, http2: true}, echo)
	plainH2 := startServer(t, h2c.protocol, echo)
	dying := startServer(t, protocol{}, dieAtTheSecondRequest())
	twice := func(url string) func(http.RoundTripper) string {
		return func(rt http.RoundTripper) string {
			get(t, url)(rt)
			return get(t, url)(rt)
		}
	}
	for name, c := range map[string]struct {
		settings
		try            func(http.RoundTripper) string
		standard, ours string
	}{
		"no resend when a pooled connection dies": {settings{}, twice(dying.URL), "200", "error:"},
		"no resend after REFUSED_STREAM":          {h2c, afterTurnAway(t, "POST", "x", refuseStream), "200 sends=2", "error: sends=1"},
		"no resend after GOAWAY":                  {h2c, afterTurnAway(t, "POST", "x", goAway), "200 sends=2", "error: sends=1"},
		"HTTP/2 only when asked for":              {settings{trust: trusting(secureH2)}, get(t, secureH2.URL), "HTTP/2.0", "HTTP/1.1"},
		"no resend to a proxy in place of HTTP/2": {
			settings{protocol: h2c.protocol, proxy: dying.URL}, twice(plainH2.URL), "200", "error:",
		},
		"a cancellation with a cause is still context.Canceled": {settings{}, func(rt http.RoundTripper) string {
			ctx, cancel := context.WithCancelCause(t.Context())
			cancel(errors.New("left"))
			return outcome(rt, newRequest(t, "GET", plainH2.URL, nil).WithContext(ctx)) + "."
		}, "error:.", "error: is context canceled."},
	} {
		t.Run(name, func(t *testing.T) {
			standard, ours := both(t, c.settings, c.try)
			if !strings.Contains(standard, c.standard) || !strings.Contains(ours, c.ours) {
				t.Errorf("net/http: %s; want %s\nphase: %s; want %s", standard, c.standard, ours, c.ours)
			}
		})
	}
}
