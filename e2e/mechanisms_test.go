package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// patient keeps every deadline out of a test whose counts do not depend on time.
const patient = `
defaults:
  client: {deadline: 1m}
  gateway: {deadline: 1m}
  orders: {deadline: 1m}
`

func TestACrashKeepsTheTallyAndTheSpansAndLeavesNoKeyStuck(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		point, store      string
		created, replayed int
	}{
		{"before-commit", "atomic", 1, 0},
		{"after-order", "atomic", 1, 1},
		{"after-commit", "atomic", 1, 1},
		{"before-commit", "key-after-order", 1, 0},
		{"after-order", "key-after-order", 2, 0},
		{"after-commit", "key-after-order", 1, 1},
	} {
		t.Run(c.point+"/"+c.store, func(t *testing.T) {
			t.Parallel()
			r, spans := playWithSpans(t, writeFile(t, "crash.yaml", patient+fmt.Sprintf(`
load: {rate: 1, duration: 1s}
faults: [{at: orders, kind: crash, point: %s, first: 1}]
lanes:
  - name: crashing
    client: {attempts: 100, backoff: {kind: exponential, base: 50ms, cap: 500ms}}
    orders: {idempotency: %s}
    expect: [crashes == 1, arrivals.orders == 2, answers.doubtful > 0, belief.confirmed == 1, orders == created]
`, c.point, c.store)))
			if l := r.Lanes[0]; l.Created != c.created || l.Replayed != c.replayed {
				t.Errorf("created %d and replayed %d, want %d and %d", l.Created, l.Replayed, c.created, c.replayed)
			}
			var causes []string
			created := 0
			for _, s := range spans {
				if s.service == "orders" && s.Kind() == ptrace.SpanKindServer && s.Name() == "POST /orders" {
					causes = append(causes, s.attr("cancel.cause"))
				}
				if s.Name() == "create order" {
					created++
				}
			}
			if !slices.Equal(causes, []string{"crash", ""}) || created != c.created {
				t.Errorf("the spans of orders ended for %q, and created %d orders", causes, created)
			}
		})
	}
}

func TestALaneKeepsItsTallyThroughTheCrashesOfTheLanesBeforeIt(t *testing.T) {
	t.Parallel()
	r := playText(t, patient+`
load: {rate: 1, duration: 1s}
faults: [{at: orders, kind: crash, point: after-commit}]
lanes: [{name: first}, {name: second}, {name: third}]
`)
	for _, l := range r.Lanes {
		if l.Counts["crashes"] != 1 || l.Created != 1 || l.Orphans != 1 {
			t.Errorf("lane %s: %d crashes, %d created, %d orphans; want one of each", l.Name, l.Counts["crashes"], l.Created, l.Orphans)
		}
	}
}

func TestAChargeHappensOnceUnderADerivedKeyAndAPendingOrderCanBeFinished(t *testing.T) {
	t.Parallel()
	playText(t, patient+`
x-once: &once {attempts: 1, deadline: 1m}
x-twice: &twice {attempts: 2, deadline: 1m}
x-lost: &lost [{at: payments, kind: reset, first: 1}]
x-refused: &refused [{at: payments, kind: status, status: 503, first: 1}]
load: {rate: 10, duration: 300ms}
lanes:
  - name: healthy
    orders: {payment: *once}
    expect: [belief.confirmed == 3, charges == 3, pending == 0]
  - name: per-attempt
    orders: {payment: {<<: *twice, key: per-attempt}}
    faults: *lost
    expect: [double_charges == 3, pending == 3]
  - name: derived
    orders: {payment: *twice}
    faults: *lost
    expect: [arrivals.payments == 6, charges == 3, pending == 3]
  - name: refusal-is-no-failure
    orders: {payment: *once}
    faults: *refused
    expect: [belief.unknown == 3, charges == 0, pending == 3]
  - name: repeat-drives-the-charge
    client: {attempts: 2}
    orders: {payment: *once}
    faults: *refused
    expect: [belief.confirmed == 3, replayed == 3, charges == 3, pending == 0]
  - name: lookup-of-a-pending-order
    client: {attempts: 2, reconcile: true}
    orders: {payment: *once}
    faults: *refused
    expect: [lookups == 3, attempts == 6, pending == 0]
  - name: recovers-the-unpaid
    orders: {payment: {<<: *once, recover: true}}
    faults: *refused
    expect: [arrivals.payments == 3, recovery_calls == 3, charges == 3, pending == 0]
  - name: recovers-the-paid
    orders: {payment: {<<: *once, recover: true}}
    faults: *lost
    expect: [recovery_calls == 3, charges == 3, pending == 0]
  - name: recovery-gives-up
    orders: {payment: {<<: *once, recover: true}}
    faults: [{at: payments, kind: status, status: 503}]
    expect: [recovery_calls > 3, charges == 0, pending == 3]
  - name: unreachable
    orders: {payment: {recover: true}}
    faults: [{at: payments, kind: refuse-connect}]
    expect: [recovery_calls == 3 * 20, arrivals.payments == 0]
`)
}

func TestARepeatThatOverlapsTheFirstWaitsOrIsRejected(t *testing.T) {
	t.Parallel()
	// Two intents that buy the same thing share a content hash, so they overlap under one key.
	playText(t, patient+`
x-client: &client {key: content-hash, pool: {warm: 2}}
load: {rate: 2, duration: 1s, arrivals: burst, repeat: 1}
lanes:
  - name: wait
    client: *client
    orders: {work: 2s}
    expect: [created == 1, replayed == 1, latency_ms.max >= 4000]
  - name: reject
    client: *client
    orders: {work: 2s, in-flight: reject}
    expect: [created == 1, answers.in_progress == 1, belief.unknown == 1]
  - name: check-then-insert
    client: *client
    orders: {work: 2s, idempotency: check-then-insert}
    expect: [created == 2]
`)
}

func TestOnlyAReferenceOutlivesAnExpiredKey(t *testing.T) {
	t.Parallel()
	playText(t, patient+`
x-late: &late {attempts: 2, backoff: {kind: constant, base: 300ms}}
load: {rate: 10, duration: 300ms}
faults: [{at: gateway, kind: reset, first: 1}]
lanes:
  - name: kept
    client: *late
    expect: [replayed == 3, duplicates == 0]
  - name: expired
    client: *late
    orders: {key-ttl: 100ms}
    expect: [replayed == 0, duplicates == 3]
  - name: reconcile
    client: {<<: *late, reconcile: true}
    orders: {key-ttl: 100ms}
    expect: [lookups == 3, attempts == 3, belief.confirmed == 3, duplicates == 0]
  - name: unique-reference
    client: *late
    orders: {key-ttl: 100ms, unique-reference: true}
    expect: [replayed == 3, duplicates == 0]
`)
}

func TestALookupThatUsesUpTheDeadlineIsFollowedByNoAttempt(t *testing.T) {
	t.Parallel()
	// The first attempt keeps the gateway's one connection, for which the lookup then waits.
	playText(t, `
load: {rate: 1, duration: 1s}
lanes:
  - name: reconciling
    client: {attempts: 2, deadline: 3s, timeouts: {server: 2s}, backoff: {kind: none}, reconcile: true, propagate: false}
    gateway: {on-cancel: finish, deadline: 4s, pool: {size: 1}}
    faults: [{at: orders, kind: drop-request}]
    expect: [attempts == 1, lookups == 1, timeouts.client.server == 2, timeouts.client.pool_wait == 0, stops.deadline == 1, belief.unknown == 1]
`)
}

func TestAFullQueueShedsWithoutEffect(t *testing.T) {
	t.Parallel()
	playText(t, patient+`
load: {rate: 6, duration: 1s, arrivals: burst}
lanes:
  - name: no-queue
    orders: {workers: 2, queue: 0, work: 2s}
    expect: [shed == 4, answers.busy == 4, belief.failed == 4, orders == 2]
  - name: short-queue
    orders: {workers: 2, queue: 1, work: 2s}
    expect: [shed == 3, belief.failed == 3, orders == 3, latency_ms.max >= 4000]
`)
}

func TestTheWaitForAWorkerIsNoWastedWork(t *testing.T) {
	t.Parallel()
	// The four wait 6 s in all, and work for 4 s.
	playText(t, `
load: {rate: 4, duration: 1s, arrivals: burst}
lanes:
  - name: queued
    client: {timeouts: {server: 500ms}, deadline: none}
    orders: {workers: 1, work: 1s, on-cancel: finish, deadline: none}
    gateway: {propagate: false}
    expect: [orders == 4, 3000 < wasted_ms.orders < 6000]
`)
}

func TestAFaultThatOneLaneEscapesDrawsNoWarning(t *testing.T) {
	t.Parallel()
	r := playText(t, patient+`
load: {rate: 1, duration: 1s}
faults: [{at: orders, kind: status, status: 503}]
lanes:
  - {name: meets, expect: [answers.busy == 1]}
  - {name: escapes, faults: [{at: gateway, kind: refuse-connect}], expect: [arrivals.orders == 0]}
`)
	if warnings := strings.Join(r.Warnings, "\n"); strings.Contains(warnings, "never fired") {
		t.Error(warnings)
	}
}

func TestOnAStaleConnectionOneAttemptIsOneArrivalUnlessTheLibraryResends(t *testing.T) {
	t.Parallel()
	_, spans := playWithSpans(t, writeFile(t, "stale.yaml", patient+`
load: {rate: 1, duration: 2s}
faults: [{at: gateway, kind: stale-connection, after: 1ms, intent: 2}]
lanes:
  - name: one-send
    client: {pool: {warm: 4}}
    expect: [attempts == 2, arrivals.gateway == 2, belief.unknown == 1, orders == 1]
  - name: retry
    client: {pool: {warm: 4}, attempts: 10, backoff: {kind: constant, base: 10ms}}
    expect: [attempts > 2, arrivals.gateway == attempts, belief.confirmed == 2, orders == 2]
  - name: go-default
    client: {pool: {warm: 4}, transport: go-default}
    expect: [attempts == 2, arrivals.gateway > 2, belief.confirmed == 2, orders == 2]
`))
	for _, s := range clientAttempts(spans) {
		arrivals := 0
		for _, child := range s.children {
			if child.Kind() == ptrace.SpanKindServer {
				arrivals++
			}
		}
		want := ""
		if arrivals > 1 {
			want = fmt.Sprint(arrivals - 1)
		}
		if got := s.attr("retrylab.hidden_resends"); got != want || (want != "" && s.lane != "go-default") {
			t.Errorf("lane %s: an attempt has %d arrivals and says %q hidden resends", s.lane, arrivals, got)
		}
	}
}

func TestAHiddenResendMakesARefusalDoubtful(t *testing.T) {
	t.Parallel()
	// The second intent's first send is reset, and its resend, on a new connection, draws the 503.
	playText(t, patient+`
load: {rate: 1, duration: 2s}
faults:
  - {at: gateway, kind: stale-connection, after: 1ms, intent: 2}
  - {at: gateway, kind: status, status: 503}
lanes:
  - name: go-default
    client: {transport: go-default, pool: {warm: 2}}
    expect: [answers.busy == 2, belief.failed == 1, belief.unknown == 1]
`)
}

func TestAHiddenResendHasADrawOfItsOwn(t *testing.T) {
	t.Parallel()
	// If a resend met the reset that it repeats, both lanes would confirm about 70%.
	playText(t, patient+`
load: {rate: 50, duration: 2s}
faults: [{at: gateway, kind: reset, probability: 0.3}]
lanes:
  - name: one-send
    expect: [belief.confirmed < 0.8 * intents]
  - name: go-default
    client: {transport: go-default, pool: {warm: 60}}
    expect: [attempts == intents, belief.confirmed > 0.88 * intents]
`)
}

func TestALaneWithTheMostSettingsIsServedOnManyConnectionsAtOnce(t *testing.T) {
	t.Parallel()
	// Its token, which travels in a header, carries every fault and every status.
	var statuses []string
	for status := 500; status < 600; status++ {
		statuses = append(statuses, strconv.Itoa(status))
	}
	policy := "attempts: 2, budget: {}, breaker: {}, deadline: 1m, retry-on: [" + strings.Join(statuses, ", ") + "]"
	faults := strings.Repeat("  - {at: orders, kind: delay, for: {p50: 1.5ms, p99: 2.5ms}, probability: 0.05, from: 100ms, until: 90s}\n", 15)
	playText(t, patient+`
load: {rate: 150, duration: 1s, arrivals: burst}
faults:
  - {at: gateway, kind: delay, for: 1s}
`+faults+`
lanes:
  - name: large
    client: {pool: {size: 150}}
    gateway: {`+policy+`}
    orders: {payment: {`+policy+`}}
    expect: [belief.confirmed == 150, attempts == 150]
`)
}

func TestAStaleConnectionOverHTTP2IsRefusedWithItsReason(t *testing.T) {
	t.Parallel()
	ended := retrylab(t, "run", writeFile(t, "refused.yaml", oneIntent+
		"    client: {protocol: http2}\n    faults: [{at: gateway, kind: stale-connection, after: 1s}]\n"))
	if ended.status != 2 || !strings.Contains(ended.stderr, "cannot work over http2") {
		t.Errorf("exit status %d\n%s", ended.status, ended.stderr)
	}
}
