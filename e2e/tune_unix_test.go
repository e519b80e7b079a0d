//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"strings"
	"testing"
)

func TestCtrlCGivesTheBestPolicySoFar(t *testing.T) {
	cmd := command(t, "tune", writeFile(t, "flaky.yaml", flakyScenario), "--within", "1s")
	var stdout bytes.Buffer
	cmd.Stdout = &stdout
	progress := must(cmd.StderrPipe())(t)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(progress); lines.Scan() && !strings.HasPrefix(lines.Text(), "trying policies"); {
		continue
	}
	_ = cmd.Process.Signal(os.Interrupt) // the status says whether it came
	_, _ = io.Copy(io.Discard, progress)
	_ = cmd.Wait()
	if status := cmd.ProcessState.ExitCode(); status != 130 || !strings.Contains(stdout.String(), "★ best") || !strings.Contains(stdout.String(), "INTERRUPTED") {
		t.Errorf("exit status %d\n%s", status, &stdout)
	}
}
