// Package e2e tests retrylab as its users meet it: through a built binary and real processes.
//
// Most tests wait more than they compute, so they call t.Parallel and several share a core. A test
// that needs the cores for itself, or takes them from others, leaves that call out and runs alone.
package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/report"
)

// binary is the retrylab that every test runs.
var binary string

// TestMain builds retrylab once. The test binary itself serves as a guest's program.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == asGuest {
		os.Exit(actAsGuest(os.Args[2]))
	}
	flag.Parse()
	if testing.Short() {
		m.Run() // each test that needs the binary skips
		return
	}
	if err := errors.Join(overlapTests(), buildAndRun(m)); err != nil {
		log.Fatal(err)
	}
}

// overlapTests raises -parallel, unless it was given or the race detector makes every process slow.
func overlapTests() error {
	const testsPerCore = 4
	given := false
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == "test.parallel" })
	if given || raceDetector() {
		return nil
	}
	return flag.Set("test.parallel", strconv.Itoa(testsPerCore*runtime.GOMAXPROCS(0)))
}

func raceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// lostResponse is the arguments that play that lesson. Under the race detector its own rate takes
// two whole cores, which rightly spoils the round, so the same intents are spread over more time.
func lostResponse() []string {
	if raceDetector() {
		return []string{"lost-response", "--rate", "10", "--duration", "10s"}
	}
	return []string{"lost-response"}
}

func skipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out the tests that start processes")
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "retrylab-e2e")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if binary, err = build(dir); err != nil {
		return err
	}
	m.Run()
	return nil
}

// build compiles retrylab as the tests were compiled: with the race detector, if they have it.
func build(dir string) (path string, err error) {
	printed, err := exec.Command("go", "build", fmt.Sprint("-race=", raceDetector()), "-buildvcs=false", "-ldflags=-w", "-o", dir, "../cmd/retrylab").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building retrylab: %w\n%s", err, printed)
	}
	return exec.LookPath(filepath.Join(dir, "retrylab"))
}

// listSource makes go test's cached result depend on the source of the binary. The cache sees only
// the files and folders that are opened while a test runs.
var listSource = sync.OnceValue(func() error {
	return filepath.WalkDir("..", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	})
})

// must returns a value that the test cannot go on without.
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// command prepares retrylab with a home and a temporary folder of its own. It is killed if it
// outlives the test.
func command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	skipIfShort(t)
	if err := listSource(); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	home := t.TempDir()
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, binary, args...)
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "RETRYLAB_") && !strings.HasPrefix(variable, "OTEL_") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		cmd.Env = append(cmd.Env, name+"="+home)
	}
	cmd.Env = append(cmd.Env, "TMPDIR="+t.TempDir(), "GORACE=atexit_sleep_ms=0")
	cmd.WaitDelay = 30 * time.Second
	return cmd
}

// outcome is how a command ended.
type outcome struct {
	stdout, stderr string
	status         int
}

// start begins cmd, and returns the function that waits for its end.
func start(t testing.TB, cmd *exec.Cmd) (wait func() outcome) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return func() outcome {
		t.Helper()
		err := cmd.Wait()
		if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
			t.Fatalf("%v: %v\n%s", cmd.Args[1:], err, &stderr)
		}
		checkLog(t, stderr.String())
		return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	}
}

// checkLog fails the test for what a service's exit status cannot show.
func checkLog(t testing.TB, log string) {
	t.Helper()
	if strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
		t.Errorf("a process raced or panicked:\n%s", log)
	}
}

// machine is shared by the runs that overlap, and held whole by one that must run alone.
var machine sync.RWMutex

var spoiledRound = regexp.MustCompile(`\ASPOILED.*\n.*|"spoiled":\s*\[\s*".*`)

// retrylab runs the program to its end. Other tests and the compiler can spoil a round, so
// it does what the manual tells a user to do: it plays such a round again, with no other run beside it.
func retrylab(t testing.TB, args ...string) outcome {
	t.Helper()
	const maxReplays = 2
	run := func(share sync.Locker) outcome {
		share.Lock()
		defer share.Unlock()
		return start(t, command(t, args...))()
	}
	ended := run(machine.RLocker())
	for range maxReplays {
		if reason := spoiledRound.FindString(ended.stdout); ended.status == 3 && reason != "" {
			t.Logf("playing again: %s", strings.Join(strings.Fields(reason), " "))
			ended = run(&machine)
		}
	}
	return ended
}

// writeFile saves text under a new folder, and returns its path.
func writeFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func (o outcome) report(t testing.TB) report.Report {
	t.Helper()
	var r report.Report
	if err := json.Unmarshal([]byte(o.stdout), &r); err != nil {
		t.Fatalf("exit status %d and no report: %v\n%s%s", o.status, err, o.stdout, o.stderr)
	}
	return r
}

// play runs a lesson or a scenario file that must pass, and returns its report.
func play(t testing.TB, args ...string) report.Report {
	t.Helper()
	return playExcusing(t, func(string) bool { return false }, args...)
}

// playExcusing is play for a round that may be spoiled for some reasons. Its rules must still hold.
func playExcusing(t testing.TB, excused func(reason string) bool, args ...string) report.Report {
	t.Helper()
	ended := retrylab(t, append([]string{"run", "--json"}, args...)...)
	r := ended.report(t)
	onlyExcused := ended.status == 3 && len(r.Spoiled) > 0 && len(slices.DeleteFunc(slices.Clone(r.Spoiled), excused)) == 0
	if (ended.status != 0 || !r.Passed) && !onlyExcused {
		t.Errorf("exit status %d, passed %v, spoiled %q, warnings %q\n%s", ended.status, r.Passed, r.Spoiled, r.Warnings, ended.stderr)
	}
	for _, rule := range r.Expect {
		if !rule.Passed {
			t.Errorf("%s: saw %s", rule.Rule, rule.Saw)
		}
	}
	for _, lane := range r.Lanes {
		for _, rule := range lane.Expect {
			if !rule.Passed {
				t.Errorf("lane %s: %s: saw %s", lane.Name, rule.Rule, rule.Saw)
			}
		}
	}
	return r
}

// playText is play for a scenario that is written out in the test, with its rules as the assertions.
// Such scenarios have far tighter limits than a lesson, so a slow machine may rightly spoil them.
func playText(t testing.TB, yaml string, flags ...string) report.Report {
	t.Helper()
	slowness := regexp.MustCompile("could have made a .* timeout fire|the machine was too slow")
	return playExcusing(t, slowness.MatchString, append([]string{writeFile(t, "test.yaml", yaml)}, flags...)...)
}

// eventually waits for a condition that another process brings about.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
