// Package stack runs the services as child processes of this same binary, so that a crash is a
// real crash and the topology is that of the containers.
package stack

import (
	"cmp"
	"context"
	"io"
	"os"
	"sync"

	"github.com/retrylab/retrylab/internal/launch/datadir"
	"github.com/retrylab/retrylab/internal/server/serve"
	"github.com/retrylab/retrylab/internal/shop"
)

// AnyPort is a free port on loopback.
const AnyPort = "127.0.0.1:0"

// Options say what to start.
type Options struct {
	// Program is the retrylab binary; empty means this process's own.
	Program string
	Data    datadir.Dir
	// OTLP is the base URL that the services send their spans to, if any.
	OTLP string
	// GatewayListen is AnyPort if empty. TLSListen is off if empty.
	GatewayListen, TLSListen string
	Payments                 bool
	// Stderr takes the services' logs, and must be safe for concurrent use.
	Stderr io.Writer
}

// Stack is the running services. Each URL stays the same when its service is restarted.
type Stack struct {
	Gateway, GatewayTLS, Orders, Payments string

	stop    context.CancelFunc
	stopped sync.WaitGroup
}

// Start returns once every service is listening. The caller must call Stop.
func Start(ctx context.Context, options Options) (_ *Stack, err error) {
	if options.Program == "" {
		if options.Program, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	s := &Stack{}
	// The services outlive ctx, since an interrupted round is still audited.
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.stop = stop
	defer func() {
		if err != nil {
			s.Stop()
		}
	}()
	start := func(service shop.Service, addresses Addresses, args ...string) (string, error) {
		c := &child{options: options, service: service, addresses: addresses, args: args}
		process, err := c.start(ctx)
		if err != nil {
			return "", err
		}
		url := serve.LocalURL("http", c.addresses.Listen)
		if c.addresses.TLSListen != "" {
			s.GatewayTLS = serve.LocalURL("https", c.addresses.TLSListen)
		}
		s.stopped.Go(func() { c.supervise(running, process) })
		return url, nil
	}
	var ordersArgs []string
	if options.Payments {
		if s.Payments, err = start(shop.Payments, Addresses{Listen: AnyPort}); err != nil {
			return nil, err
		}
		ordersArgs = []string{"--payments", s.Payments}
	}
	if s.Orders, err = start(shop.Orders, Addresses{Listen: AnyPort}, ordersArgs...); err != nil {
		return nil, err
	}
	if s.Gateway, err = start(shop.Gateway, Addresses{cmp.Or(options.GatewayListen, AnyPort), options.TLSListen}, "--orders", s.Orders); err != nil {
		return nil, err
	}
	return s, nil
}

// Stop ends the services and waits until they are gone.
func (s *Stack) Stop() {
	s.stop()
	s.stopped.Wait()
}
