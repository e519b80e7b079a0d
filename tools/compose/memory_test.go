//go:build compose

package compose

import (
	"strings"
	"testing"
	"time"

	"github.com/docker/go-units"
)

// tracesOutlastTheDashboards follows one exemplar of the lesson that the lab starts with, until it
// leaves the dashboards.
func (s *stack) tracesOutlastTheDashboards(t *testing.T) {
	prometheus := s.prometheusAPI(t)
	const intentDurations = `retrylab_intent_duration_seconds_bucket{scenario="lost-response"}`
	var followed exemplar
	eventually(t, "an exemplar opens", func() error {
		recent, err := exemplars(t, prometheus, intentDurations, time.Now().Add(-patience), time.Now())
		for _, followed = range recent {
			if err = s.opensIntent(followed); err == nil {
				break
			}
		}
		return err
	})

	time.Sleep(time.Until(followed.at.Add(longestTimeShown(t))))

	if _, err := exemplars(t, prometheus, intentDurations, followed.at.Add(-time.Second), followed.at.Add(time.Second)); err != nil {
		t.Errorf("Prometheus no longer has what the dashboards show: %v", err)
	}
	must(t, s.opensIntent(followed))
	s.logMemory(t)
}

// largeTracesKillNothing makes some 200,000 spans in under a thousand traces, which a cap on
// the number of traces would let through.
func (s *stack) largeTracesKillNothing(t *testing.T) {
	s.awaitRounds(t, s.play(t, "large-traces"), 5)
	s.logMemory(t)
	s.play(t, "exact")
	s.containersAreSound(t)
}

// overloadKillsNothing first plays the lesson that keeps the most requests waiting, which must fit,
// and then enough to reach the cap on intents in flight.
func (s *stack) overloadKillsNothing(t *testing.T) {
	s.put(t, read(t, "scenarios/retry-storm.yaml"))
	s.eachRound(t, "retry-storm", 3, func(r report) bool {
		if reasons := strings.Join(r.Spoiled, " "); strings.Contains(reasons, "ulimit") {
			t.Errorf("the lesson does not fit: %s", reasons)
		}
		return true
	})
	s.eachRound(t, s.play(t, "overload"), 2, func(r report) bool {
		s.logMemory(t)
		if orders := r.Lanes[0].Orders + r.Lanes[1].Orders; orders < 6000 {
			t.Errorf("only %d orders were placed, so the services were not filled: %+v", orders, r)
		}
		return true
	})
	s.wantExactAudits(t)
	s.containersAreSound(t)
}

// logMemory only reports. What must hold is that no container is killed at its limit.
func (s *stack) logMemory(t *testing.T) {
	t.Helper()
	containers := strings.Fields(s.compose(t, append([]string{"ps", "--quiet"}, services...)...))
	stats := run(t, append([]string{"docker", "stats", "--no-stream", "--format", "{{.MemUsage}} {{.Name}}"}, containers...)...)
	var total int64
	for line := range strings.Lines(stats) {
		used, err := units.RAMInBytes(strings.Fields(line)[0])
		must(t, err)
		total += used
	}
	t.Logf("memory: %d MB in all\n%s", total/1e6, stats)
}
