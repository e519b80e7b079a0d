package loadgen

import (
	"testing"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
)

func TestARequestThatIsCutOffAtSeveralServicesIsUnfinishedOnce(t *testing.T) {
	l := laneRound{intents: make([]Intent, 3), sealed: tallies{
		shop.Gateway:  {Unfinished: map[string]int{"1/1": 1, "2/1": 1, "2/2": 1}},
		shop.Orders:   {Unfinished: map[string]int{"1/1.1": 1, "2/2.1": 1}},
		shop.Payments: {Unfinished: map[string]int{"1/1.1.1": 1}},
	}}
	var lane report.Lane
	l.joinUnfinished(&lane)
	if lane.Unfinished != 3 || !l.intents[0].Unfinished || !l.intents[1].Unfinished || l.intents[2].Unfinished {
		t.Errorf("%d unfinished, of the intents %+v", lane.Unfinished, l.intents)
	}
}
