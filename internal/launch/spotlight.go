package launch

import (
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/loadgen"
)

// Spotlight returns one intent's waterfall in each lane: that of the intent which the scenario
// names if its traces were kept, and else of the one that best shows how the lanes differ.
// The result may leave out the intents that were not traced.
func (sys *System) Spotlight(s *scenario.Scenario, result *loadgen.Result) (shown []traces.Shown) {
	kept := func(intent *loadgen.Intent) bool { return sys.Traces.Has(intent.TraceID()) }
	place := result.Spotlight(func(intent *loadgen.Intent) bool { return intent.Number == s.Spotlight && kept(intent) })
	if place == 0 {
		place = result.Spotlight(kept)
	}
	if place == 0 {
		return nil
	}
	for i, lane := range result.Report.Lanes {
		intent := &result.Intents[i][place-1]
		if waterfall, found := sys.Traces.Waterfall(intent.TraceID()); found {
			shown = append(shown, traces.Shown{Lane: lane.Name, Intent: intent.Number, Waterfall: waterfall})
		}
	}
	return shown
}
