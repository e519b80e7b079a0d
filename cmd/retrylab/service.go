package main

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/launch"
	"github.com/retrylab/retrylab/internal/launch/stack"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/server/serve"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/shop/database"
	"github.com/retrylab/retrylab/internal/tracing/export"
	"github.com/retrylab/retrylab/services/gateway"
	"github.com/retrylab/retrylab/services/orders"
	"github.com/retrylab/retrylab/services/orders/flawed"
	ordersdb "github.com/retrylab/retrylab/services/orders/sqlite"
	"github.com/retrylab/retrylab/services/payments"
	paymentsdb "github.com/retrylab/retrylab/services/payments/sqlite"
)

// crashStatus is what a shell shows for a killed process. A container's first process cannot
// kill itself with a signal.
const crashStatus = 137

type gatewayCmd struct {
	Listen    address `default:"127.0.0.1:18080" help:"Address to listen on."`
	TLSListen address `name:"tls-listen" placeholder:"ADDRESS" help:"Address for HTTPS, and over UDP for HTTP/3, with the data folder's cert.pem (default: off)."`
	Orders    baseURL `default:"http://127.0.0.1:18081" help:"URL of the order service."`
	serviceFlags
}

func (c *gatewayCmd) Run(ctx context.Context, term terminal) error {
	return c.serve(ctx, term, shop.Gateway, c.Listen, c.TLSListen, func(_ context.Context, p server.Process) (http.Handler, *database.DB, error) {
		return gateway.New(p, string(c.Orders)), nil, nil
	})
}

type ordersCmd struct {
	Listen   address `default:"127.0.0.1:18081" help:"Address to listen on."`
	Payments baseURL `placeholder:"URL" help:"URL of the payment service, for lanes that take payments."`
	serviceFlags
}

func (c *ordersCmd) Run(ctx context.Context, term terminal) error {
	return c.serve(ctx, term, shop.Orders, c.Listen, "", func(ctx context.Context, p server.Process) (http.Handler, *database.DB, error) {
		db, err := ordersdb.Open(ctx, p.Data.File("orders.db"))
		if err != nil {
			return nil, nil, err
		}
		return orders.New(orders.Config{Process: p, Records: db, PaymentsURL: string(c.Payments), AcceptFirst: flawed.AcceptFirst, Stores: map[lane.Idempotency]orders.Store{
			lane.Atomic:          db,
			lane.NoIdempotency:   flawed.None(db),
			lane.CheckThenInsert: flawed.CheckThenInsert(db),
			lane.KeyAfterOrder:   flawed.KeyAfterOrder(db),
		}}), db.DB, nil
	})
}

type paymentsCmd struct {
	Listen address `default:"127.0.0.1:18082" help:"Address to listen on."`
	serviceFlags
}

func (c *paymentsCmd) Run(ctx context.Context, term terminal) error {
	return c.serve(ctx, term, shop.Payments, c.Listen, "", func(ctx context.Context, p server.Process) (http.Handler, *database.DB, error) {
		db, err := paymentsdb.Open(ctx, p.Data.File("payments.db"))
		if err != nil {
			return nil, nil, err
		}
		return payments.New(p, db), db.DB, nil
	})
}

type serviceFlags struct {
	dataFlag
	Child bool   `hidden:"" env:"-" help:"Tell the parent where the service listens, and stop when the parent does."`
	OTLP  string `name:"otlp" hidden:"" env:"-" help:"The parent's receiver of spans."`
}

// builder makes a service's handler, and opens its database if it has one.
type builder func(context.Context, server.Process) (http.Handler, *database.DB, error)

// serve runs a service until ctx ends.
func (f serviceFlags) serve(ctx context.Context, term terminal, service shop.Service, listen, tlsListen address, build builder) (err error) {
	var bound stack.Addresses
	if f.Child {
		ctx = stack.WithParent(ctx)
		defer func() {
			if err != nil && bound.Listen == "" {
				stack.Announce(bound, err)
				err = exitWith(exitCannotRun, nil) // the parent prints it
			}
		}()
	}
	process := server.Process{Log: term.log().With("service", service), Die: func() { os.Exit(crashStatus) }}
	if process.Data, err = f.dir(); err != nil {
		return err
	}
	if process.Signer, err = process.Data.Signer(); err != nil {
		return err
	}
	if process.Tracing, err = export.Start(ctx, export.Options{Service: service, OTLP: f.OTLP, Log: process.Log}); err != nil {
		return err
	}
	defer launch.StopTracing(process.Tracing)
	parts := &serviceParts{tracing: process.Tracing}
	process.Interference = parts.interference
	var handler http.Handler
	if handler, parts.db, err = build(ctx, process); err != nil {
		return err
	}
	if parts.db != nil {
		defer func() { err = errors.Join(err, parts.db.Close()) }()
	}
	flag := "--listen"
	if f.Child && service == shop.Gateway {
		flag = "--gateway-listen" // the parent's name for it
	}
	listeners, err := parts.listen(process, flag, listen, tlsListen)
	if err != nil {
		return err
	}
	bound.Listen = listeners[0].Addr().String()
	urls := []any{"url", "http://" + bound.Listen, "data", process.Data}
	if tlsListen != "" {
		bound.TLSListen = listeners[1].Addr().String()
		urls = append(urls, "tls", "https://"+bound.TLSListen, "certificate", process.Data.CertificateFile())
	}
	if f.Child {
		stack.Announce(bound, nil)
	} else {
		process.Log.Info("listening", urls...)
	}
	return serve.Run(ctx, handler, process.Log, listeners...)
}

// serviceParts are the parts of a service that the machine can interfere with.
type serviceParts struct {
	tracing   *export.Tracing
	db        *database.DB
	listeners []*serve.Listener
}

func (p *serviceParts) interference() tally.Interference {
	total := tally.Interference{SpansDropped: int(p.tracing.Dropped()), SpansMissing: int(p.tracing.Missing())}
	for _, listener := range p.listeners {
		total.Refused += listener.Refused()
	}
	if p.db != nil {
		health := p.db.Health()
		total.FailedWrites, total.WriteError, total.SlowWrites = health.Failures, health.LastError, health.Slow
	}
	return total
}

func (p *serviceParts) listen(process server.Process, flag string, listen, tlsListen address) ([]net.Listener, error) {
	if listen == "" {
		return nil, exitWith(exitUsage, errors.New("--listen is empty; give a host and port, such as 127.0.0.1:18080"))
	}
	plain, err := serve.Listen(flag, string(listen))
	if p.listeners = append(p.listeners, plain); err != nil || tlsListen == "" {
		return []net.Listener{plain}, err
	}
	certificate, err := process.Data.Certificate()
	if err != nil {
		return nil, err
	}
	secure, err := serve.ListenSecure("--tls-listen", string(tlsListen), certificate)
	if err != nil {
		return nil, err
	}
	if secure.NoHTTP3 != nil {
		process.Log.Warn("HTTP/3 is off, since its UDP port cannot be opened", "err", secure.NoHTTP3)
	}
	p.listeners = append(p.listeners, secure.TCP)
	return []net.Listener{plain, secure}, nil
}
