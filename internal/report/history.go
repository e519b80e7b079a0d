package report

// History is what the lanes did in the latest seconds, across rounds, oldest first.
type History []Interval

// Interval is one second of a history.
type Interval struct {
	// Lanes is by name, and lacks those that were not playing.
	Lanes map[string]Sample
	// Mark names what the presenter did, if anything.
	Mark string
}

// Sample is one lane's second.
type Sample struct {
	// Counts has how much each figure grew in that second.
	Counts Counts
	// Latency is that of the intents that ended, and zero if none did.
	Latency Spread
}
