package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/shop"
)

func TestRandomScenariosKeepThePromises(t *testing.T) { playRandomScenarios(t, 3) }

// playRandomScenarios holds whatever the policies, the faults and the timing, so long as the store
// is atomic and the keys are per intent and kept: the limits are tight on purpose, to stir up races.
func playRandomScenarios(t *testing.T, count int) {
	for seed := 1; seed <= count; seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			source := rapid.Custom(func(t *rapid.T) string { return randomScenario(t, seed%3 == 0) }).Example(seed)
			r := playText(t, source)
			for _, l := range r.Lanes {
				lied := slices.ContainsFunc(l.Settings.Faults, func(f lane.Fault) bool {
					status, _ := f.Action.(fault.StatusAction)
					return status.Handled && f.At != shop.Payments
				})
				if failed := l.Matrix.Failed; !lied && failed.One+failed.Several > 0 {
					t.Errorf("lane %s: an intent that failed has an order: %+v", l.Name, l.Matrix)
				}
			}
			if t.Failed() {
				t.Log(source)
			}
		})
	}
}

func pick(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }

func randomScenario(t *rapid.T, crashes bool) string {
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
			settings := randomLane(t)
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

func randomLane(t *rapid.T) string {
	services, payment := []string{"gateway", "orders"}, "none"
	if rapid.Bool().Draw(t, "pays") {
		services = append(services, "payments")
		payment = fmt.Sprintf("{%s, recover: %s}", randomPolicy(t), pick(t, "false", "true"))
	}
	faults := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string { return randomFault(t, services) }), 1, 4).Draw(t, "faults")
	return fmt.Sprintf(`    client: {%s, reconcile: %s, transport: %s}
    gateway: {%s, on-cancel: %s}
    orders: {work: %s, on-cancel: %s, in-flight: %s, unique-reference: %s, %s, payment: %s}
    faults: [%s]
    expect: [duplicates == 0, lost == 0, double_charges == 0, created == orders]
`,
		randomPolicy(t), pick(t, "false", "true"), pick(t, "retrylab", "go-default"),
		randomPolicy(t), pick(t, "abandon", "finish"),
		pick(t, "none", "30ms", "{p50: 30ms, p99: 300ms}"), pick(t, "abandon", "finish"), pick(t, "wait", "reject"), pick(t, "false", "true"),
		pick(t, "workers: unlimited", "workers: 2, queue: 2", "workers: 4"), payment,
		strings.Join(faults, ", "))
}

func randomPolicy(t *rapid.T) string {
	return fmt.Sprintf("attempts: %s, deadline: %s, timeouts: {%s: %s}, backoff: {kind: %s, base: 10ms, cap: 80ms}, "+
		"retry-on: %s, retry-after: %s, propagate: %s, protocol: %s, pool: {size: %s}, %s",
		pick(t, "3", "2", "1", "5"), pick(t, "1500ms", "600ms", "150ms"),
		pick(t, "server", "attempt", "body-read", "body-idle", "pool-wait", "connect"), pick(t, "200ms", "50ms", "5ms"),
		pick(t, "none", "constant", "exponential", "full-jitter", "equal-jitter", "decorrelated-jitter"),
		pick(t, "transient", "everything", "[timeout, reset, 503]"), pick(t, "ignore", "honor"), pick(t, "true", "false"),
		pick(t, "http1", "http2"), pick(t, "100", "2"),
		pick(t, "budget: none", "budget: {tokens: 5}", "breaker: {open-for: 100ms}"))
}

func randomFault(t *rapid.T, services []string) string {
	return fmt.Sprintf("{at: %s, probability: %s, kind: %s}", pick(t, services...), pick(t, "0.3", "0.6"), pick(t,
		"drop-response", "reset", "cut-body", "drop-request", "drip, every: 2ms", "delay, for: {p50: 40ms, p99: 400ms}",
		"status, status: 503", "status, status: 429, retry-after: 1s", "status, status: 500", "status, status: 503, handled: true",
		"stall-connect", "refuse-connect", "stale-connection, after: 10ms"))
}
