package proxy

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	"github.com/retrylab/retrylab/internal/check/redact"
	"github.com/retrylab/retrylab/internal/server/loopback"
)

const (
	connectLimit = 10 * time.Second
	// idleLimit is below the 2 s after which the hastiest servers close a connection. A write that
	// met such a close would fail, by the proxy's doing.
	idleLimit = 1500 * time.Millisecond
	maxIdle   = 256
)

// Upstream forwards requests to one service, whatever host they name. It is the Next of a Proxy.
type Upstream struct {
	url     *url.URL
	forward httputil.ReverseProxy
	// A request goes on in the version of HTTP in which it came.
	http1, http1Unpooled, http2 *http.Transport
}

// NewUpstream neither resolves nor connects, so each of its errors is one of usage. They leave the
// URL out, which may hold a password.
func NewUpstream(rawURL string, allowRemote bool) (*Upstream, error) {
	address, err := url.Parse(rawURL)
	switch {
	case err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https"):
		return nil, errors.New("--upstream must be a whole http or https URL, such as http://127.0.0.1:9000")
	case address.User != nil || address.RawQuery != "" || address.Fragment != "":
		return nil, errors.New("--upstream must have no user name, password or query: the caller sends its own")
	case !allowRemote && !loopback.Is(address.Hostname()):
		return nil, fmt.Errorf("%q is not a loopback host, and faults make writes reach it several times: add --allow-remote if it is a test system of yours", address.Hostname())
	}
	dialer := &net.Dialer{Timeout: connectLimit}
	if !allowRemote {
		dialer.Control = loopback.Only
	}
	transport := func() *http.Transport {
		return &http.Transport{
			DialContext: dialer.DialContext, TLSHandshakeTimeout: connectLimit, ExpectContinueTimeout: time.Second,
			DisableCompression: true, IdleConnTimeout: idleLimit, MaxIdleConnsPerHost: maxIdle,
		}
	}
	u := &Upstream{url: address, http1: transport(), http1Unpooled: transport(), http2: transport()}
	u.http1Unpooled.DisableKeepAlives = true
	u.http2.Protocols = new(http.Protocols)
	u.http2.Protocols.SetHTTP2(true)
	u.http2.Protocols.SetUnencryptedHTTP2(true)
	u.forward = httputil.ReverseProxy{
		Rewrite: u.rewrite, Transport: roundTripper(u.send), ErrorHandler: answerFailure,
		BufferPool: &buffers{}, ErrorLog: log.New(io.Discard, "", 0),
	}
	return u, nil
}

func (u *Upstream) String() string {
	return u.url.Scheme + "://" + u.url.Host + redact.Path(u.url.EscapedPath())
}

func (u *Upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodConnect {
		http.Error(w, "retrylab: this is a reverse proxy; use it as the base URL, not as HTTPS_PROXY", http.StatusMethodNotAllowed)
		return
	}
	u.forward.ServeHTTP(w, r)
}

// rewrite puts back what ReverseProxy takes out.
func (u *Upstream) rewrite(r *httputil.ProxyRequest) {
	r.SetURL(u.url)
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	for _, name := range [...]string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values, found := r.In.Header[name]; found {
			r.Out.Header[name] = values
		}
	}
	// The service's links and redirects then lead back to the proxy. A remote one needs its own name.
	if loopback.Is(u.url.Hostname()) {
		r.Out.Host = r.In.Host
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (u *Upstream) send(r *http.Request) (*http.Response, error) {
	e := r.Context().Value(exchangeKey{}).(*Exchange)
	transport := u.http1
	if r.ProtoMajor == 2 {
		transport = u.http2
	} else if writes(e.Method) && r.Body == nil {
		transport = u.http1Unpooled // net/http may resend a request with no body if a reused connection fails
	}
	span := startUpstreamSpan(r, u.url)
	connected := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { e.Forwarded = true }}
	response, err := transport.RoundTrip(r.WithContext(httptrace.WithClientTrace(r.Context(), connected)))
	if err == nil {
		e.UpstreamStatus = response.StatusCode
	} else if r.Context().Err() == nil {
		e.UpstreamError = DescribeFailure(err)
	}
	endUpstreamSpan(span, e)
	return response, err
}

// DescribeFailure says why a server gave no answer. It never quotes an error as it is, since
// net/http's can hold part of an answer.
func DescribeFailure(err error) string {
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" {
		return dial.Err.Error()
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return "it does not speak TLS"
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "its certificate is for another name"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "its certificate is not trusted"
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "it did not accept a connection in time"
	}
	return "the connection ended with no valid answer"
}

func answerFailure(w http.ResponseWriter, r *http.Request, err error) {
	if r.Context().Err() != nil {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Connection", "close") // the request's body may be unread
	http.Error(w, "retrylab: the upstream failed: "+DescribeFailure(err), http.StatusBadGateway)
}

// buffers saves ReverseProxy from allocating one for each answer.
type buffers struct{ pool sync.Pool }

const bufferSize = 32 << 10

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[bufferSize]byte)(buffer)) }
