package tune

import (
	"net/http"
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tune/model"
)

const (
	outageFrom = 3 * time.Second
	// OutageLength is how long an outage lasts, and RecoveryLimit how soon after it a policy must be back.
	OutageLength, RecoveryLimit = 5 * time.Second, 10 * time.Second
	// BrownOutFactor is how many times as long the work takes in a brown-out.
	BrownOutFactor = 10
	watchedFrom    = outageFrom + OutageLength + RecoveryLimit
	// recoverySlack is the loss of success that still counts as usual.
	recoverySlack = 0.02
)

// Outage is a way in which the order service is down.
type Outage string

const (
	BrownOut Outage = "brown-out"
	// Stall holds every request up for as long as its customer waits, and then lets it in.
	Stall   Outage = "stall"
	Refusal Outage = "503"
)

func (o Outage) fault(goal Goal) *lane.Fault {
	var f lane.Fault
	switch o {
	case BrownOut:
		f = lane.NewFault(shop.Orders, fault.Slow)
		f.Action = fault.SlowAction{Factor: BrownOutFactor}
	case Stall:
		held := min(goal.Within, lane.Duration(OutageLength))
		f = lane.NewFault(shop.Orders, fault.Delay)
		f.Action = fault.DelayAction{For: lane.Latency{P50: held, P99: held}}
	case Refusal:
		f = lane.NewFault(shop.Orders, fault.Status)
		f.Action = fault.StatusAction{Status: http.StatusServiceUnavailable}
	}
	f.From, f.Until = lane.Duration(outageFrom), lane.Limit(outageFrom+OutageLength)
	return &f
}

// Recovery is a policy's success from RecoveryLimit after an outage on.
type Recovery struct {
	Recovers bool `json:"recovers"`
	// Outage is the first that it did not recover from, or else the worst. It is empty if the policy
	// falls short of the goal even without one, once the load has lasted so long.
	Outage Outage     `json:"outage"`
	After  Prediction `json:"after"`
	// Usual is over the same intents, without the outage.
	Usual Prediction `json:"usual"`
}

// drawSteady leaves out the faults that come and go, which belong to the file's own timeline.
func (e *experiment) drawSteady() []*model.Draws {
	const leastWatched, watchedIntents = 20, 4000
	watched := max(5*time.Second, time.Duration(leastWatched/e.load.Rate*float64(time.Second)))
	load, services := e.load, e.settings.Services
	if load.Duration = watchedFrom + watched; load.Arrivals == scenario.Burst {
		load.Arrivals = scenario.Even
	}
	services.Faults = slices.DeleteFunc(slices.Clone(services.Faults), func(f lane.Fault) bool { return f.From > 0 || f.Until > 0 || f.Intent > 0 })
	return e.draw(forOutages, roundsFor(watchedIntents, int(load.Rate*watched.Seconds()), 3, 200), load, services)
}

func (e *experiment) watch(client lane.Client, outage *lane.Fault) Prediction {
	setup := e.setup(client)
	setup.From, setup.Outage = watchedFrom, outage
	return e.play(e.steady, setup).prediction()
}

func backToUsual(after, usual Prediction) bool { return after.Success >= usual.Success-recoverySlack }

// fairOutages leaves out the brown-out if its backlog outlasts the limit with no retry at all.
func (e *experiment) fairOutages() []Outage {
	once := plain(e.settings.Client, e.Goal)
	if backToUsual(e.watch(once, BrownOut.fault(e.Goal)), e.watch(once, nil)) {
		return []Outage{BrownOut, Stall, Refusal}
	}
	return []Outage{Stall, Refusal}
}

func (e *experiment) recovery(client lane.Client) *Recovery {
	usual := e.watch(client, nil)
	worst := &Recovery{After: usual, Usual: usual}
	if usual.Success < e.Goal.Success-recoverySlack { // or a policy that has collapsed by itself would pass
		return worst
	}
	for _, outage := range e.outages() {
		if after := e.watch(client, outage.fault(e.Goal)); worst.Outage == "" || after.Success < worst.After.Success {
			worst.Outage, worst.After = outage, after
		}
		if !backToUsual(worst.After, usual) {
			return worst
		}
	}
	worst.Recovers = true
	return worst
}
