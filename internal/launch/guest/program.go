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
	"strings"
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
	if err != nil {
		return cannotStart("guest", p.Command[0], err)
	}
	return nil
}

// cannotStart names only the first word, since a whole command line in one argument may hold a secret.
func cannotStart(role, program string, cause error) error {
	for errors.Unwrap(cause) != nil {
		cause = errors.Unwrap(cause)
	}
	if first, _, several := strings.Cut(program, " "); several {
		program = first + " …"
	}
	return fmt.Errorf("the %s %q cannot be started: %w; give the program and each argument as a word of its own after --, such as: -- python3 client.py", role, program, cause)
}

// inGroup prepares a program in a process group of its own, all of which ends when ctx does.
func inGroup(ctx context.Context, words []string, env ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), env...), stack.OwnGroup()
	cmd.Cancel = func() error { return endGroup(cmd.Process) }
	return cmd
}

// Run waits for the program, then ends all that it started. The error is a Failure, the cause of
// ctx's end, or the reason that the program could not start.
func (p Program) Run(ctx context.Context, task Task) error {
	hung := Failure{TimedOut: true, Reason: fmt.Sprintf("the guest was still running after %s and was ended; a lost reply never comes, so give each attempt a timeout, or raise --guest-timeout", p.Timeout)}
	ctx, cancel := context.WithTimeoutCause(ctx, p.Timeout, hung)
	defer cancel()
	cmd := inGroup(ctx, p.Command, "RETRYLAB_URL="+task.URL, "RETRYLAB_TOKEN="+task.Token, "RETRYLAB_COUNT="+strconv.Itoa(task.Count))
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p.Output, p.Output, outputLimit
	if err := cmd.Start(); err != nil {
		return cannotStart("guest", p.Command[0], err)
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
