package scenario

import "fmt"

// The lab holds several rounds at once, and must outlast any edit. A round takes the memory for
// its intents and warm connections as it starts, so these two are limited beforehand.
const (
	maxLiveIntents = 200_000
	maxLiveWarm    = 500
)

func (s *Scenario) checkLive(root value) {
	const orRun = ", or play it with `retrylab run`."
	if intents := s.Load.Intents() * len(s.Lanes); intents > maxLiveIntents {
		root.child("load").refuse(fmt.Sprintf("a round of %d intents is more than the lab's %d", intents, maxLiveIntents),
			"Lower the rate or the duration"+orRun)
	}
	warm := 0
	for _, l := range s.Lanes {
		for _, policy := range policies(&l.Settings) {
			warm += policy.Pool.Warm
		}
	}
	if warm > maxLiveWarm {
		root.child("lanes").refuse(fmt.Sprintf("%d warm connections in all are more than the lab's %d", warm, maxLiveWarm),
			"Lower pool.warm"+orRun)
	}
}
