package e2e

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/retrylab/retrylab/scenarios"
)

const oneIntent = "load: {rate: 1, duration: 1s}\nlanes:\n  - name: only\n"

func TestRunPrintsTheLanesAndWhatEachRetryDidIn100Columns(t *testing.T) {
	t.Parallel()
	ended := retrylab(t, append([]string{"run"}, lostResponse()...)...)
	if ended.status != 0 {
		t.Fatalf("exit status %d\n%s%s", ended.status, ended.stdout, ended.stderr)
	}
	for _, want := range []string{"no-retry", "fresh-key", "same-key", "created O", "replayed O", "Question: ", "Remember: "} {
		if !strings.Contains(ended.stdout, want) {
			t.Errorf("no %q in\n%s", want, ended.stdout)
		}
	}
	for line := range strings.Lines(ended.stdout) {
		if text.StringWidth(strings.TrimSuffix(line, "\n")) > 100 || strings.Contains(line, "\x1b") {
			t.Errorf("too wide, or coloured for a pipe: %q", line)
		}
	}
}

func TestAFailedRuleIsExitStatus1(t *testing.T) {
	t.Parallel()
	ended := retrylab(t, "run", "--json", writeFile(t, "fails.yaml", oneIntent+"    expect: [orders == 2]\n"))
	if r := ended.report(t); ended.status != 1 || r.Passed || r.Lanes[0].Expect[0].Passed || strings.Contains(ended.stdout, `"warnings": null`) {
		t.Errorf("exit status %d\n%s", ended.status, ended.stdout)
	}
}

func TestBadUsageIsExitStatus2WithItsCause(t *testing.T) {
	t.Parallel()
	typo := writeFile(t, "typo.yaml", oneIntent+"    client: {atempts: 3}\n")
	for mentions, args := range map[string][]string{
		typo + ":4:":    {"run", typo},
		"lost-response": {"run", "lost-respons"},
		"--sample":      {"run", "lost-response", "--sample", "30"},
		"--rate":        {"run", "lost-response", "--rate", "NaN"},
		"--duration":    {"run", "lost-response", "--duration", "5"},
		"20000":         {"run", "lost-response", "--rate", "9000"},
		"--spans":       {"run", "lost-response", "--spans", filepath.Join(t.TempDir(), "no", "such")},
		"--listen":      {"orders", "--listen", "18080"},
		"--orders":      {"gateway", "--orders", "localhost:1"},
		"letters":       {"token", "round:1"},
		"no lesson":     {"scenarios", "nothing"},
	} {
		if ended := retrylab(t, args...); ended.status != 2 || !strings.Contains(ended.stderr, mentions) || ended.stdout != "" {
			t.Errorf("%v: exit status %d, want 2 and %q:\n%s%s", args, ended.status, mentions, ended.stdout, ended.stderr)
		}
	}
}

func TestOnlyARunWithAReportReplacesAFile(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	failing := writeFile(t, "fails.yaml", oneIntent+"    expect: [orders == 2]\n")
	earlier := strings.Repeat("earlier\n", 100_000) // longer than what replaces it
	run := func(status int, html, spans string, flags ...string) {
		t.Helper()
		cmd, temporary := command(t, append([]string{"run", failing, "--html", html, "--spans", spans}, flags...)...), t.TempDir()
		cmd.Env = append(cmd.Env, "TMPDIR="+temporary)
		ended := start(t, cmd)()
		if left, _ := os.ReadDir(temporary); ended.status != status || len(left) > 0 {
			t.Fatalf("exit status %d, want %d; it left %v\n%s", ended.status, status, left, ended.stderr)
		}
	}
	read := func(path string) string {
		content, _ := os.ReadFile(path)
		return string(content)
	}
	html, spans, empty := writeFile(t, "report.html", earlier), writeFile(t, "spans", earlier), t.TempDir()

	run(3, html, spans, "--gateway-listen", taken.Addr().String())
	run(2, html, empty)
	if read(html) != earlier || read(spans) != earlier {
		t.Error("a run with no report changed a file")
	}
	run(3, filepath.Join(empty, "report.html"), filepath.Join(empty, "spans"), "--gateway-listen", taken.Addr().String())
	if left, _ := os.ReadDir(empty); len(left) > 0 {
		t.Errorf("a run with no report left %v", left)
	}
	run(1, html, spans)
	if !strings.HasSuffix(strings.TrimSpace(read(html)), "</html>") || !strings.HasSuffix(read(spans), "}\n") {
		t.Error("a run with a report did not replace both files whole")
	}
}

func TestRunWritesItsFilesToAPipe(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("there is no /dev/stdout")
	}
	ended := retrylab(t, "run", writeFile(t, "one.yaml", oneIntent), "--html", "/dev/stdout", "--spans", "/dev/stderr")
	if ended.status != 0 || !strings.Contains(ended.stdout, "</html>") || !strings.Contains(ended.stderr, `{"resourceSpans"`) {
		t.Errorf("%+v", ended)
	}
}

func TestAFlagCanComeFromTheEnvironmentWhichTheServicesDoNotInherit(t *testing.T) {
	t.Parallel()
	cmd := command(t, "run", writeFile(t, "one.yaml", oneIntent))
	cmd.Env = append(cmd.Env, "RETRYLAB_JSON=true", "RETRYLAB_SEED=7", "RETRYLAB_TLS_LISTEN=127.0.0.1:0", "RETRYLAB_PAYMENTS=http://127.0.0.1:1")
	if r := start(t, cmd)().report(t); r.Seed != 7 || !r.Passed {
		t.Errorf("%+v", r)
	}
}

func TestAPrintedLessonCanBeRunAsAFile(t *testing.T) {
	t.Parallel()
	var listed []struct{ Name, Title string }
	if err := json.Unmarshal([]byte(retrylab(t, "scenarios", "--json").stdout), &listed); err != nil || len(listed) != len(scenarios.Names()) {
		t.Fatal(listed, err)
	}
	copied := writeFile(t, "mine.yaml", retrylab(t, "scenarios", listed[0].Name).stdout)
	if r := retrylab(t, "run", "--json", copied, "--duration", "100ms").report(t); r.Scenario != listed[0].Name || r.Title != listed[0].Title {
		t.Errorf("played %s, %s", r.Scenario, r.Title)
	}
}
