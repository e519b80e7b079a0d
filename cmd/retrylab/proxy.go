package main

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/launch"
	"github.com/retrylab/retrylab/internal/proxy"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/tracing/export"
	"github.com/retrylab/retrylab/internal/view"
)

type proxyCmd struct {
	Upstream    string        `required:"" placeholder:"URL" help:"The service to forward to."`
	Listen      address       `default:"127.0.0.1:18095" help:"The loopback address to listen on."`
	Fault       []string      `sep:"none" placeholder:"FAULT" help:"A fault as in a scenario, such as '{kind: drop-response, probability: 0.3}'. Repeatable."`
	Match       []proxy.Match `sep:"none" placeholder:"CALL" help:"The requests that faults act on, such as 'POST /v1/charges' (default: all). Repeatable."`
	Seed        lane.Seed     `default:"1" help:"The same seed hits the same requests, counted as they arrive."`
	KeyHeader   string        `placeholder:"NAME" help:"The header that carries the idempotency key (default: those of well-known APIs)."`
	KeyPath     string        `placeholder:"PATH" help:"Where the body carries the key, such as order.key."`
	AllowRemote bool          `help:"Accept an upstream that is not loopback."`
	JSON        bool          `name:"json" help:"Print each request's line as JSON."`
}

func (c *proxyCmd) Run(ctx context.Context, term terminal) error {
	keys := proxy.Keys{Header: c.KeyHeader, Path: c.KeyPath}
	upstream, faults, err := c.read(keys)
	if err != nil {
		return exitWith(exitUsage, err)
	}
	listener, err := proxy.Listen(string(c.Listen))
	if err != nil {
		return err
	}
	defer listener.Close()
	log := term.log()
	tracing, err := export.Start(ctx, export.Options{Service: "retrylab-proxy", Log: log})
	if err != nil {
		return err
	}
	defer launch.StopTracing(tracing)

	fmt.Fprintf(term.err, "Listening on http://%s, and forwarding to %s. Ctrl-C stops it.\n", listener.Addr(), upstream)
	c.describeFaults(term.err, faults)
	lines := &requestLines{out: term.out, asJSON: c.JSON}
	p := &proxy.Proxy{
		Next: upstream, Keys: keys, Tracer: tracing.Provider().Tracer(proxy.TracerName), Log: log,
		Treat: proxy.Draw(faults, c.Match, c.Seed), Repeats: proxy.NewRepeats(), Done: lines.print,
	}
	err = p.Serve(ctx, listener)
	fmt.Fprintln(term.err, lines.summary())
	return err
}

func (c *proxyCmd) read(keys proxy.Keys) (upstream *proxy.Upstream, faults []lane.Fault, err error) {
	if upstream, err = proxy.NewUpstream(c.Upstream, c.AllowRemote); err != nil {
		return nil, nil, err
	}
	for _, text := range c.Fault {
		f, err := scenario.ParseProxyFault(text)
		if err != nil {
			return nil, nil, err
		}
		faults = append(faults, f)
	}
	return upstream, faults, cmp.Or(keys.Check(), proxy.CheckListen(string(c.Listen), upstream))
}

func (c *proxyCmd) describeFaults(out io.Writer, faults []lane.Fault) {
	if len(faults) == 0 {
		fmt.Fprintln(out, "No --fault is given, so every request passes unchanged.")
		return
	}
	var kinds []string
	for _, f := range faults {
		kinds = append(kinds, string(f.Kind))
	}
	fmt.Fprintf(out, "Faults: %s, on %s. A caller that retries can make a write reach the upstream several times.\n",
		strings.Join(kinds, ", "), cmp.Or(proxy.Matches(c.Match).String(), "all requests"))
}

// requestLines prints a line for each request, and counts them.
type requestLines struct {
	out    io.Writer
	asJSON bool

	mu                         sync.Mutex
	requests, faulted, repeats int
}

func (l *requestLines) print(e *proxy.Exchange) {
	var text []byte
	if l.asJSON {
		text, _ = json.Marshal(e.Line()) // its strings are ASCII or the proxy's own
	} else {
		text = []byte(e.Line().String())
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = l.out.Write(append(text, '\n')) // the traffic matters more than its log
	l.requests++
	l.faulted += min(len(e.Faults), 1)
	if e.Repeat != nil {
		l.repeats++
	}
}

func (l *requestLines) summary() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return fmt.Sprintf("%s; %s met a fault; %s the upstream again with the same URL and body, under another key or none.",
		view.Count(l.requests, "request", "requests"), view.Number(l.faulted), view.Count(l.repeats, "write reached", "writes reached"))
}
