package fault

import (
	"strconv"
	"time"

	"github.com/retrylab/retrylab/internal/timing"
)

// Slow is a brown-out: the service's work takes several times as long, and holds its worker.
const Slow Kind = "slow"

// SlowAction holds the keys of Slow.
type SlowAction struct {
	Factor float64 `json:"factor"`
}

func slow() Descriptor {
	return Descriptor{Kind: Slow, Effect: "the work takes", Action: SlowAction{}, Keys: []Key{{Name: "factor", Example: "5", Min: 1, Max: 1000}}}
}

func (a SlowAction) Describe() (string, []string) {
	return "×" + strconv.FormatFloat(a.Factor, 'f', -1, 64), nil
}

func (a SlowAction) Stretch(work time.Duration) time.Duration {
	return time.Duration(min(float64(work)*a.Factor, float64(timing.Longest)))
}
