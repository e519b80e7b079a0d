// Command retrylab shows where each timeout fired and what each retry did.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/retrylab/retrylab/internal/scenario"
)

type cli struct {
	Lab       labCmd       `cmd:"" default:"withargs" help:"Start the services, the course and the live lab (the default)."`
	Run       runCmd       `cmd:"" help:"Play one round of a lesson or a scenario file, and print the audit."`
	Tune      tuneCmd      `cmd:"" help:"Search for the retry policy that meets a goal, and prove it on real sockets."`
	Scenarios scenariosCmd `cmd:"" help:"List the lessons, or print one as YAML to copy and edit."`
	Check     checkCmd     `cmd:"" help:"Test whether an endpoint is safe to retry, or a client retries safely. Makes real writes."`
	Proxy     proxyCmd     `cmd:"" help:"Put faults in front of any HTTP service, and watch its callers retry."`
	Token     tokenCmd     `cmd:"" help:"Print a bearer token for a tenant."`
	Gateway   gatewayCmd   `cmd:"" help:"Run the gateway alone."`
	Orders    ordersCmd    `cmd:"" help:"Run the order service alone."`
	Payments  paymentsCmd  `cmd:"" help:"Run the payment service alone."`
	Health    healthCmd    `cmd:"" hidden:"" help:"Exit 0 if a URL answers 200, for an image with no shell."`
	Version   versionCmd   `cmd:"" help:"Print the version."`
}

func main() {
	// A service keeps so little that Go would collect garbage every few dozen requests, and it has
	// no setting for a least heap size. This counts as live, so that about as much garbage may pile up.
	ballast := make([]byte, 16<<20)
	status := execute(os.Args[1:])
	runtime.KeepAlive(ballast)
	os.Exit(int(status))
}

func execute(args []string) exitStatus {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	screen := newTerminal()
	parser := kong.Must(&cli{},
		kong.Name("retrylab"),
		kong.Description("A request timed out: was the order placed? Start with: retrylab run lost-response"),
		kong.DefaultEnvars("RETRYLAB"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(screen),
	)
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(screen.err, "retrylab: %v\nSee `retrylab --help`.\n", err)
		return exitUsage
	}
	return conclude(screen.err, command.Run())
}

// conclude prints a command's error, and gives the exit status that goes with it.
func conclude(stderr io.Writer, err error) exitStatus {
	if err == nil {
		return 0
	}
	exit, known := errors.AsType[exitError](err)
	if !known {
		exit = exitError{exitCannotRun, err}
	}
	if _, positioned := errors.AsType[*scenario.Error](err); positioned {
		fmt.Fprintln(stderr, exit.err) // editors look for FILE:LINE: at the start of a line
	} else if exit.err != nil {
		fmt.Fprintln(stderr, "retrylab:", exit.err)
	}
	return exit.status
}
