package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"github.com/retrylab/retrylab/internal/launch"
	"github.com/retrylab/retrylab/internal/launch/datadir"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/server/serve"
	"github.com/retrylab/retrylab/lab"
	"github.com/retrylab/retrylab/lab/room"
	"github.com/retrylab/retrylab/loadgen"
)

type labCmd struct {
	Scenario      string   `default:"lost-response" placeholder:"NAME|FILE" help:"The lesson or scenario file to begin with."`
	Share         bool     `help:"Listen on the network. Without the presenter's key, printed at start, people can only watch and join as guests."`
	GuestScenario []string `sep:"none" placeholder:"NAME|FILE" help:"What those who join at /join meet. Repeat it for more levels (default: three built-in levels)."`

	Listen        address `placeholder:"ADDRESS" help:"The page's address (default: port 18000, on 127.0.0.1 unless shared)."`
	GatewayListen address `placeholder:"ADDRESS" help:"The gateway's address (default: port 18080, on 127.0.0.1 unless shared)."`
	TLSListen     address `name:"tls-listen" default:"127.0.0.1:18443" placeholder:"ADDRESS" help:"The gateway's address for HTTPS and HTTP/3; empty is off (default: ${default})."`
	OTLPListen    address `name:"otlp-listen" placeholder:"ADDRESS" help:"Where the lab takes spans (default: a free port)."`
	dataFlag

	PublicURL     baseURL `name:"public-url" placeholder:"URL" help:"The page's address as others see it, if a container or proxy changes it."`
	PublicGateway baseURL `placeholder:"URL" help:"The gateway's address as guests see it, if a container or proxy changes it."`
	Jaeger        baseURL `placeholder:"URL" help:"Link to this Jaeger."`
	Grafana       baseURL `placeholder:"URL" help:"Link to this Grafana."`

	Gateway    baseURL `placeholder:"URL" help:"With --orders and --payments: use running services, and start none."`
	GatewayTLS baseURL `name:"gateway-tls" placeholder:"URL" help:"The running gateway's https address, for lanes that speak HTTP/3."`
	Orders     baseURL `placeholder:"URL" help:"A running order service."`
	Payments   baseURL `placeholder:"URL" help:"A running payment service."`
}

func (c *labCmd) Validate() error {
	if (c.Gateway == "") != (c.Orders == "") || (c.Gateway == "") != (c.Payments == "") {
		return errors.New("give all of --gateway, --orders and --payments, or none")
	}
	if c.GatewayTLS != "" && (c.Gateway == "" || !strings.HasPrefix(string(c.GatewayTLS), "https://")) {
		return errors.New("--gateway-tls is the https address of the gateway that --gateway names, such as https://127.0.0.1:18443")
	}
	return nil
}

func (c *labCmd) Run(ctx context.Context, term terminal) error {
	s, err := scenario.OpenLive(c.Scenario)
	if err != nil {
		return exitWith(exitUsage, err)
	}
	levels, err := room.OpenLevels(c.GuestScenario)
	if err != nil {
		return exitWith(exitUsage, fmt.Errorf("--guest-scenario: %w", err))
	}
	data, err := c.dir()
	if err != nil {
		return err
	}
	lock, err := lockFolder(data)
	if err != nil {
		return err
	}
	defer lock.Close()
	config := lab.Config{Scenario: s, Jaeger: c.Jaeger.base(), Grafana: c.Grafana.base(), Log: term.log()}
	host := "127.0.0.1"
	if c.Share {
		host, config.Key = "0.0.0.0", rand.Text()
	}
	listener, err := serve.Listen("--listen", cmp.Or(string(c.Listen), host+":18000"))
	if err != nil {
		return err
	}
	defer listener.Close()
	config.Levels, config.Address, config.PublicGateway = levels, c.address(listener.Addr()), c.PublicGateway.base()
	config.System, err = launch.Start(ctx, launch.Options{
		Data: data, URLs: loadgen.URLs{Gateway: c.Gateway.base(), GatewayTLS: c.GatewayTLS.base(), Orders: c.Orders.base(), Payments: c.Payments.base()}, Payments: true,
		GatewayListen: cmp.Or(string(c.GatewayListen), host+":18080"), TLSListen: string(c.TLSListen), OTLPListen: string(c.OTLPListen),
		Stderr: term.err, Log: config.Log,
	})
	if err != nil {
		if ctx.Err() != nil {
			return errInterrupted
		}
		return err
	}
	defer config.System.Stop()

	theLab, err := lab.New(config)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	var playing sync.WaitGroup
	defer playing.Wait()
	defer stop()
	playing.Go(func() { theLab.Run(ctx) })
	c.printAddresses(term.out, listener.Addr(), config)
	return serve.Run(ctx, theLab.Handler(), config.Log, listener)
}

// lockFolder keeps a second lab out of a data folder: its crashes and its load would spoil the first's rounds.
func lockFolder(data datadir.Dir) (*flock.Flock, error) {
	if _, err := data.Signer(); err != nil { // creates the folder
		return nil, err
	}
	lock := flock.New(data.File("lab.lock"))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
	case !locked:
		return nil, fmt.Errorf("another lab is using the data folder %s; stop it, or choose another folder with --data", data)
	default:
		return lock, nil
	}
}

// base is the URL with no slash at its end.
func (b baseURL) base() string { return strings.TrimRight(string(b), "/") }
