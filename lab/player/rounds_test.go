package player

import (
	"slices"
	"testing"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/scenario"
)

func TestAnOutageIsATopLevelFaultOfItsRoundAlone(t *testing.T) {
	lesson, err := scenario.Open("lost-response")
	if err != nil {
		t.Fatal(err)
	}
	p := New(nil, lesson, nil)
	if err := p.Outage(); err != nil {
		t.Fatal(err)
	}
	played := p.plan(func() {}).scenario
	if len(played.Faults) != 2 || played.Faults[0].Kind != fault.Status || len(lesson.Faults) != 1 {
		t.Fatalf("the round has the faults %v, and the lesson %v", played.Faults, lesson.Faults)
	}
	for i, l := range played.Lanes {
		if !slices.Equal(l.Settings.Faults, played.Faults) || !slices.Equal(lesson.Lanes[i].Settings.Faults, lesson.Faults) {
			t.Errorf("lane %s has the faults %v, and in the lesson %v", l.Name, l.Settings.Faults, lesson.Lanes[i].Settings.Faults)
		}
	}
}
