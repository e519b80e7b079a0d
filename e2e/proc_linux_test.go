package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
)

// together runs subtests that mostly wait all at once, however few cores there are.
func together[Case any](t *testing.T, cases map[string]Case, test func(*testing.T, Case)) {
	var running sync.WaitGroup
	for name, c := range cases {
		running.Go(func() { t.Run(name, func(t *testing.T) { test(t, c) }) })
	}
	running.Wait()
}

// childrenOf finds the services that a process has started.
func childrenOf(parent int) map[shop.Service]int {
	children := map[shop.Service]int{}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is sound
	for _, stat := range stats {
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(stat)))
		if statusOf(pid, "PPid") != parent {
			continue
		}
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)) // empty if it has just ended
		if args := strings.Split(string(line), "\x00"); slices.Contains(args, "--child") {
			children[shop.Service(args[1])] = pid
		}
	}
	return children
}

// statusOf reads a number of /proc/PID/status, or 0 if the process has ended.
func statusOf(pid int, field string) (n int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\n"+field+":")
	_, _ = fmt.Sscan(rest, &n)
	return n
}

// stopped reports whether a signal has stopped every thread of a process.
func stopped(pid int) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid)) // the pattern is sound
	return !slices.ContainsFunc(threads, func(path string) bool {
		status, _ := os.ReadFile(path)
		return !strings.Contains(string(status), "\nState:\tT")
	})
}

func peakMiB(pid int) int { return statusOf(pid, "VmHWM") >> 10 }

// wantMemoryUnder judges a peak, except under the race detector, which multiplies it.
func wantMemoryUnder(t testing.TB, name string, peak, limit int) {
	t.Helper()
	t.Logf("%s peaked at %d MiB", name, peak)
	if !raceDetector() && (peak == 0 || peak > limit) {
		t.Errorf("%s peaked at %d MiB, want at most %d", name, peak, limit)
	}
}

func send(t testing.TB, signal syscall.Signal, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		if pid <= 0 { // which would signal a whole group
			t.Fatalf("no process to send %v to", signal)
		}
		if err := syscall.Kill(pid, signal); err != nil {
			t.Fatalf("sending %v to %d: %v", signal, pid, err)
		}
	}
}

// restrict lowers a running process's limit, and returns the function that lifts it again.
func restrict(t testing.TB, pid, resource int, to uint64) (lift func()) {
	t.Helper()
	var old unix.Rlimit
	set := func(limit, was *unix.Rlimit) {
		if err := unix.Prlimit(pid, resource, limit, was); err != nil {
			t.Fatal(err)
		}
	}
	set(nil, &old)
	set(&unix.Rlimit{Cur: to, Max: old.Max}, nil)
	return func() { set(&old, nil) }
}

// running is `retrylab run` in the middle of its round.
type running struct {
	pids map[shop.Service]int
	// wait returns only once the services are gone too, since they share the run's stderr.
	wait func() outcome
}

// startRound returns once the gateway has ended an attempt of one of the scenario's lanes.
func startRound(t *testing.T, yaml string, env ...string) running {
	t.Helper()
	gateway := freeAddress(t)
	cmd := command(t, "run", writeFile(t, "test.yaml", yaml), "--json", "--gateway-listen", gateway)
	cmd.Env = append(cmd.Env, env...)
	r := running{wait: start(t, cmd)}
	awaitMetric(t, "http://"+gateway, `retrylab_attempts_total\{lane="[^"].*\} [1-9]`)
	r.pids = childrenOf(cmd.Process.Pid)
	r.pids[shop.Loadgen] = cmd.Process.Pid
	return r
}

func wantWarning(t testing.TB, r report.Report, pattern string) {
	t.Helper()
	if !slices.ContainsFunc(r.Warnings, regexp.MustCompile(pattern).MatchString) {
		t.Errorf("want a warning like %q, got %q", pattern, r.Warnings)
	}
}

// wantExactLedger holds for lanes with one key for each intent, whatever befalls the processes.
func wantExactLedger(t testing.TB, r report.Report, intents int) {
	t.Helper()
	for _, l := range r.Lanes {
		b := l.Belief
		if l.Intents != intents || b.Confirmed+b.Failed+b.Unknown != intents || b.Confirmed == 0 ||
			l.Orders != b.Confirmed+l.Orphans || l.Orders+l.Missing != intents || l.Matrix.Failed.None != b.Failed || l.Duplicates+l.Lost > 0 {
			t.Errorf("lane %s: %d of %d intents, %d orders, %d missing, %d lost, %+v", l.Name, l.Intents, intents, l.Orders, l.Missing, l.Lost, l.Matrix)
		}
	}
	if reasons := strings.Join(r.Spoiled, "\n"); strings.Contains(reasons, "/ledger says") || strings.Contains(reasons, "asked for") {
		t.Errorf("the ledger and its rows disagree:\n%s", reasons)
	}
}
