package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/tune"
	"github.com/retrylab/retrylab/internal/tune/model"
)

func TestRandomRoundsAgreeWithTheModel(t *testing.T) { holdTheModelToRealRounds(t, 2) }

// holdTheModelToRealRounds plays random scenarios both ways, one at a time, since a neighbour's load
// would change the real one. In the lanes named exact, no timing can change what the draws decide.
func holdTheModelToRealRounds(t *testing.T, count int) {
	for seed := 1; seed <= count; seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			source := rapid.Custom(modelledScenario).Example(seed)
			r := retrylab(t, "run", "--json", "--sample=0", writeFile(t, "random.yaml", source)).report(t)
			s := must(scenario.Parse("random.yaml", []byte(source), scenario.Options{}))(t)
			for i, predicted := range must(tune.Predict(t.Context(), s, time.Hour))(t) {
				l, settings := r.Lanes[i], s.Lanes[i].Settings
				got := model.Counts{Intents: l.Intents, Attempts: l.Attempts, Hedges: l.Hedges, Confirmed: l.Belief.Confirmed}
				want := model.Play(model.NewDraws(s.Load, s.Seed, settings.Services), model.Setup{Settings: settings, Within: time.Hour, Overhead: model.UsualOverhead})
				t.Logf("%s: real %+v, model %+v", l.Name, got, want)
				agrees := predicted.Plausible.Holds(tune.Figures{Success: got.Success(), Load: got.Load()})
				if strings.HasPrefix(l.Name, "exact") {
					agrees = got == want
				}
				if !agrees && len(r.Spoiled) > 0 {
					t.Skipf("the machine spoiled the round: %q", r.Spoiled)
				} else if !agrees {
					t.Errorf("%s differs; the model's range is %+v, in\n%s", l.Name, predicted.Plausible, source)
				}
			}
		})
	}
}

func modelledScenario(t *rapid.T) string {
	source := fmt.Sprintf("seed: %d\nload: {rate: 50, duration: 2s, arrivals: %s}\nlanes:\n", rapid.Uint32().Draw(t, "seed"), pick(t, "poisson", "even"))
	for i := range 3 {
		source += fmt.Sprintf("  - name: exact-%d\n%s  - name: timed-%d\n%s", i, exactLane(t), i, timedLane(t))
	}
	return source
}

func modelledFaults(t *rapid.T, when []string, kinds ...string) string {
	return strings.Join(rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
		at, kind := pick(t, "orders", "gateway"), pick(t, kinds...)
		if strings.HasPrefix(kind, "slow") {
			at = "orders"
		}
		return fmt.Sprintf("{at: %s, kind: %s, probability: %s%s}", at, kind, pick(t, "0.15", "0.4"), pick(t, when...))
	}), 1, 3).Draw(t, "faults"), ", ")
}

// exactLane has only faults that answer, and no limit that comes near.
func exactLane(t *rapid.T) string {
	return fmt.Sprintf("    client: {attempts: %s, deadline: 30s, backoff: {base: 10ms}, retry-on: %s}\n    orders: {work: 5ms}\n    faults: [%s]\n",
		pick(t, "4", "2", "1"), pick(t, "transient", "everything", "[reset, 503]", "[502]"),
		modelledFaults(t, []string{"", ", first: 1", ", first: 2"},
			"status, status: 503", "reset", "cut-body", "status, status: 500, handled: true", "status, status: 409", "status, status: 400", "delay, for: 20ms"))
}

func timedLane(t *rapid.T) string {
	return fmt.Sprintf(`    client: {attempts: %s, deadline: %s, timeouts: {%s}, hedge: %s, budget: %s, backoff: {kind: %s, base: 60ms}, key: %s, propagate: %s, pool: {size: %s}}
    gateway: {deadline: %s, propagate: %s, pool: {size: %s}}
    orders: {work: %s, %s, on-cancel: %s, in-flight: %s, deadline: %s}
    faults: [%s]
`,
		pick(t, "3", "2", "5"), pick(t, "1500ms", "900ms"), pick(t, "attempt: 400ms", "server: 600ms", "server: 300ms, pool-wait: 200ms", ""),
		pick(t, "none", "{after: 250ms}"), pick(t, "none", "{tokens: 10, refill: 0.2}"), pick(t, "full-jitter", "exponential", "none", "decorrelated-jitter"),
		pick(t, "per-intent", "per-attempt"), pick(t, "true", "false"), pick(t, "100", "15"),
		pick(t, "5s", "700ms"), pick(t, "true", "false"), pick(t, "100", "12"),
		pick(t, "{p50: 80ms, p99: 900ms}", "{p50: 60ms, p90: 150ms, p99: 1s, p99.9: 2s}"), pick(t, "workers: 10", "workers: unlimited", "workers: 8, queue: 4"),
		pick(t, "abandon", "finish"), pick(t, "wait", "reject"), pick(t, "2s", "500ms"),
		modelledFaults(t, []string{"", ", from: 500ms, until: 1200ms"}, "drop-response", "slow, factor: 4", "delay, for: {p50: 200ms, p99: 1s}",
			"drop-request", "reset", "status, status: 503", "status, status: 429, retry-after: 1s"))
}
