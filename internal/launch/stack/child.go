package stack

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/timing"
)

const (
	startLimit = time.Minute
	// stopLimit is the time that a child gets to finish its requests before it is killed.
	stopLimit = 10 * time.Second
	// restartPause keeps a service that cannot start from spinning.
	restartPause = time.Second
)

// child is one service, across its restarts.
type child struct {
	options   Options
	service   shop.Service
	addresses Addresses // once it has started, the ports that it took
	args      []string
}

// process is one run of a child. Closing stdin tells it to stop.
type process struct {
	*os.Process
	stdin  io.Closer
	exited chan struct{}
}

func (c *child) start(ctx context.Context) (*process, error) {
	args := append([]string{string(c.service), "--child", "--data=" + string(c.options.Data), "--otlp=" + c.options.OTLP, "--listen=" + c.addresses.Listen}, c.args...)
	if c.addresses.TLSListen != "" {
		args = append(args, "--tls-listen="+c.addresses.TLSListen)
	}
	cmd := exec.Command(c.options.Program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(strings.ToUpper(variable), "RETRYLAB_") })
	cmd.Stderr = c.options.Stderr
	cmd.SysProcAttr = OwnGroup()
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", c.service, err)
	}
	p := &process{Process: cmd.Process, stdin: stdin, exited: make(chan struct{})}

	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	cancelKill := context.AfterFunc(ctx, func() { _ = p.Kill() })
	var announced announcement
	err = json.UnmarshalDecode(jsontext.NewDecoder(stdout), &announced)
	cancelKill()
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // however it ended, it is started again
	}()
	if err != nil {
		p.stop()
		return nil, fmt.Errorf("%s did not start: %w", c.service, cmp.Or(ctx.Err(), errors.New(cmd.ProcessState.String())))
	}
	if announced.Error != "" {
		p.stop()
		return nil, fmt.Errorf("%s did not start: %s", c.service, announced.Error)
	}
	c.addresses = announced.Addresses
	return p, nil
}

// supervise starts the service again, on the same ports, whenever it dies before ctx ends.
func (c *child) supervise(ctx context.Context, p *process) {
	for {
		select {
		case <-ctx.Done():
			p.stop()
			return
		case <-p.exited:
		}
		var err error
		for p, err = c.start(ctx); err != nil; p, err = c.start(ctx) {
			if ctx.Err() == nil {
				fmt.Fprintf(c.options.Stderr, "retrylab: %v; trying again\n", err)
			}
			if timing.Sleep(ctx, restartPause) != nil {
				return
			}
		}
	}
}

func (p *process) stop() {
	_ = p.stdin.Close()
	defer time.AfterFunc(stopLimit, func() { _ = p.Kill() }).Stop()
	<-p.exited
}
