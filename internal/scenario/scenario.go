// Package scenario reads, checks and edits scenario files, and judges a report by their rules.
package scenario

import (
	"math"
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario/rule"
)

// The limits of a scenario.
const (
	MaxBytes   = 256 << 10
	MaxLanes   = 12
	MaxFaults  = 16        // in one lane, whose token carries them
	MaxRules   = 32        // in one list
	MaxRate    = 20_000    // intents a second, over all lanes
	MaxIntents = 2_000_000 // in a round, over all lanes
	MaxRound   = 24 * time.Hour
)

// Scenario is load, faults and the lanes that face them.
type Scenario struct {
	Name string `yaml:"name"`
	// HasName is false if the text gives no name, so that Name comes from its file.
	HasName bool
	Title   string    `yaml:"title"`
	Story   string    `yaml:"story"` // Markdown
	Seed    lane.Seed `yaml:"seed"`
	Load    Load      `yaml:"load"`
	// Faults are those of the top level. Every lane's settings begin with them.
	Faults []lane.Fault
	// SharedFaults counts those, and the ones of defaults, which follow them in every lane.
	SharedFaults int
	Lanes        []Lane
	Expect       []rule.Rule
	Guest        Guest `yaml:"guest"`
	// Figures are those that a page shows large in each lane.
	Figures []report.Name `yaml:"figures"`
	// Spotlight is the intent whose waterfall is shown, or 0 to have one chosen.
	Spotlight int `yaml:"spotlight"`
	Lesson    Lesson
	// Source is the text that the scenario came from. Override does not change it.
	Source []byte
}

// Guest is what a scenario asks of a user's own client.
type Guest struct {
	// Expect are rules over the guest's lane of the report.
	Expect []rule.Rule `yaml:"expect"`
}

// Load is the traffic that each lane gets.
type Load struct {
	Rate     float64       `yaml:"rate"`
	Duration time.Duration `yaml:"duration"`
	Arrivals Arrivals      `yaml:"arrivals"`
	// Repeat is the share of intents that buy exactly what the one before did.
	Repeat float64 `yaml:"repeat"`
	// Invalid is the share of intents whose order is invalid.
	Invalid float64 `yaml:"invalid"`
}

// Arrivals is how intents are spread over a round.
type Arrivals string

const (
	Even    Arrivals = "even"
	Poisson Arrivals = "poisson"
	Burst   Arrivals = "burst"
)

// Lane is one set of policies and service settings.
type Lane struct {
	Name string
	// Settings are the built-in defaults, then the scenario's, then the lane's own. In a lane that
	// makes no payments, a shared fault at payments keeps its place but is not enabled.
	Settings lane.Settings
	Expect   []rule.Rule
}

// Intents is how many a lane gets: rate × duration, rounded down, and at least 1.
func (l Load) Intents() int {
	const floatError = 1e-7 // far above the error of a product within MaxIntents
	return max(1, int(math.Floor(l.Rate*l.Duration.Seconds()+floatError)))
}

// Crashes reports whether a fault can kill the order service.
func (s *Scenario) Crashes() bool {
	return slices.ContainsFunc(s.Lanes, func(l Lane) bool {
		return slices.ContainsFunc(l.Settings.Faults, func(f lane.Fault) bool { return f.Kind == fault.Crash && f.Enabled })
	})
}

// UsesHTTP3 reports whether any lane needs the gateway's TLS port.
func (s *Scenario) UsesHTTP3() bool {
	return slices.ContainsFunc(s.Lanes, func(l Lane) bool { return l.Settings.Client.Protocol == lane.HTTP3 })
}

// Pays reports whether any lane takes payments.
func (s *Scenario) Pays() bool {
	return slices.ContainsFunc(s.Lanes, func(l Lane) bool { return l.Settings.Orders.Payment != nil })
}
