package view

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/tune"
)

func TestAWinnerThatCanBeWorseThanTodaySaysSo(t *testing.T) {
	t.Parallel()
	for sticky, worse := range map[float64]bool{0.96: true, 0.9799: false, 0.985: false} {
		best, today := tune.Lane{Proposed: true, Recovery: &tune.Recovery{}}, tune.Lane{Name: "today"}
		best.Services = lane.Defaults().Services
		best.Services.Orders.Work = lane.Latency{P50: lane.Duration(time.Millisecond), P99: lane.Duration(time.Second)}
		best.Sticky.Success, today.Sticky.Success = sticky, 0.98
		var f findingList
		f.winner(&tune.Answer{Goal: tune.Goal{Success: 0.99, MaxLoad: 1.2}, Lanes: []tune.Lane{best, today}})
		if said := fmt.Sprint(f); strings.Contains(said, "worse than today, which has 98.00%") != worse {
			t.Errorf("at %v: %s", sticky, said)
		}
	}
}

func TestAWinnerThatNeedsTheServiceToStopSaysSo(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change func(*tune.Lane)
		said   bool
	}{
		"by default":          {func(*tune.Lane) {}, true},
		"the deadline stops":  {func(l *tune.Lane) { l.Services.Orders.OnCancel = lane.Finish }, true},
		"the service goes on": {func(l *tune.Lane) { l.Services.Orders.OnCancel, l.Client.Propagate = lane.Finish, false }, false},
		"the work is in time": {func(l *tune.Lane) { l.Client.Timeouts.Attempt = lane.Limit(time.Minute) }, false},
	} {
		best := tune.Lane{Proposed: true, Recovery: &tune.Recovery{}}
		best.Client, best.Services = lane.Defaults().Client, lane.Defaults().Services
		best.Client.Attempts, best.Client.Timeouts = 3, lane.Timeouts{Attempt: lane.Limit(300 * time.Millisecond)}
		best.Services.Orders.Work = lane.Latency{P50: lane.Duration(100 * time.Millisecond), P99: lane.Duration(time.Second)}
		c.change(&best)
		var f findingList
		f.winner(&tune.Answer{Lanes: []tune.Lane{best, {}}})
		if said := fmt.Sprint(f); strings.Contains(said, "on-cancel: finish") != c.said {
			t.Errorf("%s: %s", name, said)
		}
	}
}
