package check

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

type verdicts = map[string]Verdict

func TestCorrectEndpointsOfEachConventionPass(t *testing.T) {
	t.Parallel()
	together(t, map[string]convention{"ours": ours, "Stripe": stripe, "IETF": ietf}, func(t *testing.T, c convention) {
		s, opts := openShop(t, c, "")
		report := run(t, opts)
		want, writes := verdicts{}, 10
		if c.form {
			want["reordered-json"], writes = Skipped, 9
		}
		wantVerdicts(t, report, want)
		if !report.Passed || !report.EffectsVerified || s.count() != writes {
			t.Errorf("%d writes, want %d and a verified pass\n%s", s.count(), writes, report)
		}
	})
}

func TestEachFlawFailsTheProbesThatExposeIt(t *testing.T) {
	t.Parallel()
	everyRepeat := verdicts{"repeat": Fail, "changed-body": Fail, "reordered-json": Fail, "concurrent": Fail, "hang-up": Fail}
	exposing := map[flaw]verdicts{
		ignoresKeys:   everyRepeat,
		hiddenEffect:  everyRepeat,
		noComparison:  {"changed-body": Fail},
		sharedKeys:    {"other-user": Fail},
		comparesBytes: {"reordered-json": Warn},
	}
	flaws := map[string]flaw{}
	for f := range exposing {
		flaws[string(f)] = f
	}
	together(t, flaws, func(t *testing.T, f flaw) {
		want := exposing[f]
		_, opts := openShop(t, ietf, f)
		report := run(t, opts)
		wantVerdicts(t, report, want)
		if report.Passed != (f == comparesBytes) {
			t.Errorf("passed is %t\n%s", report.Passed, report)
		}
		for name := range want {
			if !strings.Contains(strings.Join(report.probe(name).Reproduce, "\n"), "curl ") {
				t.Errorf("%s has no curl line", name)
			}
		}
	})
}

// These flaws show only to a request that arrives during the work, so the work is slow, and only
// the probe in question is played.
func TestRacesAndHangUpsAreCaught(t *testing.T) {
	t.Parallel()
	type race struct {
		flaw    flaw
		probe   string
		counted bool
		verdict Verdict
		detail  string
	}
	together(t, map[string]race{
		"check-then-insert": {checkThenInsert, "concurrent", false, Fail, "different ids"},
		"stuck key":         {stuckKey, "hang-up", false, Fail, "stuck"},
		"spoiled key":       {spoiledKey, "hang-up", true, Fail, "a new key works"},
		"forgotten key":     {forgottenKey, "hang-up", true, Fail, "moved by 2, where 1 was right"},
		"correct, at once":  {"", "concurrent", true, Pass, "× 409"},
		"correct, hang-up":  {"", "hang-up", true, Pass, "After a hang-up"},
	}, func(t *testing.T, r race) {
		s, opts := openShop(t, ietf, r.flaw)
		s.work, opts.QuoteKey = time.Second, true
		s.awaitHangUp.Store(r.probe == "hang-up")
		if !r.counted {
			opts.CountCmd, opts.Patience = "", time.Second
		}
		c := prepare(t, opts)
		c.latency = s.work
		p := probes()[slices.IndexFunc(probes(), func(p probe) bool { return p.name == r.probe })]
		got, err := (&trial{Check: c}).play(t.Context(), p)
		if err != nil || got.Verdict != r.verdict || !strings.Contains(got.Detail, r.detail) {
			t.Errorf("got %+v and %v, want %s with %q", got, err, r.verdict, r.detail)
		}
	})
}

func TestIDsAloneExposeFlawsAndTheReportSaysWhatWasNotVerified(t *testing.T) {
	t.Parallel()
	type exposure struct {
		flaw  flaw
		probe string
		want  Verdict
	}
	together(t, map[string]exposure{
		"keys ignored":   {ignoresKeys, "repeat", Fail},
		"content as key": {contentAsKey, "new-key", Fail},
		"hidden effect":  {hiddenEffect, "repeat", Pass},
	}, func(t *testing.T, e exposure) {
		_, opts := openShop(t, ours, e.flaw)
		opts.CountCmd = ""
		report := run(t, opts)
		if report.probe(e.probe).Verdict != e.want || report.EffectsVerified || !strings.Contains(report.String(), "not verified") {
			t.Errorf("want %s for %s, and no claim about effects\n%s", e.want, e.probe, report)
		}
	})
}

func TestARefusalThatProvesNothingIsNoPass(t *testing.T) {
	t.Parallel()
	s, _ := openShop(t, ietf, "")
	opts := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-User") != "" {
			http.Error(w, "wrong tenant", http.StatusForbidden)
			return
		}
		s.ServeHTTP(w, r)
	})
	opts.OtherUser, opts.ChangedBodyFile = []string{"X-User: two"}, writeFile(t, `{"invalid":true}`)
	wantVerdicts(t, run(t, opts), verdicts{"changed-body": Warn, "other-user": Warn})
}

func TestProbesWithoutTheirInputAreReportedAsNotRun(t *testing.T) {
	t.Parallel()
	_, opts := openShop(t, ours, "")
	opts.OtherUser, opts.BodyFile = nil, writeFile(t, `{"account":7,"book":"Emma"}`)
	report := run(t, opts)
	wantVerdicts(t, report, verdicts{"changed-body": Skipped, "other-user": Skipped})
	if !strings.Contains(report.probe("changed-body").Detail, "--changed-body") || report.probe("changed-body").Effects != nil {
		t.Errorf("want the remedy and no count\n%s", report)
	}
}

func TestAnEndpointThatBreaksMidwayNeitherPassesNorFails(t *testing.T) {
	t.Parallel()
	s, _ := openShop(t, ours, "")
	var requests atomic.Int32
	report := run(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) > 2 {
			panic(http.ErrAbortHandler)
		}
		s.ServeHTTP(w, r)
	}))
	if report.Passed || report.Count(Fail) > 0 || report.Count(Inconclusive) != 5 {
		t.Errorf("want five inconclusive probes\n%s", report)
	}
}

func TestARateLimitIsWaitedOut(t *testing.T) {
	t.Parallel()
	s, _ := openShop(t, ours, "")
	var requests atomic.Int32
	wantVerdicts(t, run(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1)%4 == 1 { // the very first too
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		s.ServeHTTP(w, r)
	})), verdicts{"other-user": Skipped})
}

func TestAnEffectThatShowsLateIsAwaited(t *testing.T) {
	t.Parallel()
	s, opts := openShop(t, ours, "")
	c := prepare(t, opts).counter
	if err := c.start(t.Context()); err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(3*quietTime, func() { s.effect() })
	if effects, err := c.advance(t.Context(), 1, 0); effects != 1 || err != nil {
		t.Errorf("got %d effects and %v, want 1", effects, err)
	}
}

func TestAConfirmedWriteWithoutEffectFails(t *testing.T) {
	if found := (&trial{Check: &Check{}}).judgeEffects(Pass.because("Fine."), tally{1, 2, 2}); found.verdict != Fail {
		t.Errorf("got %+v", found)
	}
}
