package e2e

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/internal/report"
)

const gentleLesson = gentle + `expect: ['lanes["fresh-key"].duplicates > 0']
lesson:
  question: Is <b>this</b> safe?
  answers: [It is, It is not]
  correct: 2
  lanes: {fresh-key: {role: mistake, note: It buys twice.}}
  takeaway: Keep the key.
`

const ownAnswer = "/lessons/own_file?step=answer"

// wantPhrases wants a phrase that begins with an exclamation mark to be absent.
func wantPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if wanted, absent := strings.CutPrefix(phrase, "!"); strings.Contains(text, wanted) == absent {
			t.Errorf("want %q in\n%.3000s", phrase, text)
		}
	}
}

func TestALessonChangesNothingUntilPlayAndThenHoldsOneRound(t *testing.T) {
	t.Parallel()
	lab := startLab(t, gentleLesson)
	lab.awaitRoundAfter(1)
	for _, step := range []string{"setup", "question", "answer", "task"} {
		lab.want(http.StatusOK, "GET /lessons/amplification?step="+step, "")
	}
	wantPhrases(t, lab.want(http.StatusOK, "GET /api/scenario", ""), "name: gentle")
	wantPhrases(t, lab.want(http.StatusOK, "GET /lessons/own_file?step=question", ""), "Is &lt;b&gt;this", "the connection is reset", "!fresh-key", "!Keep the key")
	wantPhrases(t, lab.want(http.StatusOK, "GET "+ownAnswer, ""), `!class="correct"`, "!Keep the key")

	lab.do("/lessons/own_file/play")
	page := lab.awaitPage(ownAnswer, `id="result"`)
	wantPhrases(t, page, `class="correct"`, "It buys twice.", "Keep the key.", "10 customers have exactly one order")
	if r := lab.report(""); r.Seed != 1 || r.Lanes[0].Duplicates != 10 {
		t.Errorf("the held round is %+v", r)
	}
	lab.awaitPage("/", "Played once")
	lab.want(http.StatusOK, "GET "+regexp.MustCompile(`/traces/[0-9a-f]{32}`).FindString(page), "")

	lab.do("/lessons/retry-storm/play")
	lab.do("/do/pick?lesson=own_file")
	lab.awaitPage("/lessons/retry-storm?step=answer", "before this round had ended")
	for route, status := range map[string]int{
		"GET /lessons/none": 404, "GET /lessons/own_file?step=task": 404, "POST /lessons/own_file/check": 404,
		"POST /lessons/jitter/check?0=9&1=0": 422, "POST /lessons/jitter/check": 422, "POST /course/present?path=//elsewhere": 404,
	} {
		lab.want(status, route, "")
	}
}

func TestARoundThatContradictsItsLessonGetsNoTakeaway(t *testing.T) {
	t.Parallel()
	cured := strings.Replace(gentleLesson, "per-attempt", "per-intent", 1)
	wantPhrases(t, retrylab(t, "run", writeFile(t, "true.yaml", gentleLesson)).stdout, "Question: Is <b>this</b> safe?", "mistake", "Remember: Keep the key.")
	wantPhrases(t, retrylab(t, "run", writeFile(t, "false.yaml", cured)).stdout, "Question:", "!mistake", "!It buys twice", "!Keep the key")
	lab := startLab(t, cured)
	lab.do("/lessons/own_file/play")
	wantPhrases(t, lab.awaitPage(ownAnswer, `id="result"`), "did not go as the lesson expects", `!class="correct"`, "!mistake", "!Keep the key")
}

func TestAScenarioWithNoLessonGetsAScreen(t *testing.T) {
	t.Parallel()
	lab := startLab(t, gentle)
	wantPhrases(t, lab.want(http.StatusOK, "GET /lessons/own_file?step=question", ""), "Connections are reset.", "Who pays twice?", "!The key names")
	lab.do("/lessons/own_file/play")
	wantPhrases(t, lab.awaitPage(ownAnswer, `id="result"`), "10 orders are duplicates.", `data-figure="duplicates"`, "!did not go as")
}

func TestTheAudienceSeesAnAnswerOnlyOnceThePresenterShowsIt(t *testing.T) {
	t.Parallel()
	lab := startLab(t, gentleLesson, "--share")
	lab.awaitRoundAfter(0)
	wantHidden := func() {
		t.Helper()
		lab.do("/course/present?path=/lessons/own_file%3Fstep=question")
		lab.want(http.StatusSeeOther, "GET "+ownAnswer, "")
		wantPhrases(t, lab.want(http.StatusOK, "GET /", ""), "!fresh-key", `!class="figure`)
		for _, path := range []string{"/api/report", "/api/scenario", "/report.html", "/traces"} {
			lab.want(http.StatusForbidden, "GET "+path, "")
		}
	}
	wantHidden()
	lab.want(http.StatusSeeOther, "GET /lessons/jitter?step=task", "")
	lab.do("/lessons/own_file/play")
	wantPhrases(t, lab.awaitPage(ownAnswer, `id="result"`), "Keep the key.", "!data-post")
	lab.want(http.StatusOK, "GET /api/report", "")
	wantHidden()
}

func TestALessonSaysWhatTheLiveLabRepeats(t *testing.T) {
	t.Parallel()
	lab := startLab(t, gentle+"lesson: {loop: load}\n")
	fired := func(r report.Report) int { return r.Lanes[0].Faults[0].Fired }
	later := lab.awaitRoundAfter(1)
	if first := lab.report("?round=1"); fired(first) != 10 || fired(later) != 0 || len(later.Warnings) > len(first.Warnings) {
		t.Errorf("the fault fired %d times in the first round, and %d later, with the warnings %q", fired(first), fired(later), later.Warnings)
	}
	lab.awaitPage("/", "in the first round only")
	lab.do("/do/reset")
	lab.awaitRound("a reset brings the fault back", func(r report.Report) bool { return r.Round > later.Round && fired(r) == 10 })
	lab.do("/edit/set?path=lesson.loop&value=none")
	lab.awaitPage("/", "Played once")
}
