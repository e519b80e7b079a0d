package guest

import (
	"cmp"
	"context"
	"io"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"time"
	"uuid"

	"github.com/retrylab/retrylab/internal/check/command"
)

// keptStderr is how much of the end of a command's standard error is kept.
const keptStderr = 8 << 10

// Command is a client that is run many times, each against a base URL of its own. Its standard
// output is dropped, since it may show bodies.
type Command []string

// Run is a command.Program. It waits for the first process, and ends it when ctx ends.
func (c Command) Run(ctx context.Context, url string) (command.Ending, error) {
	fill := strings.NewReplacer("{url}", url, "{{unique}}", uuid.NewV4().String())
	words := []string{c[0]}
	for _, argument := range c[1:] {
		words = append(words, fill.Replace(argument))
	}
	// The user's HTTP proxy must not get the requests, which are for this machine.
	direct := strings.TrimPrefix(cmp.Or(os.Getenv("no_proxy"), os.Getenv("NO_PROXY"))+",127.0.0.1,localhost,::1", ",")
	if strings.HasPrefix(direct, "*,") {
		direct = "*" // it counts only when it stands alone
	}
	cmd := inGroup(ctx, words, "RETRYLAB_URL="+url, "no_proxy="+direct, "NO_PROXY="+direct)

	stderr, pipe, err := os.Pipe()
	if err != nil {
		return command.Ending{}, err
	}
	if cmd.Stderr = pipe; runtime.GOOS != "windows" {
		cmd.ExtraFiles = []*os.File{pipe} // so that even a child which redirects its output holds the pipe
	}
	err = cmd.Start()
	pipe.Close()
	if err != nil {
		stderr.Close()
		return command.Ending{}, cannotStart("command", c[0], err)
	}
	release := endWithParent(cmd.Process)
	var closed atomic.Bool
	tail := make(chan string, 1)
	go func() {
		tail <- readTail(stderr)
		closed.Store(true)
	}()
	ending := command.Ending{Lingers: func() bool { return !closed.Load() }, Close: func() string {
		endLeftovers(cmd.Process)
		release()
		defer stderr.Close()
		select {
		case text := <-tail:
			return text
		case <-time.After(outputLimit): // a process that has left the group holds the pipe
			return ""
		}
	}}
	if cmd.Wait() != nil {
		ending.Failure = cmd.ProcessState.String()
	}
	return ending, nil
}

// readTail returns whole lines only, since part of a line may be part of a secret.
func readTail(r io.Reader) string {
	var tail string
	cut, piece := false, make([]byte, keptStderr)
	for {
		n, err := r.Read(piece)
		if tail += string(piece[:n]); len(tail) > keptStderr {
			tail, cut = tail[len(tail)-keptStderr:], true
		}
		if err == nil {
			continue
		}
		if cut {
			_, tail, _ = strings.Cut(tail, "\n")
		}
		return tail
	}
}
