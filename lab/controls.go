package lab

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/retry"
)

// controls is the panel that edits the scenario. Each control names a path in the scenario's
// text, and its value is YAML.
type controls struct {
	Edition   int
	Source    string
	Load      []field
	Faults    []faultControl
	NewFaults []option
	Lanes     []laneControls
}

// field is a text box, or a list if it has options.
type field struct {
	Label, Path, Value string
	Options            []option
}

type option struct{ Value, Label string }

type faultControl struct {
	lane.Fault
	Path, Description string
	// Lane is empty if all lanes meet it.
	Lane string
}

type laneControls struct {
	Name   string
	Fields []field
}

func (l *Lab) showControls(w http.ResponseWriter, _ *http.Request) {
	state := l.player.State()
	s := state.Scenario
	c := controls{Edition: state.Edition, Source: string(s.Source), Faults: faultControls(s), NewFaults: newFaults(), Load: []field{
		{Label: "Intents a second", Path: "load.rate", Value: strconv.FormatFloat(s.Load.Rate, 'f', -1, 64)},
		{Label: "A round lasts", Path: "load.duration", Value: s.Load.Duration.String()},
	}}
	for i, one := range s.Lanes {
		c.Lanes = append(c.Lanes, laneControls{one.Name, laneFields(fmt.Sprintf("lanes[%d].", i), one.Settings)})
	}
	writeHTML(w, http.StatusOK, l.render("controls", c))
}

func laneFields(at string, s lane.Settings) []field {
	c := s.Client
	budget := []option{{"none", "none"}, {"{tokens: 10, refill: 0.1}", "10 tokens, +0.1"}}
	if b := c.Budget; b != nil {
		own := option{fmt.Sprintf("{tokens: %d, refill: %v}", b.Tokens, b.Refill), fmt.Sprintf("%d tokens, +%v", b.Tokens, b.Refill)}
		budget = append([]option{own}, slices.DeleteFunc(budget, func(o option) bool { return o == own })...)
	}
	breaker := []option{{"none", "none"}, {"{}", "on"}}
	if b := c.Breaker; b != nil {
		breaker = []option{{fmt.Sprintf("{failure-ratio: %v, window: %s, open-for: %s}", b.FailureRatio, b.Window, b.OpenFor), "on"}, breaker[0]}
	}
	return []field{
		choice("Key", at+"client.key", c.Key, lane.KeyPerIntent, lane.KeyPerAttempt, lane.KeyContentHash, lane.KeyNone),
		{Label: "Attempts", Path: at + "client.attempts", Value: strconv.Itoa(c.Attempts)},
		{Label: "Deadline", Path: at + "client.deadline", Value: c.Deadline.String()},
		{Label: "Server timeout", Path: at + "client.timeouts.server", Value: c.Timeouts.Server.String()},
		choice("Backoff", at+"client.backoff.kind", c.Backoff.Kind, retry.BackoffKinds()...),
		{Label: "Pool size", Path: at + "client.pool.size", Value: strconv.Itoa(c.Pool.Size)},
		{Label: "Retry budget", Path: at + "client.budget", Value: budget[0].Value, Options: budget},
		{Label: "Breaker", Path: at + "client.breaker", Value: breaker[0].Value, Options: breaker},
		choice("Store", at+"orders.idempotency", s.Orders.Idempotency, lane.Atomic, lane.CheckThenInsert, lane.KeyAfterOrder, lane.NoIdempotency),
		choice("On a hang-up, orders", at+"orders.on-cancel", s.Orders.OnCancel, lane.Abandon, lane.Finish),
	}
}

func choice[T ~string](label, path string, value T, values ...T) field {
	f := field{Label: label, Path: path, Value: string(value)}
	for _, v := range values {
		f.Options = append(f.Options, option{string(v), string(v)})
	}
	return f
}

// faultControls follows the text: a lane's faults are those of the top level, then of defaults, then its own.
func faultControls(s *scenario.Scenario) (all []faultControl) {
	add := func(list, laneName string, faults []lane.Fault) {
		for i, f := range faults {
			bare := f // its controls show the rest
			bare.Enabled, bare.Probability = true, 1
			all = append(all, faultControl{f, fmt.Sprintf("%s[%d]", list, i), view.DescribeFault(bare), laneName})
		}
	}
	add("faults", "", s.Faults)
	// A shared fault at payments is off in a lane that makes no payments.
	paying := max(slices.IndexFunc(s.Lanes, func(l scenario.Lane) bool { return l.Settings.Orders.Payment != nil }), 0)
	for i := range all {
		all[i].Enabled = s.Lanes[paying].Settings.Faults[i].Enabled
	}
	add("defaults.faults", "", s.Lanes[paying].Settings.Faults[len(s.Faults):s.SharedFaults])
	for i, l := range s.Lanes {
		add(fmt.Sprintf("lanes[%d].faults", i), l.Name, l.Settings.Faults[s.SharedFaults:])
	}
	return all
}

// newFaults lists the faults that can be added with one click.
func newFaults() (offers []option) {
	for _, d := range fault.All() {
		if d.Offer.Label == "" {
			continue
		}
		at := shop.Orders
		if d.Offer.AtEdge {
			at = shop.Gateway
		}
		keys := strings.TrimPrefix(d.Offer.Keys+", probability: 0.3", ", ")
		offers = append(offers, option{fmt.Sprintf("{at: %s, kind: %s, %s}", at, d.Kind, keys), d.Offer.Label})
	}
	return offers
}
