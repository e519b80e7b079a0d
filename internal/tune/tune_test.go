package tune_test

import (
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/tune"
	"github.com/retrylab/retrylab/internal/tune/model"
)

var usualGoal = tune.Goal{Within: lane.Duration(time.Second), Success: 0.99, MaxLoad: 1.2}

func prepare(t *testing.T, source string, work *lane.Latency) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("test.yaml", []byte(source), scenario.Options{})
	if err == nil {
		s, err = tune.Prepare("test.yaml", s, work)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// search takes a second or two.
func search(t *testing.T, settings string) *tune.Answer {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out whole searches")
	}
	s := prepare(t, "load: {rate: 100, duration: 20s, arrivals: poisson}\nlanes: [{name: today, "+settings+"}]", nil)
	a, err := tune.SearchSome(t.Context(), s, usualGoal)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestAHealthyServiceGetsTheSimplestPolicyAndOneKey(t *testing.T) {
	a := search(t, "client: {attempts: 5, key: per-attempt, timeouts: {server: 200ms}}, orders: {work: 20ms}")
	if best := a.Lanes[0].Client; !a.Met || best.Attempts != 1 || best.Timeouts != (lane.Timeouts{}) || best.Key != lane.KeyPerIntent {
		t.Errorf("met %v with\n%s", a.Met, tune.YAML(best))
	}
	a.Measure("today", model.Counts{Intents: 2000, Attempts: 2001, Confirmed: 1999})
	if !a.Met {
		t.Error("one stray failure contradicts the model")
	}
	if a.Measure("today", model.Counts{Intents: 2000, Attempts: 2000, Confirmed: 1980}); a.Met || !a.Contradicted() {
		t.Error("99% in place of 100% does not contradict the model")
	}
}

func TestAPolicyThatWouldStormGetsABudget(t *testing.T) {
	a := search(t, "client: {propagate: false, pool: {size: 1000}}, gateway: {propagate: false, pool: {size: 1000}}, "+
		"orders: {work: 100ms, workers: 16, on-cancel: finish}, faults: [{at: orders, kind: drop-request, probability: 0.05}]")
	if best := a.Lanes[0]; !a.Met || !best.Recovery.Recovers || (best.Client.Budget == nil && best.Client.Attempts > 1) {
		t.Errorf("met %v, %+v, with\n%s", a.Met, best.Recovery, tune.YAML(best.Client))
	}
}

func TestAShortTimeoutDoesNotWinOnFreshDrawsAlone(t *testing.T) {
	// A timeout of 300ms would reach 99.99%, and fall to 93% if slow intents stayed slow.
	best := search(t, "orders: {work: {p50: 60ms, p99: 800ms}}, faults: [{at: orders, kind: status, status: 503, probability: 0.03}]").Lanes[0]
	if best.Predicted.Success < 0.99 || best.Sticky.Success < 0.98 {
		t.Errorf("%+v, and %+v if slow stays slow, with\n%s", best.Predicted, best.Sticky, tune.YAML(best.Client))
	}
}

func TestTheWorkersThatWouldDoDo(t *testing.T) {
	a := search(t, "orders: {work: 100ms, workers: 9}")
	if a.Met || a.Shortfall.Workers < 11 || a.Shortfall.Workers > 14 || a.Shortfall.Pool != 0 || a.Utilization < 1.11 || a.Utilization > 1.112 {
		t.Fatalf("met %v at a utilization of %v; %+v", a.Met, a.Utilization, a.Shortfall)
	}
	if !search(t, "orders: {work: 100ms, workers: "+strconv.Itoa(a.Shortfall.Workers)+"}").Met {
		t.Errorf("%d workers do not do", a.Shortfall.Workers)
	}
}

func TestWorkersAreNotBlamedForOtherLimits(t *testing.T) {
	if s := search(t, "client: {pool: {size: 8}}, orders: {work: 100ms, workers: 50}").Shortfall; s.Workers != 0 || s.Pool < 11 {
		t.Errorf("with a small pool: %+v", s)
	}
	s := search(t, "orders: {work: 100ms, workers: 50}, faults: [{at: orders, kind: status, status: 503, probability: 0.3}]").Shortfall
	if s.Workers != 0 || s.Unlimited == nil || s.Heavier == nil || s.Heavier.Load < 1.4 {
		t.Errorf("with 30%% failures: %+v", s)
	}
}

func TestAHurriedSearchGivesTheBestSoFar(t *testing.T) {
	hurry := make(chan struct{})
	stop := sync.OnceFunc(func() { close(hurry) })
	s := prepare(t, "load: {rate: 100, duration: 20s}\nlanes: [{name: a, faults: [{at: orders, kind: reset, probability: 0.05}]}]", nil)
	a, err := tune.Search(t.Context(), s, tune.Options{Goal: usualGoal, Hurry: hurry, Progress: func(_ string, done, _ int) {
		if done >= 40 {
			stop()
		}
	}})
	if err != nil || !a.Interrupted || !a.Met || a.PoliciesTried > 500 {
		t.Errorf("got %+v, %v", a, err)
	}
}

func TestTheWrittenLaneInheritsNothingThatWasSearched(t *testing.T) {
	work := lane.Latency{P50: lane.Duration(time.Millisecond), P99: lane.Duration(time.Second)}
	s := prepare(t, `
load: {rate: 10, duration: 1s}
defaults:
  client: {attempts: 3, timeouts: {server: 1s, connect: 2s}, budget: {}, hedge: {after: 1s}}
lanes:
  - {name: best, client: {key: per-attempt, timeouts: {connect: none}}, orders: {work: 5s, workers: 3}}
`, &work)
	want := s.Lanes[0].Settings
	want.Client = lane.Defaults().Client
	want.Client.Timeouts.Attempt = lane.Limit(300 * time.Millisecond)
	tuned, err := tune.WithBest(s, want.Client)
	if err != nil {
		t.Fatal(err)
	}
	if got := tuned.Lanes[1]; tuned.Lanes[0].Name != "old-best" || got.Name != "best" || !reflect.DeepEqual(got.Settings, want) || got.Settings.Orders.Work != work {
		t.Errorf("got\n%s", tuned.Source)
	}
}

func TestASearchThatCannotFinishIsRefused(t *testing.T) {
	for load, want := range map[string]string{"rate: 1000, duration: 30m": "to 3m20s or less", "rate: 9000, duration: 1s": "load.rate", "rate: 1, duration: 1s": "at least 10"} {
		if err := tune.Check(prepare(t, "load: {"+load+"}\nlanes: [{name: a}]", nil)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", load, err)
		}
	}
}
