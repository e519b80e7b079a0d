package main

// A palette fixes the colours of series by their legend, so that a word looks
// the same in every lane's panel.
type palette map[string]string

// The lab's colours for a dark theme, which is Grafana's default. docs/report.md gives their meanings.
const (
	green     = "#2fb893"
	red       = "#f0803f"
	amber     = "#eebb31"
	grey      = "#66748a"
	pink      = "#e39ac6"
	violet    = "#a583f0"
	blue      = "#3f8fe8"
	lightBlue = "#a8dcf8"
)

func phaseColors() palette {
	return palette{"pool-wait": pink, "connect": violet, "server": blue, "body-read": lightBlue}
}

func beliefColors() palette {
	return palette{"confirmed": green, "failed": red, "unknown": amber}
}

func outcomeColors() palette {
	return palette{"created": green, "replayed": grey, "refused": red}
}
