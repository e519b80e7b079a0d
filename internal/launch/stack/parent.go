package stack

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"os"
	"os/signal"
	"syscall"
)

// Addresses are where a service listens.
type Addresses struct{ Listen, TLSListen string }

// announcement is the one JSON value that a child prints: where it listens, or why it cannot.
type announcement struct {
	Addresses
	Error string
}

// Announce tells a child's parent where it listens, or that err kept it from starting.
func Announce(addresses Addresses, err error) {
	announced := announcement{Addresses: addresses}
	if err != nil {
		announced.Error = err.Error()
	}
	_ = json.MarshalWrite(os.Stdout, announced, jsontext.AllowInvalidUTF8(true)) // a parent that is gone cannot be told
}

// WithParent returns a context that ends when a child's parent stops it or dies, however it died:
// either way the system closes the parent's end of the child's standard input.
func WithParent(ctx context.Context) context.Context {
	// A log line written after the parent has gone must not cut the child's shutdown short.
	signal.Ignore(syscall.SIGPIPE)
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, os.Stdin)
	}()
	return ctx
}
