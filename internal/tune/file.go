package tune

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario"
)

// Prepare gives every lane the work, unless that is nil, and renames the lanes whose names the answer needs.
func Prepare(file string, s *scenario.Scenario, work *lane.Latency) (*scenario.Scenario, error) {
	var changes []scenario.Change
	if work != nil {
		changes = append(changes, scenario.Set("defaults.orders.work", work.YAML()))
	}
	for i, l := range s.Lanes {
		if work != nil {
			changes = append(changes, scenario.Remove(fmt.Sprintf("lanes[%d].orders.work", i)))
		}
		if slices.Contains(proposedNames(), l.Name) {
			changes = append(changes, scenario.Set(fmt.Sprintf("lanes[%d].name", i), freeName(s, "old-"+l.Name)))
		}
	}
	return edited(file, s, changes)
}

func freeName(s *scenario.Scenario, wanted string) string {
	name := wanted
	for n := 2; slices.ContainsFunc(s.Lanes, func(l scenario.Lane) bool { return l.Name == name }); n++ {
		name = wanted + "-" + strconv.Itoa(n)
	}
	return name
}

func edited(file string, s *scenario.Scenario, changes []scenario.Change) (*scenario.Scenario, error) {
	source, err := scenario.Edit(s.Source, changes...)
	if err != nil {
		return nil, err
	}
	return scenario.Parse(file, source, scenario.Options{AllowVia: true})
}

// WithBest is the scenario with one more lane, Best: a copy of the first, with this client's policy.
func WithBest(s *scenario.Scenario, client lane.Client) (*scenario.Scenario, error) {
	changes := []scenario.Change{scenario.Set("seed", strconv.FormatUint(uint64(s.Seed), 10)), scenario.CopyLane(0, Best)}
	for _, setting := range settingsOf(client) {
		changes = append(changes, scenario.Set(fmt.Sprintf("lanes[%d].client.%s", len(s.Lanes), setting.key), setting.value))
	}
	return edited(s.Name, s, changes)
}

type setting struct{ key, value string }

// settingsOf spells out all that is searched, so that nothing of it is inherited.
func settingsOf(c lane.Client) []setting {
	hedge, budget := "none", "none"
	if c.Hedge != nil {
		hedge = fmt.Sprintf("{after: %s}", c.Hedge.After)
	}
	if c.Budget != nil {
		budget = fmt.Sprintf("{tokens: %d, refill: %v}", c.Budget.Tokens, c.Budget.Refill)
	}
	return []setting{
		{"key", string(c.Key)}, {"deadline", c.Deadline.String()}, {"attempts", strconv.Itoa(c.Attempts)},
		{"timeouts.attempt", c.Timeouts.Attempt.String()}, {"timeouts.server", c.Timeouts.Server.String()}, {"timeouts.pool-wait", c.Timeouts.PoolWait.String()},
		{"backoff", fmt.Sprintf("{kind: %s, base: %s, cap: %s}", c.Backoff.Kind, c.Backoff.Base, c.Backoff.Cap)},
		{"hedge", hedge}, {"budget", budget},
	}
}

// YAML is a policy as the client block of a scenario.
func YAML(c lane.Client) string {
	var lines, timeouts []string
	for _, s := range settingsOf(c) {
		if key, nested := strings.CutPrefix(s.key, "timeouts."); nested {
			timeouts = append(timeouts, key+": "+s.value)
		} else {
			lines = append(lines, s.key+": "+s.value)
		}
	}
	lines = slices.Insert(lines, 3, "timeouts: {"+strings.Join(timeouts, ", ")+"}")
	return "client:\n  " + strings.Join(lines, "\n  ")
}
