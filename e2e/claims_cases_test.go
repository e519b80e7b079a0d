package e2e

import (
	"strings"
	"testing"
)

func TestClaimsHoldWhereFiguresAreEasilyMistaken(t *testing.T) {
	for name, c := range map[string]struct{ source, said, unsaid string }{
		"charges whose replies were lost": {`
load: {rate: 20, duration: 1s}
faults: [{at: payments, kind: reset, probability: 0.5}]
lanes: [{name: lane-0, orders: {payment: {}}}]`, "charged, not marked paid", "no charge"},
		"confirmations that come in a later second": {`
load: {rate: 0.5, duration: 5s}
faults: [{at: orders, kind: status, status: 503, until: 50ms}]
lanes: [{name: lane-0, client: {attempts: 3}, orders: {work: 1100ms}}]`, "2 customers have exactly one order", "down"},
		"answers that go to the next customer": {`
load: {rate: 10, duration: 2500ms}
faults: [{at: orders, kind: delay, for: 1300ms, intent: 1}]
lanes: [{name: lane-0, client: {transport: keep-after-timeout, timeouts: {server: 1s}}}]`, "given someone else's order", "(lost)"},
		"accepted orders that a crash loses": {`
load: {rate: 20, duration: 300ms}
faults: [{at: orders, kind: crash, point: before-commit, intent: 1}]
lanes: [{name: lane-0, orders: {answer: before-commit, work: 1s}}]`, "accepted but never committed", "not theirs"},
		"accepted orders that are committed after the load has ended": {`
load: {rate: 10, duration: 300ms}
lanes: [{name: lane-0, orders: {answer: before-commit, work: 300ms, workers: 1}}]`, "3 customers have exactly one order", "lost"},
		"lost packets": {`
load: {rate: 20, duration: 1s}
faults: [{at: gateway, kind: drop-packets, probability: 0.2}]
lanes: [{name: lane-0, client: {protocol: http3, deadline: 20s, pool: {warm: 1}}}]`, "20 customers have exactly one order", "calls to the gateway"},
		"a lost order beside one of the customer's own": {`
load: {rate: 20, duration: 2s, repeat: 0.6}
faults: [{at: gateway, kind: reset, probability: 0.4}]
lanes: [{name: lane-0, client: {key: content-hash, attempts: 3, backoff: {kind: constant, base: 100ms}}, orders: {key-ttl: 80ms}}]`, "is not theirs", "have none"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ended, lanes := playForOracle(t, c.source)
			checkClaims(t, c.source, ended, lanes)
			if words := strings.Join(strings.Fields(ended.stdout), " "); !strings.Contains(words, c.said) || strings.Contains(words, c.unsaid) {
				t.Errorf("want %q and not %q in\n%s", c.said, c.unsaid, ended.stdout)
			}
		})
	}
}
