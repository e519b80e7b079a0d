package phase_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"github.com/retrylab/retrylab/phase"
)

// Left to itself, net/http repeats a request after a refusal or GOAWAY.
func TestAPostThatHTTP2TurnsAwayIsSentOnceAndSaysIfItMayHaveHadAnEffect(t *testing.T) {
	for name, c := range map[string]struct {
		turnAway func(*http2.Framer, uint32) error
		body     string
		sent     bool
	}{
		"refused":               {refuseStream, "x", false},
		"refused, empty":        {refuseStream, "", false},
		"GOAWAY":                {goAway, "x", false},
		"GOAWAY, empty":         {goAway, "", true}, // net/http does not say why the stream ended
		"PROTOCOL_ERROR, empty": {protocolError, "", true},
		"PROTOCOL_ERROR":        {protocolError, "x", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, streams := turnAwayFirstStream(t, c.turnAway)
			transport := phase.NewTransport(phase.Config{HTTP2: true, Limits: phase.Limits{Attempt: 20 * time.Second}})
			defer transport.CloseIdleConnections()
			_, err := transport.RoundTrip(newRequest(t, http.MethodPost, url, strings.NewReader(c.body))) //nolint:bodyclose // no answer comes
			failure, ok := errors.AsType[*phase.Error](err)
			if !ok || failure.Timeout() {
				t.Fatalf("got %v", err)
			}
			equal(t, "Sent", failure.Sent, c.sent)
			equal(t, "the next attempt", outcome(transport, newRequest(t, http.MethodPost, url, nil)), "200 ")
			equal(t, "streams of both attempts", streams.Load(), 2)
		})
	}
}
