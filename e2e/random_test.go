package e2e

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/internal/scenario"
)

func TestRandomScenariosKeepThePromises(t *testing.T) { playRandomScenarios(t, 3) }

// playRandomScenarios holds all that run prints to the spans and the ledger. It also holds a lane to the
// promises of an atomic store with per-intent keys, unless the lane has a flaw. Every second scenario has
// limits so tight that they stir up races, and that most machines spoil the round.
func playRandomScenarios(t *testing.T, count int) {
	for seed := 1; seed <= count; seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			source := rapid.Custom(func(t *rapid.T) string { return randomScenario(t, seed%3 == 0, seed%2 == 0) }).Example(seed)
			ended, lanes := playForOracle(t, source)
			checkClaims(t, source, ended, lanes)
			for _, text := range strings.Split(source, "  - name: ")[1:] {
				if name, _, _ := strings.Cut(text, "\n"); strings.Contains(text, promises) {
					never := []string{"duplicates", "lost orders", "double charges"}
					if lied := regexp.MustCompile(`at: (gateway|orders),[^}]*handled: true`).MatchString(text); !lied {
						never = append(never, "failed with some")
					}
					for _, harm := range never {
						if n := factsOf(lanes[name]).exact[harm]; n > 0 {
							t.Errorf("%s has %v of %q", name, n, harm)
						}
					}
				}
			}
			if t.Failed() {
				t.Log(source, ended.stdout)
			}
		})
	}
}

const promises = "duplicates == 0, lost == 0, double_charges == 0, created == orders"

func pick(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }

func randomScenario(t *rapid.T, crashes, tight bool) string {
	head := fmt.Sprintf("seed: %d\nload: {rate: 40, duration: 400ms, arrivals: %s, invalid: %s, repeat: %s}\n",
		rapid.Uint32().Draw(t, "seed"), pick(t, "even", "poisson", "burst"), pick(t, "0", "0.2"), pick(t, "0", "0", "0.3"))
	count := scenario.MaxLanes
	if crashes {
		count = 2 // they play in turn
		head += fmt.Sprintf("faults: [{at: orders, kind: crash, point: %s, intent: %d, first: 1}]\n",
			pick(t, "before-commit", "after-order", "after-commit"), rapid.IntRange(1, 16).Draw(t, "intent"))
	}
	head += "lanes:\n"
	lanes := make([]string, count)
	for i := range lanes {
		// Some settings cannot work together, and the parser knows which.
		lanes[i] = fmt.Sprintf("  - name: lane-%d\n", i)
		for range 100 {
			settings := randomLane(t, tight)
			if _, err := scenario.Parse("random.yaml", []byte(head+lanes[i]+settings), scenario.Options{}); err == nil {
				lanes[i] += settings
				break
			}
		}
		if !strings.Contains(lanes[i], "expect") {
			t.Fatal("the parser refuses every random lane")
		}
	}
	return head + strings.Join(lanes, "")
}

func randomLane(t *rapid.T, tight bool) string {
	clientKey, paymentKey, expect := "per-intent", "derived", promises
	transports, answer := []string{"retrylab", "go-default"}, "after-commit"
	if pick(t, "sound", "sound", "flawed") == "flawed" { // so that there is harm to report
		clientKey, paymentKey, expect = pick(t, "per-attempt", "content-hash", "none"), pick(t, "derived", "per-attempt"), "created == orders"
		transports, answer = append(transports, "keep-after-timeout"), pick(t, "after-commit", "after-commit", "before-commit")
	}
	services, payment := []string{"gateway", "orders"}, "none"
	if rapid.Bool().Draw(t, "pays") {
		services = append(services, "payments")
		payment = fmt.Sprintf("{%s, key: %s, recover: %s}", randomPolicy(t, tight), paymentKey, pick(t, "false", "true"))
	}
	faults := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string { return randomFault(t, services) }), 1, 4).Draw(t, "faults")
	return fmt.Sprintf(`    client: {%s, key: %s, reconcile: %s, transport: %s}
    gateway: {%s, on-cancel: %s}
    orders: {answer: %s, work: %s, on-cancel: %s, in-flight: %s, unique-reference: %s, %s, payment: %s}
    faults: [%s]
    expect: [%s]
`,
		randomPolicy(t, tight, "http3"), clientKey, pick(t, "false", "true"), pick(t, transports...),
		randomPolicy(t, tight), pick(t, "abandon", "finish"),
		answer, pick(t, "none", "30ms", "{p50: 30ms, p99: 300ms}"), pick(t, "abandon", "finish"), pick(t, "wait", "reject"), pick(t, "false", "true"),
		pick(t, "workers: unlimited", "workers: 2, queue: 2", "workers: 4"), payment,
		strings.Join(faults, ", "), expect)
}

func randomPolicy(t *rapid.T, tight bool, otherProtocols ...string) string {
	deadlines, timeouts := []string{"2500ms", "1200ms"}, []string{"600ms", "1s"}
	if tight {
		deadlines, timeouts = []string{"1500ms", "600ms", "150ms"}, []string{"200ms", "50ms", "5ms"}
	}
	return fmt.Sprintf("attempts: %s, deadline: %s, timeouts: {%s: %s}, backoff: {kind: %s, base: 10ms, cap: 80ms}, "+
		"retry-on: %s, retry-after: %s, propagate: %s, protocol: %s, pool: {size: %s}, %s",
		pick(t, "3", "2", "1", "5"), pick(t, deadlines...),
		pick(t, "server", "attempt", "body-read", "body-idle", "pool-wait", "connect"), pick(t, timeouts...),
		pick(t, "none", "constant", "exponential", "full-jitter", "equal-jitter", "decorrelated-jitter"),
		pick(t, "transient", "everything", "[timeout, reset, 503]"), pick(t, "ignore", "honor"), pick(t, "true", "false"),
		pick(t, append(otherProtocols, "http1", "http2")...), pick(t, "100", "2"),
		pick(t, "budget: none", "budget: {tokens: 5}", "breaker: {open-for: 100ms}"))
}

func randomFault(t *rapid.T, services []string) string {
	return fmt.Sprintf("{at: %s, probability: %s, kind: %s}", pick(t, services...), pick(t, "0.3", "0.6"), pick(t,
		"drop-response", "reset", "cut-body", "drop-request", "drip, every: 2ms", "delay, for: {p50: 40ms, p99: 400ms}",
		"status, status: 503", "status, status: 429, retry-after: 1s", "status, status: 500", "status, status: 503, handled: true",
		"drop-packets", "stall-connect", "refuse-connect", "stale-connection, after: 10ms"))
}
