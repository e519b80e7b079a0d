package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
)

// wantSpoiled returns the report of a run that must have been spoiled for a reason like pattern.
func wantSpoiled(t testing.TB, ended outcome, pattern string) report.Report {
	t.Helper()
	r := ended.report(t)
	if ended.status != 3 || r.Passed || !slices.ContainsFunc(r.Spoiled, regexp.MustCompile(pattern).MatchString) {
		t.Errorf("exit status %d, passed %v; want a reason like %q, got %q", ended.status, r.Passed, pattern, r.Spoiled)
	}
	return r
}

func stallOrders(t *testing.T, run running, d time.Duration) {
	t.Helper()
	send(t, syscall.SIGSTOP, run.pids[shop.Orders])
	time.Sleep(d)
	send(t, syscall.SIGCONT, run.pids[shop.Orders])
}

func TestAStallThatOutlastsALimitSpoilsTheRound(t *testing.T) {
	t.Parallel()
	run := startRound(t, "load: {rate: 20, duration: 3s}\nlanes: [{name: light, client: {timeouts: {server: 100ms}}}]")
	stallOrders(t, run, 800*time.Millisecond)
	wantSpoiled(t, run.wait(), "^lane light: .* could have made a 100ms timeout fire")
}

func TestAStallWellWithinTheLimitsSpoilsNothingThoughTimeoutsFire(t *testing.T) {
	t.Parallel()
	run := startRound(t, `
load: {rate: 20, duration: 2s}
lanes: [{name: lossy, client: {timeouts: {server: 2s}}, faults: [{at: orders, kind: drop-response, probability: 0.3}]}]`)
	stallOrders(t, run, 400*time.Millisecond)
	ended := run.wait()
	if r := ended.report(t); ended.status != 0 || r.Lanes[0].Timeouts.Client.Server == 0 {
		t.Errorf("exit status %d, spoiled %q, timeouts %+v", ended.status, r.Spoiled, r.Lanes[0].Timeouts.Client)
	}
}

func TestAFullDiskSpoilsTheRound(t *testing.T) {
	t.Parallel()
	run := startRound(t, "load: {rate: 20, duration: 2s}\nlanes: [{name: healthy, expect: [duplicates == 0]}]")
	restrict(t, run.pids[shop.Orders], unix.RLIMIT_FSIZE, 1)
	wantSpoiled(t, run.wait(), "^orders could not write to its database.*disk")
}

func TestAGuestIsNotBlamedForAStall(t *testing.T) {
	t.Parallel()
	started := filepath.Join(t.TempDir(), "started")
	cmd := command(t, "run", "--json", "lost-response", "--", "sh", "-c", `touch "$0"; sleep 2; exit 1`, started)
	wait := start(t, cmd)
	eventually(t, "the guest has started", func() bool { _, err := os.Stat(started); return err == nil })
	stallOrders(t, running{pids: childrenOf(cmd.Process.Pid)}, time.Second)
	wantSpoiled(t, wait(), "stalled for")
}

func TestAGuestIsNotBlamedForAFullDisk(t *testing.T) {
	t.Parallel()
	// The guest says that it has started, waits until that file is gone, and sends one order.
	const script = `touch "$0"; while [ -e "$0" ]; do sleep 0.1; done; exec "$@"`
	started := filepath.Join(t.TempDir(), "started")
	args := guestArgs(t, "load: {rate: 1, duration: 1s}\nlanes: [{name: a}]", "no-retry", "--json")
	cmd := command(t, slices.Insert(args, slices.Index(args, "--")+1, "sh", "-c", script, started)...)
	wait := start(t, cmd)
	eventually(t, "the guest has started", func() bool { _, err := os.Stat(started); return err == nil })
	restrict(t, childrenOf(cmd.Process.Pid)[shop.Orders], unix.RLIMIT_FSIZE, 1)
	if err := os.Remove(started); err != nil {
		t.Fatal(err)
	}
	wantSpoiled(t, wait(), "^orders could not write to its database.*disk")
}

// Each intent asks for 1,000,000 attempts with no pause, which no machine makes within the limit.
func TestALoadThatTheMachineCannotCarrySpoilsTheRound(t *testing.T) {
	t.Parallel()
	wantSpoiled(t, start(t, command(t, "run", "--json", writeFile(t, "heavy.yaml", `
load: {rate: 2, duration: 1s, arrivals: burst}
lanes:
  - name: heavy
    client: {attempts: 100, deadline: 200ms, backoff: {kind: none}}
    gateway: {attempts: 100, backoff: {kind: none}}
    orders: {payment: {attempts: 100, backoff: {kind: none}}}
    faults: [{at: payments, kind: status, status: 503}]`)))(), "^lane heavy: ")
}
