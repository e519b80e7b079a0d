package loadgen

import (
	"strings"
	"testing"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/scenario"
)

func TestARecordThatTheGatewayLostSupportsNoClaim(t *testing.T) {
	oneLostReply := tally.GuestRecord{Count: 1, Requests: []tally.GuestRequest{{HungUp: true}}}
	for _, partial := range []bool{false, true} {
		calls := guestCalls(2, tally.Tally{Partial: partial, References: map[int]tally.GuestRecord{1: oneLostReply}})
		duplicated, _ := calls[0].whyDuplicated(lane.Orders{Idempotency: lane.NoIdempotency})
		missing, _ := calls[1].whyMissing(lane.Services{})
		failed := judgeGuest(&report.Lane{}, calls, false).Failed()
		if strings.Contains(duplicated, "gateway repeated") == partial || strings.Contains(missing, "No attempt") == partial || failed == partial {
			t.Errorf("partial %v: %q, %q, failed %v", partial, duplicated, missing, failed)
		}
	}
}

func TestAGuestIsExcusedOnlyForADelayThatNoAttemptEscapes(t *testing.T) {
	for keys, want := range map[string]bool{
		"faults: [{at: orders, kind: delay, for: 6s}]":                                     true,
		"faults: [{at: gateway, kind: delay, for: 1m}]":                                    true,
		"faults: [{at: orders, kind: delay, for: 3s}, {at: orders, kind: delay, for: 3s}]": true,
		"faults: [{at: orders, kind: delay, for: 3s}], orders: {work: 3s}":                 true,
		"faults: [{at: orders, kind: delay, for: 2s}], gateway: {timeouts: {server: 1s}}":  true,
		"faults: [{at: gateway, kind: delay, for: 2s}], gateway: {timeouts: {server: 1s}}": false,
		"faults: [{at: orders, kind: delay, for: 4s}]":                                     false,
		"faults: [{at: orders, kind: delay, for: 6s}], gateway: {deadline: none}":          false,
		"faults: [{at: orders, kind: delay, for: {p50: 6s, p99: 1m}}]":                     false,
		"faults: [{at: orders, kind: delay, for: 6s, probability: 0.9}]":                   false,
		"faults: [{at: orders, kind: delay, for: 6s, first: 2}]":                           false,
		"faults: [{at: orders, kind: delay, for: 6s, intent: 2}]":                          false,
	} {
		s, err := scenario.Parse("test.yaml", []byte("load: {rate: 2, duration: 1s}\nlanes: [{name: a, "+keys+"}]"), scenario.Options{})
		if err != nil {
			t.Fatal(err)
		}
		triedTwice := guestCall{reference: 1, Count: 2, Requests: []tally.GuestRequest{{HungUp: true}, {HungUp: true}}}
		if cause, excused := triedTwice.whyMissing(s.Lanes[0].Settings.Services); excused != want {
			t.Errorf("%s: excused %v: %s", keys, excused, cause)
		}
	}
}
