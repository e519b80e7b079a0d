package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
)

const (
	// asGuest, as its first argument, makes the test binary a guest with the habit that follows.
	asGuest = "as-guest"
	// ownTrace is the trace of a guest that sends a traceparent.
	ownTrace    = "0af7651916cd43dd8448eb211c80319c"
	childSpeaks = "the child speaks"
)

func orderFor(reference int) string {
	return fmt.Sprintf(`{"amount_cents":1200,"reference":"%d"}`, reference)
}

func actAsGuest(habit string) (status int) {
	count, _ := strconv.Atoi(os.Getenv("RETRYLAB_COUNT"))
	// With a connection for each attempt, net/http resends nothing by itself.
	c := caller{url: os.Getenv("RETRYLAB_URL"), token: os.Getenv("RETRYLAB_TOKEN"), client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	fmt.Println("the guest speaks")
	for reference := 1; reference <= count; reference++ {
		for attempt := range 20 {
			key, body, headers := strconv.Itoa(reference), orderFor(reference), []string{shop.HeaderAttempt, "not a path"}
			switch habit {
			case "fresh-key":
				key = rand.Text()
			case "traced":
				key, headers = rand.Text(), []string{"traceparent", "00-" + ownTrace + "-b7ad6b7169203331-01"}
			case "one-key":
				key = "the only one"
			case "off-by-one":
				body = orderFor(reference - 1)
			case "number":
				body = fmt.Sprintf(`{"amount_cents":1200,"reference":%d}`, reference)
			}
			if habit == "spent-body" && attempt > 0 {
				body = ""
			}
			answer, err := c.try(shop.PlaceOrder, body, append(headers, shop.HeaderKey, key)...)
			done := err == nil && answer.Status < 500 && answer.Status != http.StatusTooManyRequests
			if habit == "look-up" && !done {
				answer, err = c.try("GET /orders?reference="+strconv.Itoa(reference), "")
				done = err == nil && strings.Contains(string(answer.Body), `"id"`)
			}
			if habit == "no-retry" || (done && habit != "never-stop") {
				break
			}
			if habit != "no-pause" {
				time.Sleep(min(time.Duration(attempt+1)*30*time.Millisecond, 150*time.Millisecond))
			}
			if habit == "never-stop" && attempt == 7 {
				break
			}
		}
	}
	switch habit {
	case "crash":
		return 7
	case "hang", "leave-child":
		// The child shares the guest's stderr, so whoever waits for that waits for the child.
		child := exec.Command(os.Args[0], asGuest, "sleep")
		child.Stderr, child.Env = os.Stderr, []string{}
		if child.Start() != nil {
			return 9
		}
		if habit == "hang" {
			_ = child.Wait()
		}
	case "sleep":
		fmt.Fprintln(os.Stderr, childSpeaks)
		time.Sleep(4 * time.Minute)
	}
	return 0
}

// unhurried has no limit that a busy machine could trip. Append its faults.
const unhurried = `name: unhurried
load: {rate: 5, duration: 1s}
defaults:
  gateway: {deadline: 30s}
  orders: {deadline: 30s}
lanes:
  - name: first
    expect: [orders == 0]
  - name: second
    faults: [{at: gateway, kind: status, status: 500}]
`

const resetFirst = unhurried + "faults: [{at: gateway, kind: reset, first: 1}]\n"

func guestArgs(t testing.TB, yaml, habit string, flags ...string) []string {
	return append(append([]string{"run", writeFile(t, "test.yaml", yaml)}, flags...), "--", must(os.Executable())(t), asGuest, habit)
}

// waitForAll waits until cmd has ended, and so has every process that shares its output.
func waitForAll(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	gone := make(chan struct{})
	go func() { defer close(gone); _ = cmd.Wait() }()
	select {
	case <-gone:
	case <-time.After(2 * time.Minute):
		t.Fatal("a process was left behind")
	}
}

// judgeGuest runs retrylab with --json among args, and wants this exit status.
func judgeGuest(t testing.TB, status int, args ...string) (report.Report, report.Lane) {
	t.Helper()
	ended := retrylab(t, args...)
	r := ended.report(t)
	if ended.status != status || r.Passed != (status == 0) || len(r.Lanes) != 1 || r.Lanes[0].Name != "guest" {
		t.Fatalf("exit status %d, want %d\n%s%s", ended.status, status, ended.stdout, ended.stderr)
	}
	return r, r.Lanes[0]
}
