package e2e

import (
	"math"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/scenarios"
)

// eachLesson runs a subtest for each lesson. Those that a neighbour's load would change run alone.
func eachLesson(t *testing.T, test func(t *testing.T, lesson string)) {
	t.Helper()
	alone := []string{"jitter", "retry-budget", "retry-storm", "hedging"}
	for _, lesson := range scenarios.Names() {
		t.Run(lesson, func(t *testing.T) {
			if !slices.Contains(alone, lesson) {
				t.Parallel()
			}
			test(t, lesson)
		})
	}
}

// playLesson holds a lesson to its own rules, and to the figures of its story that they cannot reach.
func playLesson(t *testing.T, lesson string, flags ...string) {
	t.Helper()
	args := append([]string{lesson}, flags...)
	switch lesson {
	case "amplification":
		want27CallsAgainst3(t, args)
	case "deadline-budget":
		wantTheSecondAttemptToGetWhatIsLeft(t, args)
	case "cancel-is-not-rollback":
		wantEveryByteAcknowledged(t, args)
	case "retry-budget":
		wantTheClosedForms(t, play(t, args...), 0.5)
	case "retry-storm":
		wantAStormAfterACalm(t, play(t, args...))
	case "protocols":
		if l := laneNamed(t, play(t, args...), "http1"); 2*l.Connections.Client < l.Timeouts.Client.Server {
			t.Errorf("%d timeouts cost HTTP/1.1 only %d connections", l.Timeouts.Client.Server, l.Connections.Client)
		}
	default:
		play(t, args...)
	}
}

func TestEveryLessonHolds(t *testing.T) {
	eachLesson(t, func(t *testing.T, lesson string) { playLesson(t, lesson) })
}

func laneNamed(t testing.TB, r report.Report, name string) report.Lane {
	t.Helper()
	i := slices.IndexFunc(r.Lanes, func(l report.Lane) bool { return l.Name == name })
	if i < 0 {
		t.Fatalf("%s has no lane %s", r.Scenario, name)
	}
	return r.Lanes[i]
}

func clientAttempts(spans []*span) []*span {
	return slices.DeleteFunc(slices.Clone(spans), func(s *span) bool {
		return s.service != "loadgen" || s.Kind() != ptrace.SpanKindClient
	})
}

func want27CallsAgainst3(t *testing.T, args []string) {
	r, spans := playWithSpans(t, args...)
	for name, want := range map[string]int{"every-layer": 27, "one-layer": 3} {
		calls := map[string]int{}
		for _, s := range spans {
			if s.lane == name && s.service == "payments" && s.Kind() == ptrace.SpanKindServer {
				calls[s.TraceID().String()]++
			}
		}
		if intents := laneNamed(t, r, name).Intents; len(calls) != intents {
			t.Errorf("lane %s: %d of %d traces reach payments", name, len(calls), intents)
		}
		for trace, got := range calls {
			if got != want {
				t.Errorf("lane %s: trace %s has %d calls to payments, want %d", name, trace, got, want)
			}
		}
	}
}

// A slow machine can only take time away from the second attempt.
func wantTheSecondAttemptToGetWhatIsLeft(t *testing.T, args []string) {
	r, spans := playWithSpans(t, args...)
	var left []int
	for _, s := range clientAttempts(spans) {
		if s.lane == "one-deadline" && s.attr("http.request.resend_count") == "1" {
			ms, _ := strconv.Atoi(s.attr("deadline.remaining_ms")) // 0 fails below
			left = append(left, ms)
		}
	}
	slices.Sort(left)
	if len(left) != laneNamed(t, r, "one-deadline").Intents || left[len(left)/2] < 350 || left[len(left)-1] > 500 {
		t.Errorf("the second attempts had %v ms; want about 500 for each intent, and never more", left)
	}
}

func wantEveryByteAcknowledged(t *testing.T, args []string) {
	r, spans := playWithSpans(t, args...)
	want := ""
	if runtime.GOOS == "linux" {
		want = "true"
	}
	seen := map[string]int{}
	for _, s := range spans {
		if s.service == "loadgen" && s.Name() == "server" && s.attr("timeout.phase") == "server" && s.attr("tcp.all_acked") == want {
			seen[s.lane]++
		}
	}
	for _, lane := range r.Lanes {
		if seen[lane.Name] != lane.Intents {
			t.Errorf("lane %s: %d of %d timeouts have tcp.all_acked=%q", lane.Name, seen[lane.Name], lane.Intents, want)
		}
	}
}

// wantTheClosedForms allows five standard deviations, where each attempt fails with probability p.
func wantTheClosedForms(t *testing.T, r report.Report, p float64) {
	near := func(l report.Lane, what string, total int, mean, variance float64) {
		n := float64(l.Intents)
		if got := float64(total) / n; math.Abs(got-mean) > 5*math.Sqrt(variance/n) {
			t.Errorf("lane %s: %s is %.3f, want %.3f", l.Name, what, got, mean)
		}
	}
	once := laneNamed(t, r, "no-retry")
	near(once, "success", once.Belief.Confirmed, 1-p, p*(1-p))
	// The bucket loses its refills only while it is full, and ends with a few tokens at most.
	l := laneNamed(t, r, "budget")
	budget, n := l.Settings.Client.Budget, float64(l.Intents)
	most := 1 + budget.Refill + float64(budget.Tokens)/n
	if load := float64(l.Attempts) / n; load > most+1e-9 || load < most-float64(2*budget.Tokens)/n {
		t.Errorf("lane budget: load is %.3f, want just under %.3f", load, most)
	}
	near(l, "success", l.Belief.Confirmed, (1-p)*most, p*(1-p)*most)
}

// The lesson's rules show how each lane ends. That it began healthy is true of the first round only.
func wantAStormAfterACalm(t *testing.T, r report.Report) {
	for _, l := range r.Lanes {
		if calm := l.Timeline[1]; 2*calm.Confirmed < calm.Intents {
			t.Errorf("lane %s was down before the outage: %+v", l.Name, calm)
		}
		if outage := l.Timeline[3]; 2*outage.Confirmed > outage.Intents {
			t.Errorf("lane %s was up during the outage: %+v", l.Name, outage)
		}
	}
}
