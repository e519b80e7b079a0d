package e2e

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"html"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	_ "modernc.org/sqlite" // the driver through which a test reads the rows

	"github.com/retrylab/retrylab/internal/report"
)

func TestTheLabPlaysRoundsEachWithItsOwnSeedAndLeavesNoOrdersBehind(t *testing.T) {
	t.Parallel()
	lab := startLab(t, gentle+"seed: 40\n")
	r := lab.awaitRoundAfter(1)
	if int(r.Seed) != 40+r.Round-1 || r.Lanes[0].Duplicates != 10 || r.Lanes[1].Replayed != 10 {
		t.Errorf("round %d has seed %d and lanes %+v", r.Round, r.Seed, r.Lanes)
	}
	if again := lab.report(fmt.Sprint("?round=", r.Round)); again.Round != r.Round {
		t.Errorf("round %d cannot be had by its number", r.Round)
	}
	lab.want(http.StatusNotFound, "GET /api/report?round=99999", "")
	lab.want(http.StatusOK, "GET /health", "")
	if metrics := lab.want(http.StatusOK, "GET /metrics", ""); !strings.Contains(metrics, `lane="fresh-key"`) {
		t.Error("the metrics name no lane")
	}

	lab.do("/do/pause")
	db, err := sql.Open("sqlite", "file:"+filepath.Join(lab.data, "orders.db")+"?mode=ro")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	eventually(t, "the audited rounds' orders are gone", func() bool {
		left := -1
		return db.QueryRow("SELECT count(*) FROM orders").Scan(&left) == nil && left == 0
	})
}

func TestThereIsNoReportBeforeTheFirstAuditAndAnEditEndsTheRoundEarly(t *testing.T) {
	t.Parallel()
	lab := startLab(t, strings.Replace(gentle, "duration: 1s", "duration: 1h", 1))
	lab.want(http.StatusNotFound, "GET /api/report", "")
	lab.want(http.StatusNotFound, "GET /report.html", "")
	lab.awaitPage("/", `class="area confirmed"`)
	lab.want(http.StatusNoContent, "PUT /api/scenario", gentle)
	lab.awaitRoundAfter(1)
	eventually(t, "the first round is audited", func() bool { return lab.report("?round=1").Interrupted })
	lab.awaitPage("/", `>edit</text>`)
}

func TestAScenarioWithNoNameDoesNotPassForTheLessonBeforeIt(t *testing.T) {
	t.Parallel()
	lab := startLab(t, gentle)
	lab.want(http.StatusNoContent, "PUT /api/scenario", "load: {rate: 2, duration: 1s}\nlanes: [{name: mine}]")
	if r := lab.awaitRound("it plays", func(r report.Report) bool { return r.Lanes[0].Name == "mine" }); r.Scenario != "scenario" {
		t.Errorf("it is named %s", r.Scenario)
	}
}

func TestABadScenarioGetsItsLineAndRemedyAndTheLabPlaysOn(t *testing.T) {
	t.Parallel()
	lab := startLab(t, gentle)
	var refusal struct {
		Line           int
		Detail, Remedy string
	}
	text := lab.want(http.StatusUnprocessableEntity, "PUT /api/scenario", strings.Replace(gentle, "attempts:", "atempts:", 1))
	if err := json.Unmarshal([]byte(text), &refusal); err != nil || refusal.Line != 12 ||
		!strings.Contains(refusal.Detail, "atempts") || !strings.Contains(refusal.Remedy, "attempts") {
		t.Errorf("the refusal is %s", text)
	}
	lab.want(http.StatusUnprocessableEntity, "PUT /api/scenario", "")
	lab.want(http.StatusUnprocessableEntity, "PUT /api/scenario", strings.Replace(gentle, "duration: 1s", "duration: 3h", 1))
	if text := lab.want(http.StatusUnprocessableEntity, "PUT /api/scenario", gentle+"#"+strings.Repeat("x", 256<<10)); !strings.Contains(text, "256 KiB") {
		t.Errorf("a scenario that is too large draws %s", text)
	}
	if source := lab.want(http.StatusOK, "GET /api/scenario", ""); source != gentle {
		t.Errorf("the scenario is now\n%s", source)
	}
	lab.awaitRoundAfter(lab.report("").Round)
}

func TestTheControlsEditTheScenarioAndKeepItsComments(t *testing.T) {
	t.Parallel()
	lab := startLab(t, "# mine\n"+gentle)
	for _, edit := range []string{
		"copy-lane?lane=same-key", "add-lane", "remove-lane?lane=fresh-key",
		"set?path=load.rate&value=5", "set?path=faults[0].enabled&value=false",
	} {
		lab.do("/edit/" + edit)
	}
	r := lab.awaitRound("the edits are played", func(r report.Report) bool { return r.Lanes[0].Intents == 5 && r.Lanes[0].Attempts == 5 })
	var names []string
	for _, lane := range r.Lanes {
		names = append(names, lane.Name)
	}
	if source := lab.want(http.StatusOK, "GET /api/scenario", ""); fmt.Sprint(names) != "[same-key same-key-2 lane-2]" || !strings.HasPrefix(source, "# mine") {
		t.Errorf("the lanes are %v, in\n%s", names, source)
	}
	lab.want(http.StatusConflict, "POST /edit/remove-lane?lane=gone", "")
}

func TestEveryChoiceThatTheControlsOfferIsAccepted(t *testing.T) {
	t.Parallel()
	lab := startLab(t, gentle)
	lab.do("/do/pause")
	panel := html.UnescapeString(lab.want(http.StatusOK, "GET /controls", ""))
	var edits []string
	for _, list := range regexp.MustCompile(`<select data-path="(lanes\[0][^"]+)">(.*?)</select>`).FindAllStringSubmatch(panel, -1) {
		for _, option := range regexp.MustCompile(`value="([^"]+)"`).FindAllStringSubmatch(list[2], -1) {
			edits = append(edits, "/edit/set?"+url.Values{"path": {list[1]}, "value": {option[1]}}.Encode())
		}
	}
	for _, button := range regexp.MustCompile(`data-post="([^"]+)"`).FindAllStringSubmatch(panel, -1) {
		edits = append(edits, button[1])
	}
	if len(edits) < 30 {
		t.Fatalf("found only %q", edits)
	}
	for _, edit := range edits {
		lab.want(http.StatusNoContent, "PUT /api/scenario", gentle)
		lab.do(edit)
	}
}

func TestAnOutageRefusesEveryLaneAndThenEnds(t *testing.T) {
	t.Parallel()
	lab := startLab(t, "load: {rate: 10, duration: 1s}\nlanes: [{name: a}, {name: b}]\n")
	before := lab.awaitRoundAfter(0) // an outage could pass while the first round is still opening
	lab.do("/do/outage")
	var during report.Report
	eventually(t, "the outage is felt", func() bool { // in any round since, for none is the latest for long
		for n := lab.report("").Round; n > before.Round; n-- {
			if during = lab.report(fmt.Sprint("?round=", n)); during.Round > 0 && during.Lanes[0].Answers.Busy > 0 && during.Lanes[1].Answers.Busy > 0 {
				return true
			}
		}
		return false
	})
	lab.awaitRound("the outage is over", func(r report.Report) bool { return r.Round > during.Round && len(r.Lanes[0].Faults) == 0 })
	if source := lab.want(http.StatusOK, "GET /api/scenario", ""); strings.Contains(source, "503") {
		t.Errorf("the outage is in the scenario:\n%s", source)
	}
}

func TestAScenarioWithACrashIsPlayedOnceAndAgainOnRequest(t *testing.T) {
	t.Parallel()
	lab := startLab(t, "", "--scenario", "crash-window")
	first := lab.awaitRoundAfter(0)
	lab.awaitPage("/", "Played once")
	lab.want(http.StatusConflict, "POST /do/outage", "")
	if r := lab.report(""); r.Round != 1 || !first.Passed {
		t.Errorf("the lab stopped after round %d, and the first is %+v", r.Round, first)
	}
	lab.do("/do/play")
	if r := lab.awaitRoundAfter(1); r.Round != 2 || !r.Passed {
		t.Errorf("the second playing is %+v", r)
	}
}

func TestTheLabWaitsForServicesThatAreAwayAndSaysSo(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	payments := startService(t, "payments", s.data)
	s.orders.kill()
	lab := startLab(t, gentle, "--data", s.data, "--gateway", s.gateway.url, "--orders", s.orders.url, "--payments", payments.url)
	for range 2 { // before the first round, and in the middle of one
		lab.awaitPage("/", "A service does not answer")
		last := lab.report("").Round
		orders := startService(t, "orders", s.data, "--listen", strings.TrimPrefix(s.orders.url, "http://"))
		lab.awaitRound("a round passes", func(r report.Report) bool { return r.Round > last && r.Passed })
		lab.awaitPage("/", `role="status" hidden></p>`)
		orders.kill()
	}
}

func TestALabThatCannotStartNamesTheFlagToChange(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	refused := func(status int, mention string, flags ...string) {
		t.Helper()
		if ended := retrylab(t, append(freePorts(), flags...)...); ended.status != status || !strings.Contains(ended.stderr, mention) {
			t.Errorf("%v: exit status %d and %q, want %d and %s", flags, ended.status, ended.stderr, status, mention)
		}
	}
	for _, flag := range []string{"--listen", "--gateway-listen", "--tls-listen", "--otlp-listen"} {
		refused(3, "with "+flag, flag, taken.Addr().String())
	}
	refused(3, "another lab", "--data", startLab(t, gentle).data)
	refused(2, "--payments", "--gateway", "http://"+taken.Addr().String())
	refused(2, "lost-response", "--scenario", "lost-respons")
}

func TestRunWritesAPageThatNeedsNothingElse(t *testing.T) {
	t.Parallel()
	file := writeFile(t, "report.html", "")
	r := playText(t, gentle+`title: "<script>alert(1)</script>"`, "--html", file)
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	page := string(content)
	for _, want := range []string{
		"&lt;script&gt;alert", fmt.Sprintf("<b>%d</b> <span>duplicates", r.Lanes[0].Duplicates), "replayed O",
		fmt.Sprintf("gateway <b>%d</b>", r.Lanes[0].Arrivals.Gateway), fmt.Sprintf("confirmed <b>%d</b>", r.Lanes[0].Belief.Confirmed),
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	if found := regexp.MustCompile(`<script|<link|src=|href=("[^#]|[^"])|url\([^#]`).FindString(page); found != "" {
		t.Errorf("the page has %q", found)
	}
	if ended := retrylab(t, "run", "lost-response", "--html", t.TempDir()); ended.status != 2 || !strings.Contains(ended.stderr, "--html") {
		t.Errorf("a file that cannot be written gives %+v", ended)
	}
}
