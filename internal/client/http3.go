package client

import (
	"context"
	"crypto/tls"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/phase/h3"
)

// Secure is a service's TLS port, where it serves HTTP/3.
type Secure struct {
	URL   string // empty if it has none
	Trust *tls.Config
}

// Reach tries HTTP/3 on a connection of its own, so that a machine which blocks UDP is not taken for
// a lane that fails.
func (s Secure) Reach(ctx context.Context) error {
	if s.URL == "" {
		return errors.New("the gateway has no TLS port; set --tls-listen, or --gateway-tls for a gateway that is running already")
	}
	transport := phase.NewTransport(phase.Config{Protocol: h3.Protocol{}, TLS: s.Trust})
	defer transport.CloseIdleConnections()
	err := transport.Warm(ctx, s.URL+"/health", 1)
	if failure, ok := errors.AsType[*phase.Error](err); ok {
		return failure.Err
	}
	return err
}

// inSocket returns the action of the lane's faults that act on datagrams, or nil if it has none.
func inSocket(faults []lane.Fault) fault.InSocket {
	for _, f := range faults {
		if action, ok := f.Action.(fault.InSocket); ok {
			return action
		}
	}
	return nil
}

// A sender is a round whose attempts use a pool. Sockets outlive rounds, so they meet the faults of
// the one that sent last.
type sender struct {
	claims   *lane.Claims
	recorder *tally.Recorder
}

// drawDatagram reports whether a fault acts on the next datagram. A seed would repeat nothing, since
// what each datagram holds depends on timing.
func (p *pool) drawDatagram() bool {
	s := p.sender.Load()
	if s == nil {
		return false
	}
	for i, f := range s.claims.Faults {
		if f.InSocket() && f.ActiveAt(time.Since(s.claims.Start)) && rand.Float64() < f.Probability {
			s.recorder.Fired(i, f.Kind)
			return true
		}
	}
	return false
}
