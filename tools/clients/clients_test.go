//go:build external

package main

import (
	"context"
	"log"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/internal/check"
	"github.com/retrylab/retrylab/internal/check/command"
)

var binary string

// TestMain lets the test binary be a client, as the program is.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == asClient {
		main()
		return
	}
	dir, err := os.MkdirTemp("", "retrylab-clients-")
	if err == nil {
		defer os.RemoveAll(dir)
		binary, err = build(context.Background(), dir)
	}
	if err != nil {
		log.Panic(err)
	}
	m.Run()
}

// judged wants a client to fail just those rules.
func judged(t *testing.T, id, maxWait string, rules ...string) (*command.Report, command.Call) {
	t.Helper()
	t.Parallel()
	c, err := clientByID(id)
	if err != nil {
		t.Fatal(err)
	}
	report, err := measure(t.Context(), binary, c, "--max-wait", maxWait)
	if err != nil {
		t.Fatal(err)
	}
	t.Log(row(c, report))
	if failed := strings.ReplaceAll(strings.Join(failedRules(report), " "), "`", ""); failed != strings.Join(rules, " ") || report.Passed != (len(rules) == 0) {
		t.Errorf("passed %v; it fails %q, want %q", report.Passed, failed, rules)
	}
	return report, report.Calls[0]
}

func is[T comparable](measured *T, want T) bool { return measured != nil && *measured == want }

// In stripe.go, DefaultMaxNetworkRetries is 2, and sleepTime waits 500 ms × (1 + n²) before retry n,
// counted from 0. It takes up to a quarter off at random, but never goes below 500 ms.
func TestStripeGoPassesAndDoesWhatItsSourceSays(t *testing.T) {
	_, m := judged(t, "stripe", "8s")
	if !is(m.Attempts, 3) || !is(m.KeepsKey, true) || len(m.Waits) != 2 {
		t.Fatalf("%+v", m)
	}
	const slack = 200 // for a busy machine
	if first, second := m.Waits[0], m.Waits[1]; first.Min < 500 || first.Min > 500+slack || second.Min < 750 || second.Min > 1000+slack {
		t.Errorf("waits %v", m.Waits)
	}
	if m.Timeout != nil { // defaultHTTPTimeout is 80 s
		t.Errorf("a timeout of %v ms", *m.Timeout)
	}
}

func TestRestyWithRetriesFailsOnRetryAfter(t *testing.T) {
	if _, m := judged(t, "resty-retry", "10s", "early-retry"); !is(m.HonorsRetryAfter, false) || !is(m.Attempts, 4) {
		t.Errorf("%+v", m)
	}
}

func TestCurlsRetryFailsWithNoKey(t *testing.T) {
	if _, m := judged(t, "curl-retry", "12s", "unsafe-resend"); !is(m.KeepsKey, false) || !is(m.Attempts, 4) {
		t.Errorf("%+v", m)
	}
}

func TestCurlsRetryPassesWithAKey(t *testing.T) {
	if _, m := judged(t, "curl-key", "12s"); !is(m.KeepsKey, true) || !is(m.HonorsRetryAfter, true) || is(m.Jitter, true) {
		t.Errorf("%+v", m)
	}
}

func TestTheRecommendedClientPassesWithNoWarning(t *testing.T) {
	if report, _ := judged(t, "retry", "20s"); report.Count(check.Pass) != len(command.ProbeNames()) {
		t.Errorf("%+v", report.Probes)
	}
}

func TestRequestsRepeatsAPostOnlyWhenAllowedTo(t *testing.T) {
	t.Parallel()
	t.Run("not allowed", func(t *testing.T) {
		if _, m := judged(t, "requests-retry", "12s"); len(m.RetriesOn) > 0 {
			t.Errorf("%+v", m)
		}
	})
	t.Run("allowed", func(t *testing.T) { judged(t, "requests-post", "12s", "unsafe-resend") })
}

func TestNetHTTPResendsAKeyedPostOnAUsedConnection(t *testing.T) {
	if _, m := judged(t, "go-reuse", "8s"); !slices.Equal(m.RetriesOn, []string{"reset"}) {
		t.Errorf("%+v", m)
	}
}
