//go:build unix

package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

// The guest's child shares retrylab's stderr, so each wait here fails if the child is left.

func TestWhatAGuestLeavesRunningIsEnded(t *testing.T) {
	t.Parallel()
	judgeGuest(t, 0, guestArgs(t, unhurried, "leave-child", "--json")...)
}

func TestCtrlCEndsAGuestAndPrintsItsAuditSoFar(t *testing.T) {
	t.Parallel()
	cmd, temp := command(t, guestArgs(t, unhurried, "hang")...), t.TempDir()
	var out, log logBuffer
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "TMPDIR="+temp), &out, &log
	cmd.WaitDelay = 0 // or the wait would end with the child still there
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the guest's child has started", func() bool { return strings.Contains(log.String(), childSpeaks) })
	if err := cmd.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	waitForAll(t, cmd)
	wantText(t, out.String(), "placed 5", "INTERRUPTED")
	if left, err := os.ReadDir(temp); cmd.ProcessState.ExitCode() != 130 || err != nil || len(left) > 0 {
		t.Errorf("%v, and left behind: %v %v", cmd.ProcessState, left, err)
	}
}

func TestAGuestAndItsChildEndWhenRetrylabIsKilled(t *testing.T) {
	t.Parallel()
	cmd := command(t, guestArgs(t, unhurried, "hang")...)
	var log logBuffer
	cmd.Stderr, cmd.WaitDelay = &log, 0
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the guest's child has started", func() bool { return strings.Contains(log.String(), childSpeaks) })
	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	waitForAll(t, cmd)
}
