package player

import (
	"reflect"
	"testing"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/loadgen"
)

func audited(number, edition int, early bool) *Audited {
	return &Audited{Edition: edition, Report: &report.Report{Round: number, Interrupted: early, Lanes: []report.Lane{{Name: "a", Duplicates: 1}}}}
}

func TestTheLatestRoundIsTheNewestButAStubNeverDisplacesAWholeOne(t *testing.T) {
	p := &Player{state: State{Edition: 1}}
	for _, step := range []struct {
		what   string
		round  *Audited
		latest int
	}{
		{"a stub is better than nothing", audited(2, 0, true), 2},
		{"a whole round displaces it", audited(1, 0, false), 1},
		{"an edit's first round counts, however short", audited(4, 1, true), 4},
		{"a late audit from before the edit does not", audited(3, 0, false), 4},
		{"a whole round", audited(5, 1, false), 5},
		{"a pause's stub", audited(6, 1, true), 5},
	} {
		if p.keep(step.round, 0); p.Latest().Report.Round != step.latest {
			t.Errorf("%s: the latest is round %d, want %d", step.what, p.Latest().Report.Round, step.latest)
		}
	}
	if total := p.state.Totals["a"].Duplicates; total != 3 || p.state.First.Report.Round != 1 {
		t.Errorf("%d duplicates since the edit, and the first whole round is %d", total, p.state.First.Report.Round)
	}
	if p.keep(audited(7, 1, false), -1); p.Round(7) != nil {
		t.Error("a round of an earlier lesson was kept")
	}
}

func TestTotalsCountEachFindingOnce(t *testing.T) {
	round := &report.Report{Lanes: []report.Lane{{Name: "a", Intents: 10, Duplicates: 1, Orphans: 2, Lost: 3, WrongOrders: 4, DoubleCharges: 5}}}
	want := report.Lane{Intents: 20, Duplicates: 2, Orphans: 4, Lost: 6, WrongOrders: 8, DoubleCharges: 10}
	if got := (Totals{}).plus(round).plus(round)["a"]; !reflect.DeepEqual(got, want) {
		t.Errorf("two rounds add up to %+v, want %+v", got, want)
	}
}

func TestPastRoundsAreBounded(t *testing.T) {
	for intents, want := range map[int]int{1: keptRounds, keptIntents / 2: 2, 2 * keptIntents: 1} {
		p, traced := &Player{}, [][]loadgen.Intent{make([]loadgen.Intent, intents)}
		for number := range 2 * keptRounds {
			round := audited(number+1, 0, false)
			round.Traced = traced
			p.keep(round, 0)
		}
		if len(p.kept) != want || p.Round(2*keptRounds) == nil {
			t.Errorf("%d rounds of %d intents are kept, want the last %d", len(p.kept), intents, want)
		}
	}
}

func TestASpoiledRoundIsShownButAddsToNoTotal(t *testing.T) {
	var p Player
	keep := func(number int, spoiled ...string) {
		p.keep(&Audited{Report: &report.Report{Round: number, Spoiled: spoiled, Lanes: []report.Lane{{Name: "a", Orphans: 5}}}}, 0)
	}
	keep(1, "orders stalled")
	keep(2)
	keep(3, "orders stalled")
	if s := p.state; s.First.Report.Round != 2 || s.Latest.Report.Round != 3 || s.Totals["a"].Orphans != 5 {
		t.Errorf("the first round is %d, the latest %d, and the totals %+v", s.First.Report.Round, s.Latest.Report.Round, s.Totals)
	}
}
