package scenario

import (
	"fmt"
	"strconv"
	"time"
)

// Override replaces the load's rate and duration, as --rate and --duration do; 0 keeps a value.
// If the new load breaks a limit it returns an *Error and changes nothing.
func (s *Scenario) Override(rate float64, duration time.Duration) error {
	load := s.Load
	flags := valueOf(null(), place{})
	flag := func(key, text string) any {
		return readKey("Load."+key, flags.valueOf(scalar(text), place{path: "--" + key}), nil)
	}
	if rate != 0 {
		load.Rate = flag("rate", strconv.FormatFloat(rate, 'g', -1, 64)).(float64)
	}
	if duration != 0 {
		load.Duration = flag("duration", duration.String()).(time.Duration)
	}
	flags.fail(load.checkTotals(place{path: "load"}, len(s.Lanes)))
	for _, l := range s.Lanes {
		for _, f := range l.Settings.Faults {
			flags.fail(load.checkIntent(place{path: fmt.Sprintf("the %s fault of lane %s", f.Kind, l.Name)}, f.Intent))
		}
	}
	if flags.err != nil {
		return flags.err
	}
	s.Load = load
	if s.Spotlight > load.Intents() {
		s.Spotlight = 0
	}
	return nil
}

func (l Load) checkTotals(at place, lanes int) error {
	switch {
	case l.Rate*float64(lanes) > MaxRate:
		return at.error(fmt.Sprintf("a rate of %g in %d lanes is more than %d intents a second", l.Rate, lanes, MaxRate),
			fmt.Sprintf("Lower the rate to %d or less.", MaxRate/lanes))
	case l.Intents() > MaxIntents/lanes:
		return at.error(fmt.Sprintf("%d intents a lane make more than %d in a round", l.Intents(), MaxIntents),
			"Lower the rate or the duration.")
	}
	return nil
}

func (l Load) checkIntent(at place, intent int) error {
	if intent <= l.Intents() {
		return nil
	}
	return at.error(fmt.Sprintf("intent %d never comes: the load ends with intent %d", intent, l.Intents()),
		"Name an earlier intent, or raise the rate or the duration.")
}
