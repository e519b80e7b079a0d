package model_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/tune/model"
)

func parse(t testing.TB, source string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("test.yaml", []byte(source), scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func oneLane(t testing.TB, load, settings string) *scenario.Scenario {
	t.Helper()
	return parse(t, fmt.Sprintf("load: {%s}\nlanes: [{name: a, %s}]", load, settings))
}

func play(s *scenario.Scenario, index int, setup model.Setup) model.Counts {
	setup.Settings, setup.Within = s.Lanes[index].Settings, time.Hour
	return model.Play(model.NewDraws(s.Load, s.Seed, setup.Services), setup)
}

func TestTheClosedForms(t *testing.T) {
	const (
		halfFail = "faults: [{at: orders, kind: status, status: 503, probability: 0.5}]"
		tenthLag = "faults: [{at: orders, kind: delay, for: 2s, probability: 0.1}]"
		halfSlow = "client: {attempts: 2, timeouts: {attempt: 100ms}}, orders: {work: {p50: 100ms, p99: 1s}}"
	)
	for name, c := range map[string]struct {
		settings      string
		sticky        bool
		success, load float64
	}{
		"four attempts at 50% failures":   {"client: {attempts: 4}, " + halfFail, false, 0.9375, 1.875},
		"a budget of a tenth":             {"client: {attempts: 4, budget: {}}, " + halfFail, false, 0.55, 1.1},
		"a failure that is not retried":   {"client: {attempts: 4, retry-on: [timeout]}, " + halfFail, false, 0.5, 1},
		"a timeout at the median":         {halfSlow, false, 0.75, 1.5},
		"the same, if slow stays slow":    {halfSlow, true, 0.5, 1.5},
		"a hedge past a delay":            {"client: {attempts: 2, deadline: 1s, hedge: {after: 50ms}}, " + tenthLag, false, 0.99, 1.1},
		"the same, if the delay stays":    {"client: {attempts: 2, deadline: 1s, hedge: {after: 50ms}}, " + tenthLag, true, 0.9, 1.1},
		"a hedge behind its own key":      {"client: {attempts: 2, deadline: 1s, hedge: {after: 50ms}}, orders: {work: 20ms}, faults: [{at: orders, kind: slow, factor: 100, probability: 0.1}]", false, 0.9, 1.1},
		"Erlang's loss with two workers":  {"orders: {workers: 2, queue: 0, work: 10ms}", false, 0.6, 1},
		"a Retry-After that does not fit": {"client: {attempts: 3, deadline: 1s}, faults: [{at: gateway, kind: status, status: 429, retry-after: 2s, probability: 0.2}]", false, 0.8, 1},
	} {
		got := play(oneLane(t, "rate: 200, duration: 1000s, arrivals: poisson", c.settings), 0, model.Setup{Sticky: c.sticky})
		if math.Abs(got.Success()-c.success) > 0.004 || math.Abs(got.Load()-c.load) > 0.008 {
			t.Errorf("%s: %.4f at a load of %.4f, want %v at %v", name, got.Success(), got.Load(), c.success, c.load)
		}
	}
}

func TestRetryStormCollapsesAndItsProtectedLaneRecovers(t *testing.T) {
	s, err := scenario.Open("retry-storm")
	if err == nil {
		err = model.Check(s)
	}
	if err != nil {
		t.Fatal(err)
	}
	s.Load.Duration = time.Minute
	late := model.Setup{From: 10 * time.Second, Overhead: model.UsualOverhead}
	if storm := play(s, 0, late); storm.Confirmed > 0 || storm.Load() != 3 {
		t.Errorf("long after the outage, the lane retries has %+v", storm)
	}
	if protected := play(s, 1, late); protected.Success() != 1 || protected.Load() != 1 {
		t.Errorf("long after the outage, the lane protected has %+v", protected)
	}
}

func TestWhatIsNotCoveredIsRefusedByItsKey(t *testing.T) {
	for key, settings := range map[string]string{
		"client.breaker":     "client: {breaker: {}}",
		"client.reconcile":   "client: {reconcile: true}",
		"client.protocol":    "client: {protocol: http2}",
		"client.pool.reuse":  "client: {pool: {reuse: false}}",
		"client.key":         "client: {key: none}",
		"gateway.attempts":   "gateway: {attempts: 2}",
		"gateway.on-cancel":  "gateway: {on-cancel: finish}",
		"orders.idempotency": "orders: {idempotency: none}",
		"orders.payment":     "orders: {payment: {}}",
		"faults[0].kind":     "faults: [{at: orders, kind: drip, every: 1s}]",
	} {
		if err := model.Check(oneLane(t, "rate: 1, duration: 1s", settings)); err == nil || !strings.Contains(err.Error(), "lane a: "+key+": ") {
			t.Errorf("%s: got %v", key, err)
		}
	}
}
