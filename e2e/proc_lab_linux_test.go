package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/report"
)

const calmScenario = "name: calm\nload: {rate: 5, duration: 1s}\nlanes: [{name: a}]"

// labProcess is `retrylab lab` on free ports.
type labProcess struct {
	caller
	data, gateway string
	pid           int
	log           *logBuffer
}

func startLabProcess(t *testing.T) labProcess {
	t.Helper()
	page, gateway := freeAddress(t), freeAddress(t)
	l := labProcess{t: t, url: "http://" + page, client: &http.Client{Timeout: time.Minute}, data: t.TempDir(), gateway: "http://" + gateway, log: &logBuffer{}}
	prepared := command(t, "lab", "--data", l.data, "--listen", page, "--gateway-listen", gateway, "--tls-listen", "127.0.0.1:0",
		"--scenario", writeFile(t, "calm.yaml", calmScenario))
	cmd := exec.Command(prepared.Path, prepared.Args[1:]...) // with no limit on its time, for the soak
	cmd.Env, cmd.Stderr, cmd.SysProcAttr = prepared.Env, l.log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	l.pid = cmd.Process.Pid
	t.Cleanup(func() {
		defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Process.Signal(os.Interrupt)
		if _ = cmd.Wait(); !cmd.ProcessState.Exited() {
			t.Errorf("the lab did not stop by itself:\n%s", l.log)
		}
		checkLog(t, l.log.String())
	})
	eventually(t, "a round is audited", func() bool {
		answer, _ := l.try("GET /api/report", "")
		return answer.OK()
	})
	return l
}

func (l labProcess) latest() report.Report {
	return decode[report.Report](l.t, l.call("GET /api/report", ""), http.StatusOK)
}
