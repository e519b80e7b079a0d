package check

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/proxy"
	"github.com/retrylab/retrylab/retry"
)

// maxHeaderBytes is the limit for an answer's headers and framing, beside its body.
const maxHeaderBytes = 256 << 10

var errTooLarge = errors.New("it is larger than the limit of 1 MiB")

// attempt sends r once, on a connection of its own. With no http.Client in between, nothing
// resends, follows a redirect or uses a proxy, and a probe can choose its moments: connected, if
// not nil, is called before the first byte is sent, and a hangUp above zero is how long after the
// last byte the connection is closed.
func (e *endpoint) attempt(ctx context.Context, r request, connected func(), hangUp time.Duration) answer {
	ctx, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	a, err := e.exchange(ctx, r, connected, hangUp)
	switch {
	case err == nil || errors.Is(err, errTooLarge):
		a.err = err
	case ctx.Err() != nil:
		a.err = fmt.Errorf("the --timeout of %s ran out", e.timeout)
	case errors.As(err, new(x509.UnknownAuthorityError)):
		a.err = errors.New("its certificate is not trusted: name it with --cacert")
	default:
		a.err = errors.New(proxy.DescribeFailure(err))
	}
	return a
}

func (e *endpoint) exchange(ctx context.Context, r request, connected func(), hangUp time.Duration) (answer, error) {
	conn, err := e.dial(ctx, e.urlOf(r))
	if err != nil {
		return answer{}, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if connected != nil {
		connected()
	}
	// An endpoint may refuse a request without reading it, so its answer outranks a failed write.
	writeErr := e.httpRequest(r).Write(conn)
	sent := time.Now()
	if hangUp > 0 {
		defer time.AfterFunc(hangUp, func() { conn.Close() }).Stop()
	}
	a, err := e.readAnswer(conn)
	if err != nil {
		return answer{}, cmp.Or(writeErr, err)
	}
	a.took = time.Since(sent)
	return a, nil
}

func (e *endpoint) dial(ctx context.Context, address *url.URL) (net.Conn, error) {
	host, port := address.Hostname(), address.Port()
	if address.Scheme == "https" {
		dialer := tls.Dialer{NetDialer: &e.dialer, Config: &e.tls}
		return dialer.DialContext(ctx, "tcp", net.JoinHostPort(host, cmp.Or(port, "443")))
	}
	return e.dialer.DialContext(ctx, "tcp", net.JoinHostPort(host, cmp.Or(port, "80")))
}

func (e *endpoint) httpRequest(r request) *http.Request {
	header := e.header.Clone()
	if r.otherUser {
		header = e.otherHeader.Clone()
	}
	header.Set("User-Agent", cmp.Or(header.Get("User-Agent"), "retrylab-check"))
	if e.keyPath == "" {
		header.Set(e.keyHeader, e.keyQuote()+r.key+e.keyQuote())
	}
	if e.hasBody(r) {
		header.Set("Content-Type", e.contentType)
	}
	req := &http.Request{Method: e.method, URL: e.urlOf(r), Host: header.Get("Host"), Header: header, Close: true}
	if text := r.fill(r.body.text); text != "" {
		req.Body, req.ContentLength = io.NopCloser(strings.NewReader(text)), int64(len(text))
	}
	return req
}

func (e *endpoint) hasBody(r request) bool { return r.body.text != "" || !e.deletes() }

func (e *endpoint) urlOf(r request) *url.URL {
	address := *e.url
	if r.otherURL {
		address = *e.otherURL
	}
	address.Path, address.RawPath, address.RawQuery = r.fill(address.Path), r.fill(address.RawPath), r.fill(address.RawQuery)
	return &address
}

func (e *endpoint) readAnswer(conn io.Reader) (answer, error) {
	limited := &io.LimitedReader{R: conn, N: maxHeaderBytes + maxBytes}
	reader := bufio.NewReader(limited)
	for {
		a, err := e.readResponse(reader)
		if limited.N == 0 || len(a.body) > maxBytes {
			return answer{}, errTooLarge
		}
		if err != nil || a.status >= http.StatusOK {
			return a, err
		}
	}
}

func (e *endpoint) readResponse(reader *bufio.Reader) (answer, error) {
	resp, err := http.ReadResponse(reader, nil)
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return answer{}, err
	}
	return e.identify(answer{
		status: resp.StatusCode, header: resp.Header, body: strings.TrimPrefix(string(data), "\ufeff"),
		retryAfter: retry.ParseRetryAfter(resp.Header.Get("Retry-After"), time.Now()),
	}), nil
}
