package report

import (
	"encoding/json"
	"testing"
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
