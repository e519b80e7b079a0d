// Package launch sets up all that playing a round takes: a data folder, a receiver of spans, the
// services, and a load generator that points at them.
package launch

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"os"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/launch/datadir"
	"github.com/retrylab/retrylab/internal/launch/stack"
	"github.com/retrylab/retrylab/internal/server/serve"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/export"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/loadgen"
)

// Options say how to set up. An empty address is a free port on loopback.
type Options struct {
	// Data is a temporary folder if empty, which Stop removes.
	Data datadir.Dir
	// URLs, if set, are services that are running already; none is started.
	URLs                      loadgen.URLs
	Payments                  bool
	GatewayListen, OTLPListen string
	// TLSListen is off if empty.
	TLSListen string
	// Tee, if set, is given all spans as they come.
	Tee    func(ptrace.Traces)
	Stderr io.Writer
	Log    *slog.Logger
}

// System is the running services and their load generator, ready to play rounds.
type System struct {
	Signer    *lane.Signer
	URLs      loadgen.URLs
	Stack     *stack.Stack // nil if the services were running already
	Traces    *traces.Store
	Tracing   *export.Tracing
	Generator *loadgen.Generator

	undo []func()
}

// Start sets up a system. The caller must call Stop.
func Start(ctx context.Context, options Options) (*System, error) {
	sys := &System{URLs: options.URLs, Traces: traces.NewStore(traces.Options{Tee: options.Tee})}
	if err := sys.start(ctx, options); err != nil {
		sys.Stop()
		return nil, err
	}
	return sys, nil
}

func (sys *System) start(ctx context.Context, options Options) (err error) {
	if options.Data == "" {
		dir, err := os.MkdirTemp("", "retrylab-")
		if err != nil {
			return err
		}
		options.Data = datadir.Dir(dir)
		sys.undo = append(sys.undo, func() {
			if err := os.RemoveAll(dir); err != nil {
				options.Log.Warn("could not remove the temporary folder", "err", err)
			}
		})
	}
	if sys.Signer, err = options.Data.Signer(); err != nil {
		return err
	}
	receiver, err := sys.receiveSpans(ctx, options)
	if err != nil {
		return err
	}
	if sys.URLs == (loadgen.URLs{}) {
		sys.Stack, err = stack.Start(ctx, stack.Options{
			Data: options.Data, OTLP: receiver, Payments: options.Payments,
			GatewayListen: options.GatewayListen, TLSListen: options.TLSListen, Stderr: options.Stderr,
		})
		if err != nil {
			return err
		}
		sys.undo = append(sys.undo, sys.Stack.Stop)
		sys.URLs = loadgen.URLs{Gateway: sys.Stack.Gateway, GatewayTLS: sys.Stack.GatewayTLS, Orders: sys.Stack.Orders, Payments: sys.Stack.Payments}
	}
	if sys.Tracing, err = export.Start(ctx, export.Options{Service: shop.Loadgen, OTLP: receiver, Log: options.Log}); err != nil {
		return err
	}
	sys.Generator = loadgen.New(sys.URLs, sys.Signer, sys.Tracing)
	sys.Generator.Log = options.Log
	sys.undo = append(sys.undo, sys.Generator.Close, func() { StopTracing(sys.Tracing) })
	if sys.URLs.GatewayTLS != "" {
		sys.Generator.Trust, err = options.Data.Trust()
	}
	return err
}

// StopTracing sends the last spans, without waiting long for a receiver that may be gone.
func StopTracing(tracing *export.Tracing) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_ = tracing.Shutdown(ctx) // it has logged what it could not send
}

// receiveSpans serves OTLP until the system stops, and returns the receiver's URL.
func (sys *System) receiveSpans(ctx context.Context, options Options) (string, error) {
	listener, err := serve.Listen("--otlp-listen", cmp.Or(options.OTLPListen, stack.AnyPort))
	if err != nil {
		return "", err
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if err := serve.Run(ctx, sys.Traces.Handler(), options.Log, listener); err != nil {
			options.Log.Error("the receiver of spans failed", "err", err)
		}
	}()
	sys.undo = append(sys.undo, func() { stop(); <-stopped })
	return serve.LocalURL("http", listener.Addr().String()), nil
}

// Stop undoes all that Start did, the last first.
func (sys *System) Stop() {
	for _, undo := range slices.Backward(sys.undo) {
		undo()
	}
	sys.undo = nil
}
