//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// startLongRun returns once a round of ten minutes has had an answer from orders in each lane.
func startLongRun(t *testing.T) (cmd *exec.Cmd, temp string, wait func() outcome) {
	t.Helper()
	gateway := freeAddress(t)
	cmd = command(t, "run", "lost-response", "--json", "--duration", "10m", "--gateway-listen", gateway)
	temp = t.TempDir()
	cmd.Env = append(cmd.Env, "TMPDIR="+temp)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = 2 * time.Minute
	wait = start(t, cmd)
	for _, lane := range []string{"no-retry", "fresh-key", "same-key"} {
		awaitMetric(t, "http://"+gateway, `retrylab_phase_duration_seconds_count\{lane="`+lane+`",phase="body-read".*\} [1-9]`)
	}
	return cmd, temp, wait
}

// The services share the run's stderr, so that wait returns only once all of them are gone.

func TestCtrlCPrintsTheAuditSoFarAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	cmd, temp, wait := startLongRun(t)
	if err := syscall.Kill(-cmd.Process.Pid, syscall.SIGINT); err != nil { // a terminal signals the whole group
		t.Fatal(err)
	}
	ended := wait()
	r := ended.report(t)
	if ended.status != 130 || r.Passed || !r.Interrupted || strings.Contains(strings.Join(r.Warnings, " "), "seal") {
		t.Errorf("exit status %d, passed %v, warnings %q", ended.status, r.Passed, r.Warnings)
	}
	for _, lane := range r.Lanes {
		if b := lane.Belief; lane.Orders == 0 || lane.Orders != lane.Created || b.Confirmed+b.Failed+b.Unknown != lane.Intents {
			t.Errorf("lane %s: %d intents, %+v, %d orders, %d created", lane.Name, lane.Intents, b, lane.Orders, lane.Created)
		}
	}
	if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v %v", left, err)
	}
}

func TestCtrlCEndsTheWaitForAPipesReader(t *testing.T) {
	t.Parallel()
	temp, pipe := t.TempDir(), filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := command(t, "run", "lost-response", "--html", filepath.Join(temp, "report.html"), "--spans", pipe)
	cmd.Env = append(cmd.Env, "TMPDIR="+temp)
	wait := start(t, cmd)
	files := func() int { return len(must(os.ReadDir(temp))(t)) }
	eventually(t, "the page and its draft are open", func() bool { return files() == 2 })
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if status := wait().status; status != 130 || files() > 0 {
		t.Errorf("exit status %d, with %d files left", status, files())
	}
}

func TestTheServicesDoNotOutliveAKilledParent(t *testing.T) {
	t.Parallel()
	cmd, _, wait := startLongRun(t)
	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	gone := make(chan struct{})
	go func() { defer close(gone); wait() }()
	eventually(t, "every service has closed its stderr", func() bool {
		select {
		case <-gone:
			return true
		default:
			return false
		}
	})
}
