package phase

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// net/http repeats some requests by itself. Taking GetBody away stops that for
// a request with a body. The hooks in this file stop it for one without.

var (
	errConnClosed    = errors.New("the pooled connection was closed before an answer came")
	errStreamClosed  = errors.New("the server closed the stream before an answer came")
	errStreamRefused = errors.New("the server refused the stream")
)

func hasBody(req *http.Request) bool { return req.Body != nil && req.Body != http.NoBody }

type proxyFunc = func(*http.Request) (*url.URL, error)

// beforeEachSend wraps an [http.Transport]'s Proxy, the only hook that runs before
// each send over HTTP/1.1 and can stop one without costing a connection.
func beforeEachSend(proxy proxyFunc) proxyFunc {
	return func(req *http.Request) (via *url.URL, err error) {
		if proxy != nil {
			via, err = proxy(req)
		}
		a := attemptFrom(req.Context())
		if a == nil {
			return via, err
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.conn != nil && !a.multiplexed && !hasBody(req) {
			return nil, errConnClosed
		}
		if via != nil {
			a.proxyScheme = via.Scheme
		}
		return via, err
	}
}

// checkResend runs when an attempt is given a further connection, next. HTTP/2
// does that after REFUSED_STREAM and GOAWAY. Only after the first can the connection
// be the same. Another one may also be a wrapper's resend of a request that had an effect.
func (a *attempt) checkResend(next *conn, now time.Duration) {
	switch {
	case a.multiplexed && !a.wroteHeaders.Load(): // nothing was sent
	case !a.multiplexed || hasBody(&a.request) || a.answered.Load() || onlyReads(a.request.Method):
		a.resent = true // by a wrapper's choice, or with no harm
	case next == a.conn:
		a.end(now, &Error{Err: errStreamRefused})
	default:
		a.end(now, &Error{Err: errStreamClosed})
	}
}

func onlyReads(method string) bool {
	return method == "" || method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions
}

// unprocessed reports whether err proves that the server did nothing with a
// request that had a connection. net/http gives HTTP/2's reasons only as text.
func (a *attempt) unprocessed(err error) bool {
	if a.current != server || a.resent || a.answered.Load() {
		return false
	}
	if protocol := a.transport.config.Protocol; protocol != nil {
		return protocol.Unprocessed(err)
	}
	if reason, ok := strings.CutPrefix(err.Error(), "http2: Transport: cannot retry err ["); ok {
		return strings.Contains(reason, "REFUSED_STREAM") || strings.Contains(reason, "graceful shutdown GOAWAY")
	}
	if a.multiplexed && (strings.HasSuffix(err.Error(), "client conn could not be established") ||
		strings.HasSuffix(err.Error(), "cannot rewind body after connection loss")) {
		return true // the connection closed before the request had a stream
	}
	// In TLS 1.3 a server judges the client's certificate after the client has begun to write.
	return errors.Is(err, errStreamRefused) || clientCertificateRefused(err)
}

// clientCertificateRefused looks for the server's TLS alert, which has no exported type.
func clientCertificateRefused(err error) bool {
	alert, ok := errors.AsType[*net.OpError](err)
	return ok && alert.Op == "remote error" && strings.Contains(alert.Err.Error(), "certificate")
}
