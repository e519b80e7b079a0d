package e2e

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/report"
)

// gentle has the mechanism of lost-response, with no limit that a busy machine could trip.
const gentle = `name: gentle
story: |
  Connections are reset.

  **Predict.** Who pays twice?

  **Explain.** The key names the intent.
load: {rate: 10, duration: 1s}
faults:
  - {at: gateway, kind: reset, first: 1}
defaults:
  client: {attempts: 2, deadline: 30s}
  gateway: {deadline: 30s}
  orders: {deadline: 30s}
lanes:
  - name: fresh-key
    client: {key: per-attempt}
  - name: same-key
`

// runningLab is a lab, started as a user would start it.
type runningLab struct {
	t              testing.TB
	url, key, data string
	cmd            *exec.Cmd
	out, log       *logBuffer
	stop           func()
}

// freePorts are the flags that keep a lab off the default ports, and on loopback.
func freePorts() []string {
	return []string{"--listen", "127.0.0.1:0", "--gateway-listen", "127.0.0.1:0", "--tls-listen", "127.0.0.1:0"}
}

// lasting frees a command of its time limit. The caller must end it.
func lasting(cmd *exec.Cmd) *exec.Cmd {
	cmd.Cancel, cmd.WaitDelay = nil, 0
	return cmd
}

// startLab runs a lab until the test ends. It plays the scenario yaml, unless that is empty.
func startLab(t testing.TB, yaml string, flags ...string) *runningLab {
	t.Helper()
	return startLabWith(t, nil, yaml, flags...)
}

// startLabWith adds variables to the lab's environment.
func startLabWith(t testing.TB, env []string, yaml string, flags ...string) *runningLab {
	t.Helper()
	l := &runningLab{t: t, data: t.TempDir(), out: &logBuffer{}, log: &logBuffer{}}
	args := append(freePorts(), "--data", l.data)
	if yaml != "" {
		args = append(args, "--scenario", writeFile(t, "test.yaml", yaml))
	}
	l.cmd = lasting(command(t, append(args, flags...)...))
	l.cmd.Stdout, l.cmd.Stderr, l.cmd.Env = l.out, l.log, append(l.cmd.Env, env...)
	if err := l.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	l.stop = sync.OnceFunc(func() {
		_ = l.cmd.Process.Kill()
		_ = l.cmd.Wait() // returns once the services have gone too, since they share its stderr
		checkLog(t, l.log.String())
		if strings.Contains(l.log.String(), "a template failed") {
			t.Error(l.log)
		}
	})
	t.Cleanup(l.stop)
	printed := regexp.MustCompile(`(?s)Lab +(\S+)\n(?:.*key=(\w+))?`)
	found := awaitStart(t, "the lab prints its address", printed, l.out, l.log)
	l.url, l.key = found[1], found[2]
	return l
}

// ask sends a request such as "GET /", with headers as names and values in turn.
func (l *runningLab) ask(route, body string, headers ...string) (status int, text string) {
	l.t.Helper()
	answer, err := caller{t: l.t, url: l.url, client: staying()}.try(route, body, headers...)
	if err != nil {
		l.t.Fatal(err)
	}
	return answer.Status, string(answer.Body)
}

// staying is a client that follows no redirect.
func staying() *http.Client {
	return &http.Client{Timeout: time.Minute, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// want is ask for a request whose status is known.
func (l *runningLab) want(status int, route, body string, headers ...string) string {
	l.t.Helper()
	got, text := l.ask(route, body, headers...)
	if got != status {
		l.t.Fatalf("%s %q: status %d, want %d\n%.600s", route, headers, got, status, text)
	}
	return text
}

// do makes a change as the presenter.
func (l *runningLab) do(path string) {
	l.t.Helper()
	l.want(http.StatusNoContent, "POST "+path, "", "Authorization", "Bearer "+l.key)
}

// report returns the zero report if there is none.
func (l *runningLab) report(query string) (r report.Report) {
	l.t.Helper()
	if status, text := l.ask("GET /api/report"+query, "", "Authorization", "Bearer "+l.key); status == http.StatusOK {
		if err := json.Unmarshal([]byte(text), &r); err != nil {
			l.t.Fatal(err)
		}
	}
	return r
}

// awaitRound waits for a whole round of which holds is true.
func (l *runningLab) awaitRound(what string, holds func(report.Report) bool) (r report.Report) {
	l.t.Helper()
	eventually(l.t, what, func() bool {
		r = l.report("")
		return r.Round > 0 && !r.Interrupted && holds(r)
	})
	return r
}

func (l *runningLab) awaitRoundAfter(number int) report.Report {
	l.t.Helper()
	return l.awaitRound("a later round is audited", func(r report.Report) bool { return r.Round > number })
}

// awaitPage waits until the page at path has text, and returns the page.
func (l *runningLab) awaitPage(path, text string) (page string) {
	l.t.Helper()
	eventually(l.t, path+" shows "+text, func() bool {
		_, page = l.ask("GET "+path, "")
		return strings.Contains(page, text)
	})
	return page
}
