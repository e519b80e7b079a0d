package scenarios_test

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/scenarios"
)

func TestEveryLessonIsCompleteAndValid(t *testing.T) {
	for _, name := range scenarios.Names() {
		s, err := scenario.Open(name)
		if err != nil {
			t.Error(err)
			continue
		}
		rules := len(s.Expect)
		for _, l := range s.Lanes {
			rules += len(l.Expect)
		}
		if s.Name != name || s.Title == "" || s.Story == "" || len(s.Lanes) < 2 || rules == 0 {
			t.Errorf("%s needs its file's name, a title, a story, two lanes and a rule", name)
		}
	}
}

func TestTheManualListsTheLessonsInTeachingOrder(t *testing.T) {
	page, err := os.ReadFile("../docs/lab.md")
	if err != nil {
		t.Fatal(err)
	}
	var listed []string
	for _, row := range regexp.MustCompile("(?m)^\\| `retrylab run (.+?)`").FindAllStringSubmatch(string(page), -1) {
		listed = append(listed, row[1])
	}
	if !slices.Equal(listed, scenarios.Names()) {
		t.Errorf("docs/lab.md lists %v, want %v", listed, scenarios.Names())
	}
}

func TestTeachingBeginsWithTheLostResponse(t *testing.T) {
	if names := scenarios.Names(); names[0] != "lost-response" || names[1] != "four-phases" {
		t.Errorf("got %v", names)
	}
}

func TestOnlyALessonsNameHasASource(t *testing.T) {
	for _, name := range []string{"", "nothing", "lost-response.yaml", "../scenarios/lost-response"} {
		if _, ok := scenarios.Source(name); ok {
			t.Errorf("%q has a source", name)
		}
	}
}
