// Package h3 lets a [phase.Transport] speak HTTP/3, on quic-go. It is a package
// of its own so that other users of phase do not link QUIC.
//
//	transport := phase.NewTransport(phase.Config{Protocol: h3.Protocol{}})
//
// The phases, their limits and the meaning of [phase.Error.Sent] are those of
// HTTP/2. QUIC sends a lost packet again, but a request is sent once: neither a
// request that the server rejects nor 0-RTT data is ever repeated.
//
// Only https URLs work. No proxy is used, and nothing falls back to TCP.
//
// A traced attempt gets quic.packets_lost: how many packets its connection lost
// while it ran. That is QUIC's own count, and a lower bound: it leaves out the
// server's packets, and those sent again as probes after a silence. If the socket
// from Config.Dial has a method PacketsLost() int, that count is used instead.
package h3

import (
	"errors"
	"net/http"
	"strings"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
)

// Protocol is HTTP/3, for the field of that name in phase.Config.
type Protocol struct{}

// NewRoundTripper is for package phase to call.
func (Protocol) NewRoundTripper(base *http.Transport) http.RoundTripper {
	return &pool{base: base, hosts: map[string]*host{}}
}

// Unprocessed reports a request that never had a stream, or that the server
// rejected before it did anything with it (RFC 9114, section 4.1.1).
func (Protocol) Unprocessed(err error) bool { return hadNoStream(err) || rejected(err) }

// hadNoStream reads the text, because quic-go does not export this error's type.
func hadNoStream(err error) bool { return strings.HasPrefix(err.Error(), "http3: conn unusable: ") }

func rejected(err error) bool {
	reset, ok := errors.AsType[*quic.StreamError](err)
	return ok && reset.Remote && reset.ErrorCode == quic.StreamErrorCode(http3.ErrCodeRequestRejected)
}
