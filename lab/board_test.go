package lab

import (
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/scenario"
)

func TestABurstIsNotCalledARate(t *testing.T) {
	for arrivals, want := range map[scenario.Arrivals]string{scenario.Burst: "24 purchases at once, every 10s", scenario.Even: "purchases at 2.4 a second"} {
		s := &scenario.Scenario{Load: scenario.Load{Rate: 2.4, Duration: 10 * time.Second, Arrivals: arrivals}}
		if got := (stage{Scenario: s}).Load(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
