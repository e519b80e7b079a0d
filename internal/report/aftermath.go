package report

import "time"

// settling is the time that a lane gets to recover from a fault.
const settling = 2 * time.Second

// BeforeAftermath counts the intents that were due before the lane's faults had ended and it had had
// time to settle. That is all of them, if it has no fault or one with no end.
func (l *Lane) BeforeAftermath() (intents int) {
	var end time.Duration
	for _, f := range l.Settings.Faults {
		if f.Enabled && f.Until == 0 {
			return l.Intents
		} else if f.Enabled {
			end = max(end, time.Duration(f.Until))
		}
	}
	for _, at := range l.Timeline {
		if end == 0 || time.Duration(at.Second)*time.Second < end+settling {
			intents += at.Intents
		}
	}
	return intents
}
