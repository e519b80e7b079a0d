package scenario_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/scenario/rule"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/retry"
)

const (
	load    = "load: {rate: 50, duration: 2s}\n"
	oneLane = "lanes: [{name: a}]\n"
	ms      = lane.Duration(time.Millisecond)
)

func mustParse(t rapid.TB, source string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("test.yaml", []byte(source), scenario.Options{AllowVia: true})
	if err != nil {
		t.Fatalf("%v\n%s", err, source)
	}
	return s
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestLoadAndLaneNamesAreEnough(t *testing.T) {
	same(t, mustParse(t, load+oneLane), &scenario.Scenario{
		Name: "test", Seed: 1, Load: scenario.Load{Rate: 50, Duration: 2 * time.Second, Arrivals: scenario.Even},
		Faults: []lane.Fault{}, Expect: []rule.Rule{}, Source: []byte(load + oneLane),
		Lanes: []scenario.Lane{{Name: "a", Settings: lane.Defaults(), Expect: []rule.Rule{}}},
	})
}

func TestEveryKeyReachesItsSetting(t *testing.T) {
	s := mustParse(t, `
name: all
seed: 18446744073709551615
spotlight: 7
load: {rate: 2.5, duration: 1m, arrivals: poisson, invalid: 0.25}
lanes:
  - name: a
    client:
      attempts: 4
      deadline: none
      timeouts: {attempt: 1ms, pool-wait: 2ms, connect: 3ms, server: 4ms, body-read: 5ms, body-idle: 6ms}
      backoff: {kind: equal-jitter, base: 7ms, cap: 8ms}
      budget: {tokens: 9, refill: 0.125}
      breaker: {failure-ratio: 0.75, window: 10ms, open-for: 11ms}
      retry-on: [unsent, timeout, reset, 503]
      retry-after: ignore
      propagate: false
      pool: {size: 12, idle: 13ms, warm: 2}
      reconcile: true
      via: http://[::1]:8080/
      change-on-retry: true
      read-body: false
      transport: go-default
    gateway: {on-cancel: finish, protocol: http2, retry-on: everything, pool: {reuse: false}}
    orders:
      deadline: 14ms
      in-flight: reject
      answer: before-commit
      key-ttl: 15ms
      unique-reference: true
      work: {p50: 16ms, p99: 17ms}
      workers: 18
      queue: 0
      on-cancel: finish
      payment: {key: per-attempt, recover: true, attempts: 2}
    payments: {work: 19ms, on-cancel: finish}
    faults:
      - {at: payments, kind: status, status: 429, retry-after: 2s, handled: true, enabled: false,
         probability: 0.5, first: 2, intent: 3, from: 20ms, until: 21ms}
`)
	want := lane.Defaults()
	limit := lane.Limit(ms)
	want.Client = lane.Client{
		Attempts: 4,
		Timeouts: lane.Timeouts{Attempt: limit, PoolWait: 2 * limit, Connect: 3 * limit, Server: 4 * limit, BodyRead: 5 * limit, BodyIdle: 6 * limit},
		Backoff:  lane.Backoff{Kind: retry.EqualJitter, Base: 7 * ms, Cap: 8 * ms},
		Budget:   &lane.Budget{Tokens: 9, Refill: 0.125},
		Breaker:  &lane.Breaker{FailureRatio: 0.75, Window: 10 * ms, OpenFor: 11 * ms},
		RetryOn:  lane.RetryOn{lane.Unsent, lane.TimedOut, lane.WasReset, "503"}, RetryAfter: lane.Ignore,
		Pool: lane.Pool{Size: 12, Idle: 13 * ms, Reuse: true, Warm: 2}, Protocol: lane.HTTP1,
		Key: lane.KeyPerIntent, Reconcile: true, Via: "http://[::1]:8080", ChangeOnRetry: true, Transport: lane.TransportGoDefault,
	}
	g := &want.Gateway
	g.OnCancel, g.Protocol, g.RetryOn, g.Pool.Reuse = lane.Finish, lane.HTTP2, lane.RetryOn{lane.Everything}, false
	payment := lane.DefaultPayment()
	payment.Key, payment.Recover, payment.Attempts = lane.KeyPerAttempt, true, 2
	want.Orders = lane.Orders{
		Deadline: 14 * limit, Idempotency: lane.Atomic, InFlight: lane.Reject, Answer: lane.BeforeCommit, KeyTTL: 15 * ms, UniqueReference: true,
		Work: lane.Latency{P50: 16 * ms, P99: 17 * ms}, Workers: 18, OnCancel: lane.Finish, Payment: &payment,
	}
	want.Payments = lane.Payments{Work: lane.Latency{P50: 19 * ms, P99: 19 * ms}, OnCancel: lane.Finish}
	want.Faults = []lane.Fault{{
		At: shop.Payments, Kind: fault.Status, Action: fault.StatusAction{Status: 429, RetryAfter: 2000 * ms, Handled: true},
		Probability: 0.5, First: 2, Intent: 3, From: 20 * ms, Until: 21 * limit,
	}}
	same(t, s.Lanes[0].Settings, want)
	same(t, s.Load, scenario.Load{Rate: 2.5, Duration: time.Minute, Arrivals: scenario.Poisson, Invalid: 0.25})
	same(t, [2]uint64{uint64(s.Seed), uint64(s.Spotlight)}, [2]uint64{1<<64 - 1, 7})
}

func TestLanesMergeDeeplyOverDefaultsAndShareNothing(t *testing.T) {
	s := mustParse(t, load+`
defaults:
  client: {timeouts: {server: 1s, connect: 2s}, budget: {tokens: 5}, breaker: {}}
  orders: {workers: 2, queue: 3, payment: {}}
  faults: [{at: orders, kind: reset}]
faults: [{at: payments, kind: drop-request}]
lanes:
  - {name: a, client: {timeouts: {server: 3s}, budget: {refill: 0.5}}, faults: [{at: orders, kind: crash, point: after-order}]}
  - name: b
    client: {timeouts: {server: none}, budget: none, breaker: none}
    orders: {workers: unlimited, queue: unlimited, payment: none}
  - name: c
`)
	a, b, c := s.Lanes[0].Settings, s.Lanes[1].Settings, s.Lanes[2].Settings
	second := lane.Limit(time.Second)
	same(t, a.Client.Timeouts, lane.Timeouts{Server: 3 * second, Connect: 2 * second})
	same(t, b.Client.Timeouts, lane.Timeouts{Connect: 2 * second})
	same(t, []*lane.Budget{a.Client.Budget, b.Client.Budget, c.Client.Budget}, []*lane.Budget{{Tokens: 5, Refill: 0.5}, nil, {Tokens: 5, Refill: 0.1}})
	same(t, b.Client.Breaker, nil)
	same(t, b.Orders, lane.Defaults().Orders)
	same(t, []fault.Kind{a.Faults[0].Kind, a.Faults[1].Kind, a.Faults[2].Kind}, []fault.Kind{fault.DropRequest, fault.Reset, fault.Crash})
	same(t, []bool{a.Faults[0].Enabled, b.Faults[0].Enabled}, []bool{true, false})
	same(t, s.Faults, c.Faults[:1])
	same(t, s.Crashes(), true)
}

func TestADisabledCrashIsNoCrash(t *testing.T) {
	same(t, mustParse(t, load+oneLane+"faults: [{at: orders, kind: crash, point: after-order, enabled: false}]").Crashes(), false)
}

func TestSpellingsOfOneScenarioReadAlike(t *testing.T) {
	const heading = "title: 订单已下\nstory: |\n  one\n  two\n" + load
	const clean = heading + "lanes:\n  - name: a\n    client: {attempts: 3, key: none}\n  - name: b\n    client: {attempts: 3}\n"
	want := mustParse(t, clean)
	same(t, want.Title+want.Story, "订单已下one\ntwo\n")
	for name, source := range map[string]string{
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"byte order mark": "\ufeff" + clean,
		"comments":        "# a\n" + strings.ReplaceAll(clean, "}\n", "} # b\n# c\n"),
		"markers":         "---\n" + clean + "...\n",
		"directive":       "%YAML 1.2\n---\n" + clean,
		"trailing spaces": strings.ReplaceAll(clean, "}\n", "}  \t\n"),
		"anchors": heading + "x-base: &base {attempts: 3}\nx-other: &other {attempts: 9, key: none}\n" +
			"lanes:\n  - name: a\n    client: {<<: [*base, *other]}\n  - name: b\n    client: *base\n",
		"own keys win over merged ones": heading + "x-base: &base {attempts: 9, key: none}\n" +
			"lanes:\n  - name: a\n    client:\n      attempts: &n 3\n      <<: *base\n  - name: b\n    client: {attempts: *n}\n    orders:\n",
		"JSON": `{"title": "订单已下", "story": "one\ntwo\n", "load": {"rate": 50, "duration": "2s"},
			"lanes": [{"name": "a", "client": {"attempts": 3, "key": "none"}}, {"name":"b","client":{"attempts":3}}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			got := mustParse(t, source)
			got.Source = want.Source
			same(t, got, want)
		})
	}
}

func TestIntentsAreFreeOfFloatError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hundredths := rapid.Int64Range(1, 2_000_000).Draw(t, "rate")
		tenths := rapid.Int64Range(1, 1000).Draw(t, "duration")
		l := scenario.Load{Rate: float64(hundredths) / 100, Duration: time.Duration(tenths) * 100 * time.Millisecond}
		if want := max(1, hundredths*tenths/1000); int64(l.Intents()) != want {
			t.Fatalf("got %d, want %d", l.Intents(), want)
		}
	})
	same(t, scenario.Load{Rate: 0.29, Duration: 100 * time.Second}.Intents(), 29)
}

func TestOverrideChecksTheLimitsAgain(t *testing.T) {
	s := mustParse(t, load+"spotlight: 90\nfaults: [{at: orders, kind: reset, intent: 20}]\nlanes: [{name: a}, {name: b}]")
	for want, l := range map[string]scenario.Load{
		"--rate 50":             {Rate: -1},
		"--duration":            {Duration: 25 * time.Hour},
		"intents a second":      {Rate: 10_001},
		"in a round":            {Duration: 24 * time.Hour},
		"intent 20 never comes": {Rate: 5},
	} {
		if err := s.Override(l.Rate, l.Duration); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	same(t, s.Load.Intents(), 100)
	same(t, s.Override(0, time.Second), nil)
	same(t, [2]int{s.Load.Intents(), s.Spotlight}, [2]int{50, 0})
}

func TestViaIsAcceptedOnlyFromAFile(t *testing.T) {
	source := []byte(load + "lanes: [{name: a, client: {via: 'http://localhost:8080'}}]")
	if _, err := scenario.Parse("page", source, scenario.Options{}); err == nil || !strings.HasPrefix(err.Error(), "page:2: lanes[0].client.via") {
		t.Errorf("got %v", err)
	}
	path := filepath.Join(t.TempDir(), "My Proxy (2).yml")
	same(t, os.WriteFile(path, source, 0o600), nil)
	s, err := scenario.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	same(t, s.Name+" "+s.Lanes[0].Settings.Client.Via, "my-proxy-2 http://localhost:8080")
}

func TestOpenSaysWhatItCouldNotRead(t *testing.T) {
	large := filepath.Join(t.TempDir(), "large.yaml")
	same(t, os.WriteFile(large, []byte(load+oneLane+strings.Repeat(" ", scenario.MaxBytes)), 0o600), nil)
	for name, want := range map[string]string{
		"lost-respons": "Did you mean lost-response?",
		"zzz":          "lost-response, four-phases",
		t.TempDir():    "cannot be read",
		large:          "larger than 256 KiB",
	} {
		_, err := scenario.Open(name)
		if e, ok := errors.AsType[*scenario.Error](err); !ok || !strings.Contains(e.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}
