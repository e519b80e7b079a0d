package phase

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"
)

// An Error is any failure of an attempt, from RoundTrip or from a read of the body.
//
// A context whose cause is [context.DeadlineExceeded] ends an attempt with a
// timeout on [ClockDeadline]. Any other cause cancels it.
type Error struct {
	Phase Phase // the phase that was running
	Clock Clock // empty unless a limit fired
	// Limit is the length of the limit that fired. For a deadline that did not
	// come from WithDeadline, it is what was left when the attempt began.
	Limit    time.Duration
	Canceled bool  // the caller gave up; Err is the context's cause
	Sent     bool  // false only if the server certainly did nothing with the request
	Err      error // if a limit fired, it matches context.DeadlineExceeded
}

func (e *Error) Error() string {
	switch {
	case e.Clock != "":
		return fmt.Sprintf("timeout in %s: %s limit of %v", e.Phase, e.Clock, e.Limit)
	case e.Canceled:
		return fmt.Sprintf("canceled in %s: %v", e.Phase, e.Err)
	default:
		return fmt.Sprintf("failed in %s: %v", e.Phase, e.Err)
	}
}

func (e *Error) Unwrap() error { return e.Err }

// Is makes a canceled attempt match [context.Canceled], whatever its cause, and
// an https request to a plain HTTP server match [http.ErrSchemeMismatch].
func (e *Error) Is(target error) bool {
	if target == http.ErrSchemeMismatch {
		record, ok := errors.AsType[tls.RecordHeaderError](e.Err)
		return ok && string(record.RecordHeader[:]) == "HTTP/"
	}
	return e.Canceled && target == context.Canceled
}

// Timeout reports whether a limit fired, or something beneath the transport
// timed out, such as the resolver. Only a limit sets Clock.
func (e *Error) Timeout() bool {
	beneath, ok := errors.AsType[net.Error](e.Err)
	return e.Clock != "" || (ok && !e.Canceled && beneath.Timeout())
}

// Temporary is the same as Timeout. It makes an Error a [net.Error].
func (e *Error) Temporary() bool { return e.Timeout() }

// The values of [Error.ErrorType].
const (
	TypeTimeout        = "timeout"
	TypeCanceled       = "canceled"
	TypeInvalidRequest = "invalid_request" // net/http refused to send it
	TypeDNS            = "dns"
	TypeCertificate    = "certificate"
	TypeConnectFailed  = "connect_failed"
	TypeConnectionLost = "connection_lost" // no valid headers came
	TypeBodyCut        = "body_cut"
)

// ErrorType names the kind of failure. otelhttp takes error.type from it.
func (e *Error) ErrorType() string {
	switch {
	case e.Clock != "":
		return TypeTimeout
	case e.Canceled:
		return TypeCanceled
	case !e.Sent && (holds[*tls.CertificateVerificationError](e.Err) || clientCertificateRefused(e.Err)):
		return TypeCertificate
	case e.Phase == PoolWait:
		return TypeInvalidRequest
	case e.Phase == Server:
		return TypeConnectionLost
	case e.Phase == BodyRead:
		return TypeBodyCut
	case holds[*net.DNSError](e.Err):
		return TypeDNS
	default:
		return TypeConnectFailed
	}
}

func holds[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
