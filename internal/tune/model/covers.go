package model

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario"
)

// coveredKeys are the settings that the model follows, with all keys beneath them. Any other must
// have its default, so a new setting is refused until the model has it.
func coveredKeys() []string {
	return []string{
		"client.attempts", "client.deadline", "client.timeouts", "client.backoff", "client.budget", "client.hedge",
		"client.retry-on", "client.retry-after", "client.propagate", "client.key",
		"client.pool.size", "client.pool.idle", "client.pool.warm",
		"gateway.deadline", "gateway.propagate", "gateway.pool.size", "gateway.pool.idle", "gateway.pool.warm",
		"orders.deadline", "orders.in-flight", "orders.work", "orders.workers", "orders.queue", "orders.on-cancel",
		"faults",
	}
}

func coveredFaults() []fault.Kind {
	return []fault.Kind{fault.Delay, fault.Slow, fault.Status, fault.DropRequest, fault.DropResponse, fault.Reset, fault.CutBody}
}

// Check refuses a scenario that has anything which the model does not cover, and names the key.
func Check(s *scenario.Scenario) error {
	const reason = "the model does not cover"
	switch {
	case s.Load.Repeat > 0:
		return fmt.Errorf("load.repeat: %s repeated purchases; remove the key", reason)
	case s.Load.Invalid > 0:
		return fmt.Errorf("load.invalid: %s invalid orders; remove the key", reason)
	}
	for _, l := range s.Lanes {
		if key := firstUncovered("", reflect.ValueOf(l.Settings), reflect.ValueOf(lane.Defaults())); key != "" {
			return fmt.Errorf("lane %s: %s: %s this setting; remove the key, or compare the lanes with `retrylab run`", l.Name, key, reason)
		}
		if l.Settings.Client.Key == lane.KeyNone {
			return fmt.Errorf("lane %s: client.key: %s requests without a key; remove the setting", l.Name, reason)
		}
		for i, f := range l.Settings.Faults {
			if f.Enabled && !slices.Contains(coveredFaults(), f.Kind) {
				return fmt.Errorf("lane %s: faults[%d].kind: %s %s; it has %v", l.Name, i, reason, f.Kind, coveredFaults())
			}
		}
	}
	return nil
}

func firstUncovered(key string, setting, usual reflect.Value) string {
	if slices.Contains(coveredKeys(), key) || reflect.DeepEqual(setting.Interface(), usual.Interface()) {
		return ""
	}
	if setting.Kind() != reflect.Struct {
		return key
	}
	for i := range setting.NumField() {
		field := setting.Type().Field(i)
		name, tagged := field.Tag.Lookup("yaml")
		if !tagged {
			return key // a value, not a group of settings
		}
		name, _, _ = strings.Cut(name, ",")
		if found := firstUncovered(strings.Trim(key+"."+name, "."), setting.Field(i), usual.Field(i)); found != "" {
			return found
		}
	}
	return ""
}
