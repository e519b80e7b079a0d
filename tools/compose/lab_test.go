//go:build compose

package compose

import (
	"fmt"
	"net/http"
	"os"
	"testing"
)

type report struct {
	Scenario string
	Round    int
	Passed   bool
	Warnings []string
	Spoiled  []string
	Lanes    []struct {
		Name                                                 string
		Intents, Orders, Replayed, Duplicates, Orphans, Lost int
	}
}

// play gives the lab a scenario from testdata under a new name, which it returns.
// So whatever bears that name comes from a round that began after the call.
func (s *stack) play(t *testing.T, file string) (name string) {
	t.Helper()
	scenario, err := os.ReadFile("testdata/" + file + ".yaml")
	must(t, err)
	name = file + "-" + randomWord()
	s.put(t, fmt.Sprintf("name: %s\n%s", name, scenario))
	return name
}

func (s *stack) put(t *testing.T, scenario string) {
	t.Helper()
	_, err := send(http.MethodPut, s.page+"/api/scenario", scenario, "Content-Type", "application/yaml")
	must(t, err)
}

// wantExactAudits plays a scenario whose every count is known, and wants its first two rounds to have them.
func (s *stack) wantExactAudits(t *testing.T) {
	t.Helper()
	s.awaitRounds(t, s.play(t, "exact"), 2)
}

// awaitRounds waits for that many rounds of a scenario to pass, and wants none to fail. The machine
// may spoil a few first, as when the disk is still busy with an overload.
func (s *stack) awaitRounds(t *testing.T, name string, rounds int) {
	t.Helper()
	const maxSpoiled = 5
	spoiled := map[int]bool{}
	s.eachRound(t, name, rounds, func(r report) bool {
		if len(r.Spoiled) > 0 && len(spoiled) < maxSpoiled {
			spoiled[r.Round] = true
			return false
		}
		if !r.Passed {
			t.Fatalf("a round failed: %+v", r)
		}
		return true
	})
}

// eachRound shows judge the latest round of a scenario, until it has accepted that many.
func (s *stack) eachRound(t *testing.T, name string, rounds int, judge func(report) bool) {
	t.Helper()
	audited := map[int]bool{}
	for len(audited) < rounds {
		eventually(t, "another round of "+name+" is audited", func() error {
			latest, err := getJSON[report](s.page + "/api/report")
			if err != nil {
				return err
			}
			if latest.Scenario != name || audited[latest.Round] || !judge(latest) {
				return fmt.Errorf("%d were, and the latest is %+v", len(audited), latest)
			}
			audited[latest.Round] = true
			return nil
		})
	}
}
