package retry

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/retrylab/retrylab/phase"
)

// Classify says what the response or the error of one HTTP attempt means. Its
// Retryable says only that a repeat could help: whether one is safe depends on
// the request. It does not read the body.
//
// A repeat could help after a timeout or a broken connection, after 408, 429, 500,
// 502, 503 and 504, and after a 409 that has Retry-After. A Stripe-Should-Retry or
// X-Should-Retry header overrules the status. It cannot help with a malformed
// request, a name that does not exist, or a TLS handshake that either side refused.
func Classify(resp *http.Response, err error) Outcome {
	switch {
	case err != nil:
		return classifyError(err)
	case resp.StatusCode >= http.StatusBadRequest:
		return classifyStatus(resp.StatusCode, resp.Header)
	default:
		return Outcome{}
	}
}

func classifyError(err error) Outcome {
	outcome := Outcome{Err: err, Retryable: true, Doubtful: true, Health: Unhealthy}
	var kind string
	if failure, ok := errors.AsType[*phase.Error](err); ok {
		outcome.Doubtful, kind = failure.Sent, failure.ErrorType()
	}
	if kind == phase.TypeInvalidRequest || kind == phase.TypeCertificate || noSuchHost(err) || handshakeRefused(err) {
		outcome.Retryable, outcome.Health = false, Healthy
	}
	return outcome
}

func noSuchHost(err error) bool {
	lookup, ok := errors.AsType[*net.DNSError](err)
	return ok && lookup.IsNotFound
}

func handshakeRefused(err error) bool {
	// crypto/tls does not export the type of the server's alerts.
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		alert := op.Err.Error()
		return alert == "tls: handshake failure" || alert == "tls: protocol version not supported"
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	return untrusted || notTLS
}

func classifyStatus(status int, header http.Header) Outcome {
	retryAfter := header.Get("Retry-After")
	inProgress := status == http.StatusConflict && retryAfter != ""
	outcome := Outcome{
		Err:        fmt.Errorf("HTTP status %d", status),
		RetryAfter: ParseRetryAfter(retryAfter, time.Now()),
		// A 503 too: a proxy can send one after the server has done the work.
		Doubtful: inProgress || status >= http.StatusInternalServerError,
		Health:   Healthy,
	}
	if inProgress || transient(status) {
		outcome.Retryable, outcome.Health = true, Unhealthy
	}
	if advice := retryAdvice(header); advice == "true" || advice == "false" {
		outcome.Retryable = advice == "true"
	}
	return outcome
}

func retryAdvice(header http.Header) string {
	return cmp.Or(header.Get("Stripe-Should-Retry"), header.Get("X-Should-Retry"))
}

func transient(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}
