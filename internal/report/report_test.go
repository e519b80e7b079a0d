package report

import (
	"encoding/json"
	"testing"

	"github.com/retrylab/retrylab/internal/lane"
)

func TestACountWithNoFieldIsAKeyOfTheJSON(t *testing.T) {
	var l Lane
	l.Add(Counts{"shed": 2, "orders": 5, "unheard_of": 1})
	l.Add(Counts{"shed": 1})
	text, err := json.Marshal(l)
	if err != nil {
		t.Fatal(err)
	}
	var keys map[string]any
	if err := json.Unmarshal(text, &keys); err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]any{"shed": 3.0, "orders": 5.0, "lookups": 0.0, "unheard_of": nil, "Counts": nil} {
		if keys[key] != want {
			t.Errorf("%s is %v, want %v", key, keys[key], want)
		}
	}
	var read Lane
	if err := json.Unmarshal(text, &read); err != nil || read.Orders != 5 || read.Counts["shed"] != 3 {
		t.Errorf("read %d orders and %v, %v", read.Orders, read.Counts, err)
	}
}

func TestWorkersAreMeasuredOnlyIfLimitedAndUnderTheGeneratorsLoad(t *testing.T) {
	busy, _ := Named("workers_busy")
	var l Lane
	if l.Intents, l.Settings.Orders.Workers = 5, 4; busy.Measured(&l) {
		t.Error("measured for a guest, which has no beliefs")
	}
	if l.Belief.Confirmed = 5; !busy.Measured(&l) {
		t.Error("not measured in a lane with four workers")
	}
	if l.Settings.Orders.Workers = lane.Unlimited; busy.Measured(&l) {
		t.Error("measured for unlimited workers")
	}
}
