package check

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/check/redact"
	"github.com/retrylab/retrylab/internal/timing"
)

const (
	// quietTime is the least wait for a second effect that comes after its answer.
	quietTime = 200 * time.Millisecond
	maxOutput = 4 << 10
)

// A counter follows the number that the user's command prints. Each probe starts from the reading
// that ended the one before, so no effect falls between two of them.
type counter struct {
	command           string
	timeout, patience time.Duration
	secrets           *redact.Secrets
	last              int
	moved             bool
	// mayFall is for a DELETE, whose effect may be a row fewer.
	mayFall bool
	// overdue effects were confirmed in earlier probes and have not shown. They may in a later one.
	overdue int
}

func (c *counter) start(ctx context.Context) (err error) {
	c.last, err = c.read(ctx)
	return err
}

// advance returns the effects since the last reading. It waits for the awaited number to show, and
// then for as long as a straggling request might still be at work.
func (c *counter) advance(ctx context.Context, awaited int, latency time.Duration) (int, error) {
	// Once ctx has ended, the sleeps return at once and read fails.
	for deadline := time.Now().Add(c.patience); time.Now().Before(deadline); _ = timing.Sleep(ctx, pollInterval) {
		count, err := c.read(ctx)
		if err != nil {
			return 0, err
		}
		if c.since(count) >= awaited {
			break
		}
	}
	_ = timing.Sleep(ctx, quietTime+latency)
	count, err := c.read(ctx)
	if err != nil {
		return 0, err
	}
	effects := c.since(count)
	c.last, c.moved = count, c.moved || effects > 0
	if !c.moved && awaited > 0 {
		return 0, fmt.Errorf("a write was confirmed, but --count-cmd still prints %d after %s: "+
			"it counts something else, or the write had no effect (does a field of the body need {{unique}}?)", count, c.patience)
	}
	return effects, nil
}

func (c *counter) since(count int) int {
	if c.mayFall && count < c.last {
		return c.last - count
	}
	return count - c.last
}

// read leaves the command out of its errors, since it may hold a password.
func (c *counter) read(ctx context.Context) (int, error) {
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	var stdout, stderr head
	cmd := shellCommand(limited, c.command)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return 0, ctx.Err()
	case err != nil && errors.Is(limited.Err(), context.DeadlineExceeded):
		return 0, fmt.Errorf("--count-cmd did not end within the --timeout of %s", c.timeout)
	case err != nil:
		return 0, fmt.Errorf("--count-cmd failed (%w): %s", err, c.secrets.Line(string(stderr)))
	}
	count, err := strconv.Atoi(strings.TrimSpace(string(stdout)))
	if err != nil || count < 0 {
		return 0, fmt.Errorf("--count-cmd must print one whole number, but printed %q", c.secrets.Line(string(stdout)))
	}
	return count, nil
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxOutput-len(*h))]...)
	return len(p), nil
}
