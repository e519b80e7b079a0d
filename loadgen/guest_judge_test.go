package loadgen

import (
	"strings"
	"testing"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/report/tally"
)

func TestARecordThatTheGatewayLostSupportsNoClaim(t *testing.T) {
	oneLostReply := tally.GuestRecord{Count: 1, Requests: []tally.GuestRequest{{HungUp: true}}}
	for _, partial := range []bool{false, true} {
		calls := guestCalls(2, tally.Tally{Partial: partial, References: map[int]tally.GuestRecord{1: oneLostReply}})
		duplicated, _ := calls[0].whyDuplicated(lane.Orders{Idempotency: lane.NoIdempotency})
		missing, _ := calls[1].whyMissing(nil)
		failed := judgeGuest(&report.Lane{}, calls, false).Failed()
		if strings.Contains(duplicated, "gateway repeated") == partial || strings.Contains(missing, "No attempt") == partial || failed == partial {
			t.Errorf("partial %v: %q, %q, failed %v", partial, duplicated, missing, failed)
		}
	}
}
