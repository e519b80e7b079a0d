package check

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// maxHeaderBytes is the limit for an answer's headers and framing, beside its body.
const maxHeaderBytes = 256 << 10

// A request is what one attempt sends.
type request struct {
	key       string
	body      *body
	otherUser bool
}

// An answer is what one attempt got. Its text is the endpoint's, and not to be trusted.
type answer struct {
	err        error // set if no whole answer came
	status     int
	body       string
	id         string // only in a 2xx
	retryAfter time.Duration
	took       time.Duration
}

// confirmed reports a 2xx that names what was created.
func (a answer) confirmed() bool { return a.id != "" }
func (a answer) accepted() bool  { return a.status/100 == 2 }
func (a answer) refused() bool   { return a.status/100 == 4 }

// keyRefused covers the answers to a reused key: Stripe's 400, our 409 and the IETF draft's 422.
func (a answer) keyRefused() bool {
	return a.status == http.StatusBadRequest || a.status == http.StatusConflict || a.status == http.StatusUnprocessableEntity
}

func (a answer) inProgress() bool {
	return a.status == http.StatusConflict || a.status == http.StatusTooEarly
}

func (a answer) overloaded() bool {
	return a.status == http.StatusTooManyRequests || a.status == http.StatusServiceUnavailable
}

// attempt sends r once, on a connection of its own. With no http.Client in between, nothing
// resends, follows a redirect or uses a proxy, and a probe can choose its moments: connected, if
// not nil, is called before the first byte is sent, and a hangUp above zero is how long after the
// last byte the connection is closed.
func (e *endpoint) attempt(ctx context.Context, r request, connected func(), hangUp time.Duration) answer {
	ctx, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	a, err := e.exchange(ctx, r, connected, hangUp)
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("the --timeout of %s ran out", e.timeout)
	}
	a.err = err
	return a
}

func (e *endpoint) exchange(ctx context.Context, r request, connected func(), hangUp time.Duration) (answer, error) {
	conn, err := e.dial(ctx)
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

func (e *endpoint) dial(ctx context.Context) (net.Conn, error) {
	host, port := e.url.Hostname(), e.url.Port()
	if e.url.Scheme == "https" {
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
	header.Set("Content-Type", e.contentType)
	header.Set("User-Agent", cmp.Or(header.Get("User-Agent"), "retrylab-check"))
	header.Set(e.keyHeader, e.keyQuote()+r.key+e.keyQuote())
	req := &http.Request{Method: http.MethodPost, URL: e.url, Host: header.Get("Host"), Header: header, Close: true}
	if text := r.body.text; text != "" {
		req.Body, req.ContentLength = io.NopCloser(strings.NewReader(text)), int64(len(text))
	}
	return req
}

func (e *endpoint) readAnswer(conn io.Reader) (answer, error) {
	limited := &io.LimitedReader{R: conn, N: maxHeaderBytes + maxBytes}
	reader := bufio.NewReader(limited)
	for {
		a, err := e.readResponse(reader)
		if limited.N == 0 || len(a.body) > maxBytes {
			return answer{}, errors.New("it is larger than the limit of 1 MiB")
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
	a := answer{status: resp.StatusCode, body: strings.TrimPrefix(string(data), "\ufeff")}
	if seconds, err := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 32); err == nil {
		a.retryAfter = time.Duration(seconds) * time.Second
	}
	if a.accepted() && isJSON(a.body) {
		a.id = scalarAt(a.body, e.idPath)
	}
	return a, nil
}
