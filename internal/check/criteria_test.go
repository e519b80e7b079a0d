package check

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/internal/junit"
)

func TestStrictFailsAWarningAndAProbeThatWasNotAskedToBeSkipped(t *testing.T) {
	for _, c := range []struct {
		criteria Criteria
		verdict  Verdict
		want     junit.Outcome
		last     string
	}{
		{Criteria{}, Warn, junit.Passed, "count them."},
		{Criteria{}, Skipped, junit.Skipped, "Not tried: hang-up."},
		{Criteria{}, Fail, junit.Failed, "count them."},
		{Criteria{Strict: true}, Pass, junit.Passed, "count them."},
		{Criteria{Strict: true}, Warn, junit.Failed, "--skip leaves a probe out."},
		{Criteria{Strict: true}, Skipped, junit.Failed, "Not tried: hang-up."},
		{Criteria{Strict: true}, Inconclusive, junit.Errored, "count them."},
		{Criteria{Strict: true, Skip: []string{"hang-up"}}, Skipped, junit.Skipped, "Not tried: hang-up."},
	} {
		opts := options(neverRun)
		opts.Criteria = c.criteria
		prepared := prepare(t, opts)
		report := prepared.newReport([]Result{{Name: "hang-up", Verdict: c.verdict}}, nil)
		failed, passed := c.want == junit.Failed, c.want == junit.Passed || c.want == junit.Skipped
		if got := prepared.JUnit(report, nil).Cases[0].Outcome; got != c.want || report.Failed() != failed || report.Passed != passed ||
			!strings.HasSuffix(strings.Join(strings.Fields(report.String()), " "), c.last) {
			t.Errorf("%+v: got the outcome %d after\n%s", c, got, report)
		}
	}
}

func TestASkippedProbeSendsNothing(t *testing.T) {
	t.Parallel()
	a := &api{slot: noKeys}
	opts, _ := a.open(t)
	opts.Skip = append([]string{"repeat"}, probeNames()[2:]...)
	if report := run(t, opts); !report.Passed || a.effects.count() != 3 {
		t.Errorf("%d requests, want the three first writes\n%s", a.effects.count(), report)
	}
}

func TestJUnitHoldsNoBodyAndNoCurlLine(t *testing.T) {
	t.Parallel()
	for _, accepted := range []int{0, 1} {
		requests := make(chan int, accepted)
		opts := serve(t, func(w http.ResponseWriter, r *http.Request) {
			select {
			case requests <- 1:
				fmt.Fprint(w, `{"id":1}`)
			default:
				sent, _ := io.ReadAll(r.Body)
				http.Error(w, string(sent), http.StatusBadRequest)
			}
		})
		opts.BodyFile = writeFile(t, `{"buyer":"hunter2"}`)
		prepared := prepare(t, opts)
		report, err := prepared.Run(t.Context())
		suite := fmt.Sprint(prepared.JUnit(report, err))
		if strings.Contains(fmt.Sprint(report, err, suite), "hunter2") || strings.Contains(suite, "curl") || !strings.Contains(suite, "got 400 (Bad Request, text/plain).") {
			t.Errorf("got %s", suite)
		}
	}
}
