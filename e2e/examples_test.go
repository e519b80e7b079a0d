//go:build external && unix

package e2e

import (
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

const examples = "../examples/"

func TestExternalTheNaiveShellExampleFailsAndTheCorrectOnePasses(t *testing.T) {
	wantNaiveToFail(t, []string{examples + "shell/naive.sh"}, []string{examples + "shell/correct.sh"})
}

func TestExternalTheNaivePythonExampleFailsAndTheCorrectOnePasses(t *testing.T) {
	wantNaiveToFail(t, []string{"python3", examples + "python/naive.py"}, []string{"python3", examples + "python/correct.py"})
}

func TestExternalCurlsOwnRetryIsSafeOnlyWithAFixedKey(t *testing.T) {
	curl := examples + "shell/curl-retry.sh"
	if _, lane := judgeGuest(t, 1, "run", examples+"keyless.yaml", "--json", "--", curl); lane.Duplicates == 0 || lane.WrongReferences[0].FirstAttempts[0].Key != "" {
		t.Errorf("with no key: %+v", lane)
	}
	if _, lane := judgeGuest(t, 0, "run", examples+"keyed.yaml", "--json", "--", curl, "key"); lane.Replayed == 0 {
		t.Errorf("with a key: %+v", lane)
	}
}

func TestExternalNginxResendsWhatTheClientSentOnce(t *testing.T) {
	gateway, proxy := freeAddress(t), freeAddress(t)
	onFreePorts := func(name string) string {
		text, err := os.ReadFile(examples + "nginx/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return writeFile(t, name, strings.NewReplacer("127.0.0.1:18090", gateway, "127.0.0.1:18091", proxy).Replace(string(text)))
	}
	nginx := exec.CommandContext(t.Context(), "nginx", "-p", t.TempDir(), "-e", "stderr", "-c", onFreePorts("nginx.conf"))
	nginx.Stderr, nginx.WaitDelay = os.Stderr, time.Minute
	nginx.Cancel = func() error { return nginx.Process.Signal(syscall.SIGTERM) } // a kill would leave its worker
	if err := nginx.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = nginx.Wait() })
	eventually(t, "nginx listens", func() bool {
		connection, err := net.Dial("tcp", proxy)
		return err == nil && connection.Close() == nil
	})
	ended := retrylab(t, "run", onFreePorts("proxy-retries.yaml"), "--gateway-listen", gateway)
	t.Log(ended.stdout)
	hidden := regexp.MustCompile(`the gateway got \d+ requests more than the client's attempts`)
	if ended.status != 0 || len(hidden.FindAllString(strings.Join(strings.Fields(ended.stdout), " "), -1)) != 2 {
		t.Errorf("exit status %d\n%s", ended.status, ended.stderr)
	}
}

func TestExternalTheRoomsStartersRunAndLeaveWorkToDo(t *testing.T) {
	lab := startLab(t, gentle)
	lab.do("/do/pause")
	for language, interpreter := range map[string]string{"curl": "bash", "Python": "python3"} {
		guest := lab.join(language)
		// The last order's curl may time out, which is no fault of the script's.
		printed, _ := exec.CommandContext(t.Context(), interpreter, "-c", guest.code("starter-"+language)).CombinedOutput()
		t.Logf("%s", printed)
		guest.await("each order was sent once, and some were lost", func(row boardRow) bool {
			return row.Attempts == 20 && row.Placed > 0 && row.Missing > 0 && row.Duplicates == 0
		})
	}
}
