//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	checkcommand "github.com/retrylab/retrylab/internal/check/command"
)

// quickProbes leaves out those that wait for a client with no short timeout.
const quickProbes = "--skip=no-answer,slow-body"

// getOnce is a shell command that makes one GET.
func getOnce(path string) string { return binary + " health \"$RETRYLAB_URL" + path + "\"" }

func judgeCommand(t *testing.T, status int, args ...string) checkcommand.Report {
	t.Helper()
	ended := retrylab(t, append([]string{"check", "--json"}, args...)...)
	var r checkcommand.Report
	if err := json.Unmarshal([]byte(ended.stdout), &r); err != nil || ended.status != status {
		t.Fatalf("exit status %d, want %d\n%s%s", ended.status, status, ended.stdout, ended.stderr)
	}
	return r
}

func TestCheckOfACommandPrintsVerdictsAndNoSecret(t *testing.T) {
	t.Parallel()
	junit := filepath.Join(t.TempDir(), "junit.xml")
	get := getOnce("/s3cret0123456789abc")
	ended := retrylab(t, "check", quickProbes, "--junit", junit, "--", "sh", "-c", "echo s3cret; echo s3cret >&2; "+get+" || { sleep 0.2; "+get+"; }")
	written := string(must(os.ReadFile(junit))(t))
	if ended.status != 1 || strings.Contains(ended.stdout+ended.stderr+written, "s3cret") {
		t.Errorf("exit status %d\n%s%s%s", ended.status, ended.stdout, ended.stderr, written)
	}
	wantText(t, ended.stdout, "GET /*", "2 in an outage", "FAILED early-retry in retry-after", "got 429 with Retry-After 2s", "retrylab run retry-after", "retry-after: ignore", "2 not run")
	wantText(t, written, `tests="9" failures="1" errors="0" skipped="2"`)
}

func TestStrictFailsACommandForAWarning(t *testing.T) {
	t.Parallel()
	command := []string{"--skip=no-answer,slow-body,retry-after", "--", "sh", "-c", getOnce("/") + " || { sleep 0.2; " + getOnce("/") + "; }"}
	judgeCommand(t, 0, command...)
	judgeCommand(t, 1, append([]string{"--strict"}, command...)...)
}

func TestACommandThatCannotBeJudgedGetsTheCause(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status int
		want   string
		args   []string
	}{
		{3, "cannot be started: executable file not found", []string{"--", "no-such-client --token s3cret"}},
		{3, "made no request", []string{"--", "true"}},
		{3, "exit status 7 after no request. Its standard error ended with:\n  no config, token=***", []string{"--", "sh", "-c", "echo no config, token=s3cret >&2; exit 7"}},
		{2, "must be followed by", []string{"--"}},
		{2, "--allow-remote", []string{"--upstream", "http://0.0.0.0:1", "--", "true"}}, // this machine, and no request
		{2, "--reply", []string{"--reply", "no-such-file", "--", "true"}},
	} {
		if ended := retrylab(t, append([]string{"check"}, c.args...)...); ended.status != c.status || !strings.Contains(ended.stderr, c.want) || strings.Contains(ended.stderr, "s3cret") {
			t.Errorf("%q: exit status %d\n%s", c.args, ended.status, ended.stderr)
		}
	}
}

// witness gives a shell command that leaves a child running, and a function that returns once every
// such child has ended. Each holds a named pipe open.
func witness(t *testing.T) (leaveChild string, awaitEnd func()) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	reader := must(syscall.Open(pipe, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0))(t)
	t.Cleanup(func() { _ = syscall.Close(reader) })
	return "exec 4>" + pipe + "; sleep 100 & ", func() {
		eventually(t, "no child is left", func() bool {
			n, err := syscall.Read(reader, make([]byte, 1))
			return n == 0 && err == nil
		})
	}
}

func TestAForkedCallIsJudgedAndNothingIsLeftRunning(t *testing.T) {
	t.Parallel()
	leaveChild, awaitEnd := witness(t)
	r := judgeCommand(t, 0, quickProbes, "--", "sh", "-c", leaveChild+"(sleep 0.1; "+getOnce("/late")+") >/dev/null 2>&1 &")
	if r.Calls[0].Call != "GET /late" || r.Calls[0].AttemptsSeen != 1 {
		t.Errorf("%+v", r.Calls)
	}
	awaitEnd()
}

func TestACommandEndsWithItsCheck(t *testing.T) {
	t.Parallel()
	for signal, status := range map[os.Signal]int{os.Interrupt: 130, os.Kill: -1} {
		leaveChild, awaitEnd := witness(t)
		started := filepath.Join(t.TempDir(), "started")
		results := filepath.Join(t.TempDir(), "results.xml")
		cmd := command(t, "check", "--junit", results, "--max-wait", "5m", "--", "sh", "-c", leaveChild+getOnce("/")+"; touch "+started+"; wait")
		wait := start(t, cmd)
		eventually(t, "the command runs", func() bool { _, err := os.Stat(started); return err == nil })
		_ = cmd.Process.Signal(signal)
		if ended := wait(); ended.status != status {
			t.Errorf("%v: exit status %d", signal, ended.status)
		}
		if signal == os.Interrupt {
			wantText(t, string(must(os.ReadFile(results))(t)), `errors="1"`, "interrupted")
		}
		awaitEnd()
	}
}
