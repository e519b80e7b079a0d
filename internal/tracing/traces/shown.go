package traces

// Shown is the intent whose trace stands for a lane.
type Shown struct {
	Lane      string
	Intent    int
	Waterfall Waterfall
}
