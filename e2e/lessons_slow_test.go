//go:build lessons

package e2e

import (
	"flag"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/scenarios"
)

var (
	seeds = flag.Int("seeds", 10, "how many seeds of each lesson to play")
	cases = flag.Int("cases", 100, "how many random scenarios to play")
)

func TestEveryLessonHoldsForManySeedsBesideABusyCore(t *testing.T) {
	// The lessons play in processes of their own, so to them this is another program's load.
	go func() {
		for ctx := t.Context(); ctx.Err() == nil; {
			continue
		}
	}()
	for seed := 1; seed <= *seeds; seed++ {
		for _, lesson := range scenarios.Names() {
			t.Run(lesson+"/"+strconv.Itoa(seed), func(t *testing.T) { playLesson(t, lesson, "--seed", strconv.Itoa(seed)) })
		}
	}
}

func TestManyRandomScenariosKeepThePromises(t *testing.T) {
	playRandomScenarios(t, *cases)
}

func TestManyRandomRoundsAgreeWithTheModel(t *testing.T) { holdTheModelToRealRounds(t, *cases) }

// remedies names, for each wrong lane of a lesson, the lane whose settings cure it. Where no lane
// is right, any other will do.
func remedies(lesson string) map[string]string {
	return map[string]map[string]string{
		"lost-response":          {"no-retry": "same-key", "fresh-key": "same-key"},
		"four-phases":            {"pool-wait": "connect", "connect": "server", "server": "body-read", "body-read": "pool-wait"},
		"deadline-budget":        {"fresh-timeout": "one-deadline"},
		"slow-drip":              {"idle-only": "deadline"},
		"nested-deadlines":       {"not-propagated": "propagated"},
		"cancel-is-not-rollback": {"after-commit": "before-commit", "before-commit": "after-commit"},
		"key-choices":            {"content-hash": "per-intent", "changed-order": "per-intent"},
		"concurrent-duplicate":   {"none": "atomic-wait", "check-then-insert": "atomic-wait"},
		"crash-window":           {"key-after-order": "atomic"},
		"key-expiry":             {"late-retry": "unique-reference"},
		"external-effect":        {"fresh-key": "recovery", "derived-key": "recovery"},
		"misleading-503":         {"reports-failure": "keeps-key", "places-afresh": "keeps-key"},
		"amplification":          {"every-layer": "one-layer"},
		"jitter":                 {"exponential": "full-jitter"},
		"retry-after":            {"ignore": "honor", "cannot-wait": "honor"},
		"not-retryable":          {"everything": "transient"},
		"retry-budget":           {"no-retry": "budget", "three-retries": "budget", "breaker": "budget"},
		"retry-storm":            {"retries": "protected"},
		"hedging":                {"no-hedge": "same-key", "new-key": "same-key", "key-held": "same-key", "no-budget": "same-key"},
		"pool-exhaustion":        {"small-pool": "right-size", "unread-body": "right-size"},
		"stale-connection":       {"long-idle": "short-idle"},
		"hidden-resend":          {"go-default": "one-send"},
		"protocols":              {"http1": "http2"},
		"accepted-not-committed": {"answer-first": "commit-first"},
		"pool-too-large":         {"large-pool": "small-pool"},
		"dirty-connection":       {"keeps-it": "closes-it"},
		"retransmit-or-retry":    {"retry-new-key": "retry-same-key"},
	}[lesson]
}

func TestEveryLessonFailsOnceItsWrongLanesAreCured(t *testing.T) {
	eachLesson(t, func(t *testing.T, lesson string) {
		cures := remedies(lesson)
		if len(cures) == 0 {
			t.Fatal("name this lesson's wrong lanes in remedies")
		}
		ended := retrylab(t, "run", "--json", writeFile(t, lesson+".yaml", cured(t, lesson, cures)))
		r := ended.report(t)
		if ended.status != 1 {
			t.Errorf("exit status %d, want 1", ended.status)
		}
		for wrong, right := range cures {
			own := slices.ContainsFunc(laneNamed(t, r, wrong).Expect, func(e report.Expectation) bool { return !e.Passed })
			shared := slices.ContainsFunc(r.Expect, func(e report.Expectation) bool {
				return !e.Passed && strings.Contains(e.Rule, strconv.Quote(wrong))
			})
			if !own && !shared {
				t.Errorf("every rule about %s holds with the settings of %s", wrong, right)
			}
		}
	})
}

func TestEveryLessonsTaskFailsAsGivenAndPassesWithItsCure(t *testing.T) {
	eachLesson(t, func(t *testing.T, lesson string) {
		s := must(scenario.Open(lesson))(t)
		cure := s.Lesson.Task.Cure()
		for want, choices := range [][]int{cure, make([]int, len(cure))} {
			ended := retrylab(t, "run", writeFile(t, lesson+".yaml", string(must(s.TaskSource(choices))(t))))
			if ended.status != want {
				t.Errorf("the choices %v: exit status %d, want %d\n%s%s", choices, ended.status, want, ended.stdout, ended.stderr)
			}
		}
	})
}

// cured is a lesson in which each wrong lane keeps its name and rules, and has its remedy's settings.
func cured(t *testing.T, lesson string, cures map[string]string) string {
	t.Helper()
	type object = map[string]any
	source, _ := scenarios.Source(lesson)
	var whole struct {
		Lanes []object `yaml:"lanes"`
		Rest  object   `yaml:",inline"`
	}
	if err := yaml.Load(source, &whole); err != nil {
		t.Fatal(err)
	}
	lanes := whole.Lanes
	place := func(name string) int {
		i := slices.IndexFunc(lanes, func(l object) bool { return l["name"] == name })
		if i < 0 {
			t.Fatalf("no lane %s", name)
		}
		return i
	}
	changed := slices.Clone(lanes)
	for wrong, right := range cures {
		old, lane := lanes[place(wrong)], maps.Clone(lanes[place(right)])
		lane["name"], lane["expect"] = old["name"], old["expect"]
		changed[place(wrong)] = lane
	}
	whole.Lanes = changed
	return string(must(yaml.Dump(whole))(t))
}
