package e2e

import (
	"reflect"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/internal/report"
)

func TestEachFaultDoesWhatItSays(t *testing.T) {
	t.Parallel()
	r := playText(t, `
load: {rate: 10, duration: 500ms}
lanes:
  - name: delay
    faults: [{at: orders, kind: delay, for: 200ms}, {at: orders, kind: delay, for: 100ms}]
    expect: [belief.confirmed == 5, latency_ms.p50 >= 300]
  - name: status
    faults: [{at: orders, kind: status, status: 503}, {at: orders, kind: reset}]
    expect: [belief.failed == 5, orders == 0, answers.busy == 5, "faults[1].fired == 0"]
  - name: status-handled
    faults: [{at: gateway, kind: status, status: 503, handled: true}]
    expect: [belief.failed == 5, orphans == 5]
  - name: status-unknown
    client: {attempts: 2}
    faults: [{at: orders, kind: status, status: 418}]
    expect: [belief.unknown == 5, stops.not_retryable == 5, attempts == 5]
  - name: drop-request
    client: {deadline: 2s}
    faults: [{at: orders, kind: drop-request}]
    expect: [belief.unknown == 5, orders == 0, arrivals.orders == 5, timeouts_by_clock.client.deadline == 5]
  - name: drop-response
    client: {timeouts: {attempt: 2s}}
    faults: [{at: orders, kind: drop-response}]
    expect: [belief.unknown == 5, orphans == 5, timeouts_by_clock.client.attempt == 5, timeouts.gateway.server == 0]
  - name: reset
    client: {attempts: 2}
    faults: [{at: gateway, kind: reset, first: 1}]
    expect: [belief.confirmed == 5, replayed == 5, answers.none == 5, arrivals.gateway == 10]
  - name: cut-body
    faults: [{at: gateway, kind: cut-body}]
    expect: [belief.unknown == 5, orphans == 5, answers.none == 5]
  - name: drip
    faults: [{at: orders, kind: drip, every: 1ms}]
    expect: [belief.confirmed == 5, latency_ms.p50 >= 100]
  - name: refuse-connect
    faults: [{at: gateway, kind: refuse-connect}]
    expect: [belief.failed == 5, arrivals.gateway == 0, "faults[0].fired == 5"]
  - name: one-intent
    faults: [{at: orders, kind: status, status: 429, intent: 3}]
    expect: [belief.failed == 1, belief.confirmed == 4]
  - name: later
    faults: [{at: orders, kind: reset, from: 1m}]
    expect: [belief.confirmed == 5]
`)
	if warnings := strings.Join(r.Warnings, "\n"); !strings.Contains(warnings, "lane later: the reset fault at orders never fired") {
		t.Errorf("warnings: %s", warnings)
	}
}

func TestTheGatewaysTimeoutsAreBlamedOnThePhaseOfTheFault(t *testing.T) {
	t.Parallel()
	r := playText(t, `
load: {rate: 10, duration: 500ms, arrivals: burst}
lanes:
  - name: pool-wait
    gateway: {pool: {size: 1}, timeouts: {pool-wait: 1s}}
    faults: [{at: orders, kind: delay, for: 3s}]
    expect: [belief.failed == 4, belief.confirmed == 1]
  - name: connect
    gateway: {timeouts: {connect: 200ms}}
    faults: [{at: orders, kind: stall-connect}]
    expect: [belief.failed == 5]
  - name: server
    gateway: {timeouts: {server: 200ms}}
    faults: [{at: orders, kind: drop-request}]
    expect: [belief.unknown == 5]
  - name: body-read
    gateway: {timeouts: {body-read: 200ms}}
    faults: [{at: orders, kind: drip, every: 50ms}]
    expect: [belief.unknown == 5, orphans == 5]
  - name: body-read-http2
    gateway: {timeouts: {body-read: 200ms}, protocol: http2}
    faults: [{at: orders, kind: drip, every: 50ms}]
    expect: [belief.unknown == 5, orphans == 5]
`)
	for i, want := range []report.ByPhase{{PoolWait: 4}, {Connect: 5}, {Server: 5}, {BodyRead: 5}, {BodyRead: 5}} {
		if got := r.Lanes[i].Timeouts; got != (report.ByHop[report.ByPhase]{Gateway: want}) {
			t.Errorf("lane %s: %+v", r.Lanes[i].Name, got)
		}
	}
}

func TestTheSealWaitsForWorkThatOutlivesItsCaller(t *testing.T) {
	t.Parallel()
	playText(t, `
load: {rate: 3, duration: 1s, arrivals: burst}
defaults:
  client: {deadline: 2s, propagate: false}
  orders: {work: 4500ms, deadline: none}
lanes:
  - name: abandon
    expect: [belief.unknown == 3, orders == 0]
  - name: finish
    orders: {on-cancel: finish}
    expect: [belief.unknown == 3, orphans == 3, wasted_ms.orders > 4000]
  - name: queued
    gateway: {propagate: false}
    orders: {on-cancel: finish, workers: 2, work: 2500ms}
    expect: [arrivals.orders == 3, orders == 3, unfinished == 0]
  - name: delayed
    orders: {on-cancel: finish, work: none}
    faults: [{at: orders, kind: delay, for: 4s}]
    expect: [orphans == 3, unfinished == 0]
  - name: obeys-deadlines
    client: {propagate: true}
    orders: {on-cancel: finish}
    expect: [orders == 0]
`)
}

func TestWhatTheSealCutsOffIsUnfinishedAndNotMissing(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for the seal's limit")
	}
	t.Parallel()
	playText(t, `
load: {rate: 3, duration: 1s, arrivals: burst}
lanes:
  - name: endless
    client: {deadline: 2s, propagate: false}
    gateway: {deadline: none}
    orders: {on-cancel: finish, deadline: none}
    faults: [{at: orders, kind: delay, for: 1h, intent: 2}, {at: orders, kind: drop-request, intent: 3}]
    expect: [unfinished == 1, undecided == 1, missing == 1, orders == 1]
`)
}

func TestASeedRepeatsItsCountsAndLanesMeetTheSameFaults(t *testing.T) {
	t.Parallel()
	const scenario = `
load: {rate: 100, duration: 1s, arrivals: poisson, invalid: 0.1}
faults: [{at: orders, kind: status, status: 503, probability: 0.5}]
defaults: {client: {attempts: 3, backoff: {kind: none}}}
lanes: [{name: a}, {name: b, client: {protocol: http2}}]
`
	counts := func(l report.Lane) any { return []any{l.Attempts, l.Arrivals, l.Answers, l.Matrix, l.Stops, l.Faults} }
	first, again, other := playText(t, scenario), playText(t, scenario, "--sample", "0"), playText(t, scenario, "--seed", "2")
	want := counts(first.Lanes[0])
	if !reflect.DeepEqual(want, counts(first.Lanes[1])) || !reflect.DeepEqual(want, counts(again.Lanes[0])) {
		t.Errorf("%v, in the other lane %v, and again %v", want, counts(first.Lanes[1]), counts(again.Lanes[0]))
	}
	if reflect.DeepEqual(want, counts(other.Lanes[0])) {
		t.Error("another seed changed nothing")
	}
}
