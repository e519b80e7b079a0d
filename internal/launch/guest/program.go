// Package guest runs someone's own client as a process, and leaves nothing of it behind.
package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/retrylab/retrylab/internal/launch/stack"
)

// outputLimit is how long a program's output may stay open once the program has ended.
const outputLimit = time.Second

// Program is a command line, and the time that it has.
type Program struct {
	Command []string
	Timeout time.Duration
	// Output takes both of its streams.
	Output io.Writer
}

// Task is what the program finds in its environment.
type Task struct {
	URL, Token string
	Count      int
}

// Failure is a program that started, and then hung or exited with an error.
type Failure struct {
	Reason   string
	TimedOut bool
}

func (f Failure) Error() string { return f.Reason }

// Find reports a program that is missing, before anything is started for it.
func (p Program) Find() error {
	_, err := exec.LookPath(p.Command[0])
	if lookup, ok := errors.AsType[*exec.Error](err); ok {
		return p.cannotStart(lookup.Err)
	}
	return err
}

func (p Program) cannotStart(cause error) error {
	return fmt.Errorf("the guest %q cannot be started: %w; give the program and each argument as a word of its own after --, such as: -- python3 client.py", p.Command[0], cause)
}

// Run waits for the program, then ends all that it started. The error is a Failure, the cause of
// ctx's end, or the reason that the program could not start.
func (p Program) Run(ctx context.Context, task Task) error {
	hung := Failure{TimedOut: true, Reason: fmt.Sprintf("the guest was still running after %s and was ended; a lost reply never comes, so give each attempt a timeout, or raise --guest-timeout", p.Timeout)}
	ctx, cancel := context.WithTimeoutCause(ctx, p.Timeout, hung)
	defer cancel()
	cmd := exec.CommandContext(ctx, p.Command[0], p.Command[1:]...)
	cmd.Env = append(os.Environ(), "RETRYLAB_URL="+task.URL, "RETRYLAB_TOKEN="+task.Token, "RETRYLAB_COUNT="+strconv.Itoa(task.Count))
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p.Output, p.Output, outputLimit
	cmd.SysProcAttr = stack.OwnGroup()
	cmd.Cancel = func() error { return endGroup(cmd.Process) }
	if err := cmd.Start(); err != nil {
		return p.cannotStart(err)
	}
	defer endWithParent(cmd.Process)()
	_ = cmd.Wait() // ProcessState says how it ended
	endLeftovers(cmd.Process)
	switch {
	case cmd.ProcessState.Success():
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return Failure{Reason: "the guest ended with " + cmd.ProcessState.String()}
	}
}
