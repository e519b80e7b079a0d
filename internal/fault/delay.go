package fault

import (
	"time"

	"github.com/retrylab/retrylab/internal/timing"
)

// Delay waits, and then handles the request.
const Delay Kind = "delay"

// DelayAction holds the keys of Delay.
type DelayAction struct {
	For timing.Latency `json:"for"`
}

func delay() Descriptor {
	return Descriptor{
		Kind: Delay, Effect: "held up for", Action: DelayAction{},
		Keys:  []Key{{Name: "for", Example: "200ms"}},
		Offer: Offer{Label: "Delay by 700 ms", Keys: "for: 700ms"},
	}
}

func (a DelayAction) Describe() (string, []string) { return a.For.String(), nil }

func (a DelayAction) Delay(chance float64) time.Duration { return a.For.Quantile(chance) }
