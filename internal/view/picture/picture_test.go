package picture

import (
	"encoding/xml"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/traces"
)

const ms = time.Millisecond

// roundOf has customers who each make three attempts. Only the last of them has a duplicate.
func roundOf(customers int, lanes ...string) Round {
	r := Round{Report: &report.Report{}}
	for _, name := range lanes {
		var record report.Record
		for n := range customers {
			due := time.Duration(n) * ms
			c := report.Customer{Number: n + 1, Trace: trace.TraceID{1}, Due: due, Ended: due + 700*ms, Belief: report.Confirmed, Orders: 1 + (n+1)/customers}
			for _, after := range []time.Duration{0, 250 * ms, 500 * ms} {
				c.Attempts = append(c.Attempts, report.TimedAttempt{Began: due + after, Phases: [4]time.Duration{30 * ms, 30 * ms, 100 * ms, 40 * ms}})
			}
			record.Customers = append(record.Customers, c)
			record.Workload.Add(report.Useful, c.Due, c.Ended)
		}
		r.Report.Lanes, r.Records = append(r.Report.Lanes, report.Lane{Name: name}), append(r.Records, record)
	}
	return r
}

func linked() Options {
	return Options{Link: func(id trace.TraceID) string { return "/traces/" + id.String() }}
}

func wantCount(t *testing.T, drawn, part string, want int) {
	t.Helper()
	if got := strings.Count(drawn, part); got != want {
		t.Errorf("%q is there %d times, want %d", part, got, want)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const markup = `"><script>&`
	r := roundOf(3, markup)
	r.Shown = []traces.Shown{{Lane: markup, Waterfall: traces.Waterfall{TraceID: trace.TraceID{1}, Rows: []traces.Row{
		{Name: "place order", Service: shop.Loadgen, Belief: markup, Findings: []report.Finding{markup}},
		{Name: "POST " + markup, Service: shop.Gateway, Kind: trace.SpanKindServer, Depth: 1, Attempt: "1/" + markup, Status: 400, Problem: markup},
		{Name: "queue", Service: markup, Depth: 2, Duration: time.Second, Cancel: markup},
	}}}}
	for _, kind := range report.Pictures() {
		drawn := string(Draw(kind, r, Options{Link: func(trace.TraceID) string { return "/" + markup }}))
		svg := regexp.MustCompile(`<svg.*</svg>`).FindString(drawn)
		if err := xml.Unmarshal([]byte(svg), new(struct{})); err != nil || strings.Contains(drawn, "<script") || !strings.Contains(drawn, "&lt;script") {
			t.Errorf("%s: %v in %s", kind, err, drawn)
		}
	}
}

func TestARoundWithNoCustomerAndNoTraceIsStillDrawn(t *testing.T) {
	for _, kind := range report.Pictures() {
		drawn := string(Draw(kind, roundOf(0, "a", "b"), linked()))
		wantCount(t, drawn, `class="panel"`, 2)
		wantCount(t, drawn, "NaN", 0)
		wantCount(t, drawn, "Inf", 0)
	}
}

func TestGroupingKeepsARareOutcomeAndTheTrueCounts(t *testing.T) {
	r := roundOf(10_000, "a")
	customers := string(Draw(report.CustomersPicture, r, linked()))
	wantCount(t, customers, `<a class="square harm duplicate" href="/traces/01`, 1)
	wantCount(t, customers, `<a class="square confirmed"`, 200)
	wantCount(t, customers, ">9,999 got one order<", 1)
	wantCount(t, customers, "up to 50 customers", 1)
	attempts := string(Draw(report.AttemptsPicture, r, linked()))
	wantCount(t, attempts, `<a class="customer"`, maxRows)
	wantCount(t, attempts, ">30,000 attempts<", 1)
}

func TestTheDeadlineIsALineIfNearAndNamedIfFar(t *testing.T) {
	r := roundOf(5, "near", "far", "none")
	r.Report.Lanes[0].Settings.Client.Deadline, r.Report.Lanes[1].Settings.Client.Deadline = lane.Limit(time.Second), lane.Limit(time.Minute)
	drawn := string(Draw(report.AttemptsPicture, r, Options{}))
	wantCount(t, drawn, `class="stretched deadline"`, 1)
	wantCount(t, drawn, ">deadline 1 s<", 1)
	wantCount(t, drawn, ">deadline 60 s ►<", 1)
}

func TestAttemptsThatOverlapDoNotHideEachOther(t *testing.T) {
	r := roundOf(1, "hedged")
	r.Records[0].Customers[0].Attempts[1].Began = 50 * ms
	r.Records[0].Customers[0].Attempts[2].Began = 100 * ms
	tops := map[string]bool{}
	for _, bar := range regexp.MustCompile(`class="attempt [^>]* y="([^"]+)"`).FindAllStringSubmatch(string(Draw(report.AttemptsPicture, r, Options{})), -1) {
		tops[bar[1]] = true
	}
	if len(tops) != 3 {
		t.Errorf("three attempts lie at %v", tops)
	}
}

// BenchmarkDraw draws five lanes of 10,000 customers each.
func BenchmarkDraw(b *testing.B) {
	r := roundOf(10_000, "a", "b", "c", "d", "e")
	for _, kind := range []report.Picture{report.CustomersPicture, report.AttemptsPicture, report.QueuePicture} {
		b.Run(string(kind), func(b *testing.B) {
			for b.Loop() {
				Draw(kind, r, linked())
			}
		})
	}
}

func TestShortPurchasesInALongRoundAllStartAtTheLeft(t *testing.T) {
	first := `class="attempt phase-server" x="` + number(plotLeft) + `%"`
	wantCount(t, string(Draw(report.AttemptsPicture, roundOf(2000, "long"), Options{})), first, maxRows)
	wantCount(t, string(Draw(report.AttemptsPicture, roundOf(100, "short"), Options{})), first, 1)
}
