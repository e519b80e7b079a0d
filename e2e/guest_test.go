package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/retrylab/retrylab/internal/view"
)

func wantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	flowed := strings.Join(strings.Fields(text), " ")
	for _, part := range parts {
		if !strings.Contains(flowed, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestAGuestThatKeepsItsKeyPassesWhateverTheScenarioExpects(t *testing.T) {
	t.Parallel()
	ended := retrylab(t, guestArgs(t, resetFirst, "same-key", "--json")...)
	r := ended.report(t)
	lane := r.Lanes[0]
	if ended.status != 0 || !r.Passed || len(r.Warnings) != 1 || lane.Intents != 5 || lane.Attempts != 10 || lane.Orders != 5 || lane.Replayed != 5 {
		t.Errorf("exit status %d\n%s", ended.status, ended.stdout)
	}
	wantText(t, ended.stderr, "the guest speaks")
	wantText(t, ended.stdout, `"wrong_references": []`, `"findings": []`, `"expect": []`, "were ignored; rules for a guest go under guest.expect")
	if lane.Orphans != 0 || lane.Belief.Confirmed+lane.Belief.Failed+lane.Belief.Unknown != 0 || lane.LatencyMs.Max != 0 {
		t.Errorf("the report claims to know what only the guest can:\n%s", ended.stdout)
	}
}

func TestAGuestsDuplicatesAreListedWithTheirAttemptsAndTraces(t *testing.T) {
	t.Parallel()
	spans := filepath.Join(t.TempDir(), "spans.jsonl")
	_, lane := judgeGuest(t, 1, guestArgs(t, resetFirst, "fresh-key", "--json", "--spans", spans)...)
	exported, err := os.ReadFile(spans)
	if err != nil || lane.Duplicates != 5 || lane.Missing != 0 || len(lane.WrongReferences) != 5 {
		t.Fatalf("%v: %+v", err, lane)
	}
	for i, wrong := range lane.WrongReferences {
		if wrong.Reference != i+1 || len(wrong.Orders) != 2 || wrong.Attempts != 2 {
			t.Fatalf("%+v", wrong)
		}
		lost, second := wrong.FirstAttempts[0], wrong.FirstAttempts[1]
		if lost.Status != 0 || second.Status != 201 || lost.Key == second.Key || lost.TraceID == second.TraceID {
			t.Errorf("%+v", wrong)
		}
		if !strings.Contains(string(exported), `"traceId":"`+lost.TraceID+`"`) {
			t.Errorf("no span of trace %q was exported", lost.TraceID)
		}
	}
	if n := strings.Count(string(exported), `"audit.finding"`); n != 5 {
		t.Errorf("%d findings were traced", n)
	}
}

func TestAGuestsOwnTraceIsJoinedAndEachReferenceDrawnAlone(t *testing.T) {
	t.Parallel()
	_, lane := judgeGuest(t, 1, guestArgs(t, resetFirst, "traced", "--json")...)
	if got := lane.WrongReferences[4].FirstAttempts[1].TraceID; got != ownTrace {
		t.Errorf("trace %s", got)
	}
	printed := retrylab(t, guestArgs(t, resetFirst, "traced")...).stdout
	if strings.Count(printed, " at gateway  ") != 2 || strings.Count(printed, "create order") != 2 {
		t.Errorf("want the two attempts of one reference:\n%s", printed)
	}
}

func TestTheTerminalSaysWhatAGuestDidWrong(t *testing.T) {
	t.Parallel()
	for habit, c := range map[string]struct {
		yaml string
		want []string
	}{
		"fresh-key":  {resetFirst, []string{"Duplicated: 1-5", "unsafe-resend: 1-5", "with a new key", "has 2 orders: O1, O2", "yet created O1", "201, created O2"}},
		"no-retry":   {unhurried + "faults: [{at: orders, kind: status, status: 503, intent: 2}]", []string{"Never placed: 2 ", "stopped before", "503 unavailable"}},
		"one-key":    {unhurried, []string{"Never placed: 2-5", "a key of its own", "409 key-reused"}},
		"number":     {unhurried, []string{"Never placed: 1-5", `422 invalid-order: reference must be a string`}},
		"off-by-one": {unhurried, []string{"Never placed: 5 ", "1 of the attempts named no reference from 1 to 5", `"reference":"1"`}},
	} {
		ended := retrylab(t, guestArgs(t, c.yaml, habit)...)
		if ended.status != 1 {
			t.Errorf("%s: exit status %d", habit, ended.status)
		}
		wantText(t, ended.stdout, append(c.want, "FAILED")...)
		if slices.ContainsFunc(strings.Split(ended.stdout, "\n"), func(line string) bool { return utf8.RuneCountInString(line) > view.Width }) {
			t.Errorf("too wide:\n%s", ended.stdout)
		}
	}
}

func TestAGuestMeetsTheFaultsThatALaneDoesUnderTheSameSeed(t *testing.T) {
	t.Parallel()
	const yaml = `
load: {rate: 30, duration: 1s}
faults: [{at: orders, kind: status, status: 500, handled: true, probability: 0.4}]
lanes:
  - name: only
    client: {attempts: 20, deadline: 60s, key: per-attempt, backoff: {kind: none}}
    gateway: {deadline: 30s}
    orders: {deadline: 30s, payment: {deadline: 30s}}
`
	own := playText(t, yaml).Lanes[0]
	_, guest := judgeGuest(t, 1, guestArgs(t, yaml, "fresh-key", "--json")...)
	if own.Duplicates == 0 || guest.Duplicates != own.Duplicates || guest.Attempts != own.Attempts || guest.DoubleCharges != own.DoubleCharges {
		t.Errorf("the lane: %+v\nthe guest: %+v", own, guest)
	}
}

func TestDialFaultsAreSwitchedOffForAGuestWithAWarning(t *testing.T) {
	t.Parallel()
	r, _ := judgeGuest(t, 0, guestArgs(t, unhurried+"faults: [{at: orders, kind: refuse-connect}]", "same-key", "--json")...)
	wantText(t, strings.Join(r.Warnings, "\n"), "refuse-connect fault at orders is switched off")
}

func TestAGuestThatCrashesFailsThoughItsOrdersAreRight(t *testing.T) {
	t.Parallel()
	r, lane := judgeGuest(t, 1, guestArgs(t, unhurried, "crash", "--json")...)
	wantText(t, strings.Join(r.Warnings, "\n"), "the guest ended with exit status 7")
	if lane.Orders != 5 {
		t.Errorf("%+v", lane)
	}
}

func TestAGuestThatHangsIsEndedAndFails(t *testing.T) {
	t.Parallel()
	ended := retrylab(t, guestArgs(t, unhurried, "hang", "--guest-timeout", "2s")...)
	if ended.status != 1 {
		t.Errorf("exit status %d", ended.status)
	}
	wantText(t, ended.stderr, "still running after 2s", "--guest-timeout")
}

func TestWhatAGuestCannotPlayIsRefusedBeforeAnythingStarts(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]struct {
		status int
		args   string
	}{
		`"no-such-client" cannot be started`: {3, "lost-response -- no-such-client"},
		"whatever a client does":             {2, "cancel-is-not-rollback -- no-such-client"},
		"has a crash":                        {2, "crash-window -- no-such-client"},
		"at most 20000 references":           {2, "lost-response --duration 10m -- no-such-client"},
		"put -- before it":                   {2, "lost-response no-such-client"},
		"followed by your client's command":  {2, "lost-response --"},
		"--sample cannot":                    {2, "lost-response --sample 1 -- no-such-client"},
		"--guest-timeout needs a guest":      {2, "lost-response --guest-timeout 1s"},
		"--guest-timeout must be above 0":    {2, "lost-response --guest-timeout 0s -- no-such-client"},
	} {
		ended := retrylab(t, append([]string{"run"}, strings.Fields(c.args)...)...)
		if ended.status != c.status || ended.stdout != "" {
			t.Errorf("%s: exit status %d\n%s", c.args, ended.status, ended.stdout)
		}
		wantText(t, ended.stderr, want)
	}
}

// wantNaiveToFail runs a pair of example clients on a fifth of lost-response.
func wantNaiveToFail(t *testing.T, naive, correct []string) {
	t.Helper()
	run := []string{"run", "lost-response", "--rate", "10", "--json", "--"}
	if _, lane := judgeGuest(t, 1, slices.Concat(run, naive)...); lane.Duplicates == 0 {
		t.Errorf("the naive client: %+v", lane)
	}
	if _, lane := judgeGuest(t, 0, slices.Concat(run, correct)...); lane.Replayed == 0 || lane.Orders != 20 {
		t.Errorf("the correct client: %+v", lane)
	}
}

func TestTheNaiveGoExampleFailsAndTheCorrectOnePasses(t *testing.T) {
	skipIfShort(t) // not parallel, since the compiler takes every core
	bin := t.TempDir()
	if printed, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", bin, "../examples/go/...").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	wantNaiveToFail(t, []string{filepath.Join(bin, "naive")}, []string{filepath.Join(bin, "correct")})
}
