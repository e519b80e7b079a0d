package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/tune"
)

const flakyScenario = `
load: {rate: 100, duration: 2s}
faults: [{at: orders, kind: status, status: 503, probability: 0.1}]
lanes: [{name: today}]
`

func TestTuneProvesItsAnswerAndWritesItDown(t *testing.T) {
	dir := t.TempDir()
	out, page := filepath.Join(dir, "tuned.yaml"), filepath.Join(dir, "tuned.html")
	ended := retrylab(t, "tune", writeFile(t, "flaky.yaml", flakyScenario), "--within", "5s", "--json", "--out", out, "--html", page,
		"--latency", writeFile(t, "waits.txt", "wait_ms\r\n"+strings.Repeat("10\r\n20\r\n40\r\n", 10)))
	var a tune.Answer
	if err := json.Unmarshal([]byte(ended.stdout), &a); err != nil || ended.status != 0 || !a.Met || a.PoliciesTried < 1000 {
		t.Fatalf("exit status %d, %v\n%s%s", ended.status, err, ended.stdout, ended.stderr)
	}
	for _, l := range a.Lanes {
		if l.Measured == nil || !l.Plausible.Holds(*l.Measured) {
			t.Errorf("%s measured %v, and predicted %+v", l.Name, l.Measured, l.Predicted)
		}
	}
	r := play(t, out)
	best, today := laneNamed(t, r, "best"), laneNamed(t, r, "today")
	if best.Belief.Confirmed < 198 || today.Belief.Confirmed > 190 || best.Settings.Orders.Work.P50.String() != "20ms" {
		t.Errorf("the written scenario confirms %d against %d, with the work %s", best.Belief.Confirmed, today.Belief.Confirmed, best.Settings.Orders.Work)
	}
	if html := string(must(os.ReadFile(page))(t)); strings.Count(html, "<circle") < 500 || !strings.Contains(html, "retry.Policy{") {
		t.Errorf("the page lacks the chart or the policy:\n%.2000s", html)
	}
}

func TestTuneRefusesBadInputAtOnce(t *testing.T) {
	t.Parallel()
	file := writeFile(t, "flaky.yaml", flakyScenario)
	short := writeFile(t, "short.prom", "a_seconds_bucket{le=\"0.5\"} 90\na_seconds_bucket{le=\"+Inf\"} 100\n")
	for want, args := range map[string][]string{
		"missing flags: --within":    {file},
		"not a percentage":           {file, "--within=1s", "--success=0.99"},
		"the first attempt counts":   {file, "--within=1s", "--max-load=0.2"},
		"client.breaker":             {"retry-budget", "--within=1s"},
		"longer than the last bound": {file, "--within=1s", "--latency", short},
		"add --no-verify":            {writeFile(t, "long.yaml", strings.Replace(flakyScenario, "2s", "20m", 1)), "--within=1s"},
	} {
		if ended := retrylab(t, append([]string{"tune"}, args...)...); ended.status != 2 || !strings.Contains(ended.stderr, want) {
			t.Errorf("exit status %d and %q, want 2 and %q", ended.status, ended.stderr, want)
		}
	}
}

func TestTheGoOfAPolicyCompiles(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	c := lane.Defaults().Client
	c.Attempts, c.Hedge, c.Budget, c.RetryAfter = 3, &lane.Hedge{After: 1500_000}, &lane.Budget{Tokens: 10, Refill: 0.1}, lane.Ignore
	c.Timeouts = lane.Timeouts{Attempt: 1e9, PoolWait: 1e6, Connect: 1e6, Server: 1e6, BodyRead: 1e6, BodyIdle: 1e6}
	program := writeFile(t, "main.go", `package main
import ("time"; "github.com/retrylab/retrylab/phase"; "github.com/retrylab/retrylab/retry")
func main() {
`+tune.Go(c)+"\nclient.CloseIdleConnections()\n}")
	if printed, err := exec.Command("go", "vet", program).CombinedOutput(); err != nil {
		t.Errorf("%v: %s\n%s", err, printed, tune.Go(c))
	}
}

func TestEveryHopHedgesButNeverWithoutAKey(t *testing.T) {
	t.Parallel()
	playText(t, `
load: {rate: 10, duration: 1s}
x-hedging: &hedging {attempts: 2, hedge: {after: 400ms}}
defaults:
  orders: {work: 1200ms}
lanes:
  - {name: client, client: *hedging, expect: [hedges == 10, attempts == 20, belief.confirmed == 10, orders == 10, lost == 0]}
  - {name: gateway, gateway: *hedging, expect: [hedges == 10, attempts == 10, arrivals.orders == 20, belief.confirmed == 10]}
  - name: refused-copy
    client: *hedging
    orders: {in-flight: reject}
    expect: [answers.in_progress == 10, belief.confirmed == 10]
  - name: keyless
    client: {<<: *hedging, key: none}
    gateway: *hedging
    orders: {idempotency: none}
    expect: [hedges == 0, orders == 10]
  - name: budget
    client: {<<: *hedging, budget: {tokens: 3, refill: 0}}
    expect: [hedges == 3]
`)
}

func TestWorkersBusyIsTheirShareOfTheLoadsTime(t *testing.T) {
	t.Parallel()
	playText(t, `
load: {rate: 2, duration: 2s}
defaults:
  orders: {work: 250ms, workers: 2}
lanes:
  - {name: quarter, expect: [0.25 <= workers_busy < 0.45]}
  - name: brown-out
    faults: [{at: orders, kind: slow, factor: 2}]
    expect: [0.45 <= workers_busy < 0.7, latency_ms.p90 >= 500, latency_ms.p999 == latency_ms.max, 'faults[0].fired == 4']
  - {name: overloaded, orders: {work: 900ms, workers: 1}, expect: [0.8 < workers_busy <= 1]}
`)
}
