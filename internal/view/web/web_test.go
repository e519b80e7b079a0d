package web

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/internal/view/picture"
	"github.com/retrylab/retrylab/phase"
)

func twoLanes(figures ...report.Name) report.Plan {
	return report.Plan{Figures: figures, Lanes: round(report.Lane{}, report.Lane{}).Lanes}
}

func round(a, b report.Lane) *report.Report {
	a.Name, b.Name = "a", "b"
	return &report.Report{Round: 1, Lanes: []report.Lane{a, b}}
}

func TestLanesShareAScaleAndTimeoutsStack(t *testing.T) {
	second := report.Interval{Lanes: map[string]report.Sample{
		"a": {Counts: report.Counts{"timeouts.client.pool_wait": 20, "timeouts.client.server": 40, "timeouts.gateway.server": 30}},
		"b": {Counts: report.Counts{"timeouts.orders.server": 10}},
	}}
	board := NewBoard(Scene{Plan: twoLanes(), History: report.History{second}})
	var got []string
	for _, column := range board.Columns {
		chart := column.Charts[slices.IndexFunc(column.Charts, func(c Chart) bool { return c.Title == "Timeouts" })]
		for _, curve := range chart.Curves {
			got = append(got, fmt.Sprint(chart.Top, " ", curve.Name, " ", curve.Path))
		}
	}
	want := []string{"100/s pool-wait M0 80h1V100H0z", "100/s server M0 10h1V80h-1z", "100/s server M0 90h1V100H0z"}
	if !slices.Equal(got, want) {
		t.Errorf("the curves are %q, want %q", got, want)
	}
}

func TestTheLargeFiguresAreTheScenariosOrElseTheHarms(t *testing.T) {
	first, cured := round(report.Lane{Duplicates: 5, Attempts: 20, Counts: report.Counts{"shed": 3}}, report.Lane{}), round(report.Lane{Lost: 2}, report.Lane{})
	for want, scene := range map[string]Scene{
		"3 refused by a full queue, - p99 wait":           {Plan: twoLanes("shed", "latency_ms.p99"), First: first, Latest: first},
		"5 duplicates, 0 confirmed, 20 client's attempts": {Plan: twoLanes(), First: first, Latest: first},
		"0 duplicates, 2 lost orders, 0 confirmed":        {Plan: twoLanes(), First: first, Latest: cured},
	} {
		var got []string
		for _, f := range NewBoard(scene).Columns[0].Audit.Headlines {
			got = append(got, f.Text+" "+f.Label)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("the figures are %q, want %s", got, want)
		}
	}
}

func file(t *testing.T, r *report.Report, history ...report.Interval) (body string) {
	t.Helper()
	var page strings.Builder
	if err := WriteFile(&page, Scene{Plan: twoLanes(), First: r, Latest: r, History: history}, picture.Round{}); err != nil {
		t.Fatal(err)
	}
	_, body, _ = strings.Cut(page.String(), "<body>")
	return body
}

func TestAFileGivesTheRoundsMedianAndNoOther(t *testing.T) {
	r := round(report.Lane{Belief: report.Beliefs{Confirmed: 9}, LatencyMs: report.Spread{P50: 2.8}}, report.Lane{})
	page := file(t, r, report.Interval{Lanes: map[string]report.Sample{"a": {Latency: report.Spread{P50: 3160}}}})
	if !strings.Contains(page, "2.8 ms") || strings.Contains(page, "3.16 s") {
		t.Error(page)
	}
}

func TestASpoiledRoundLeadsThePageAndBlamesNoLane(t *testing.T) {
	r := round(report.Lane{Duplicates: 3}, report.Lane{})
	r.Expect = []report.Expectation{{Rule: "lost == 1"}}
	clean := file(t, r)
	r.Spoiled = []string{"the disk is full"}
	spoiled := file(t, r)
	if top, _, _ := strings.Cut(spoiled, "<h1>"); !strings.Contains(top, "the disk is full") {
		t.Errorf("the page begins %s", top)
	}
	for _, blame := range []string{"figure harm", `class="bad"`, "did not hold", "Did not pass"} {
		if !strings.Contains(clean, blame) || strings.Contains(spoiled, blame) {
			t.Errorf("want %q only in the round that is not spoiled", blame)
		}
	}
}

func TestALaneThatTheLatestRoundLacksHasNoFigures(t *testing.T) {
	r := round(report.Lane{}, report.Lane{Orphans: 2})
	r.Lanes = r.Lanes[1:]
	columns := NewBoard(Scene{Plan: twoLanes(), First: r, Latest: r}).Columns
	if columns[0].Audit != nil || columns[1].Audit.Headlines[0].Text != "2" {
		t.Errorf("the audits are %+v and %+v", columns[0].Audit, columns[1].Audit)
	}
}

func TestAShortAttemptHasTheColourOfItsLongestPhase(t *testing.T) {
	drawn := NewWaterfalls([]Trace{{Waterfall: traces.Waterfall{Duration: time.Second, Rows: []traces.Row{
		{SpanID: trace.SpanID{1}, Kind: trace.SpanKindClient, Duration: 1100 * time.Microsecond},
		{Depth: 1, Phase: phase.Server, Duration: time.Millisecond},
		{Depth: 1, Phase: phase.BodyRead, Offset: time.Millisecond, Duration: 100 * time.Microsecond},
	}}}}, false)
	if bars := drawn.Traces[0].Spans[0].Bars; bars[len(bars)-1].Class != "phase-server strip" {
		t.Errorf("the bars are %+v, the topmost last", bars)
	}
}

func TestTextFromAScenarioOrASpanStaysText(t *testing.T) {
	const markup = `"><img src=x onerror=alert(1)>`
	s := twoLanes()
	s.Title, s.Story = markup, markup+"\n\n**Predict.** [go](javascript:alert(1)) <script>alert(1)</script>"
	r := round(report.Lane{}, report.Lane{})
	r.Warnings, r.Expect = []string{markup}, []report.Expectation{{Rule: markup, Saw: markup}}
	var page strings.Builder
	err := WriteFile(&page, Scene{Plan: s, First: r, Latest: r}, picture.Round{Shown: []traces.Shown{{Lane: markup, Waterfall: traces.Waterfall{
		Duration: time.Second,
		Rows:     []traces.Row{{Name: markup, Service: markup, ErrorType: markup, Attributes: traces.Attributes{markup: markup}}},
	}}}})
	if err != nil || !strings.Contains(page.String(), "&lt;img src=x") {
		t.Fatal(err, page.String())
	}
	for _, live := range []string{"<img", "<script", "javascript:"} {
		if strings.Contains(page.String(), live) {
			t.Errorf("the page has %s", live)
		}
	}
}

func TestAFigureOfOneHasItsLabelInTheSingular(t *testing.T) {
	for name, want := range map[report.Name]string{
		"duplicates": "duplicate", "crashes": "crash", "arrivals.orders": "call to orders", "attempts": "client's attempt",
		"wrong_orders": "given another's order", "answers.in_progress": "409 in-progress",
	} {
		var l report.Lane
		l.Add(report.Counts{name: 1})
		if got := (Scene{}).figure(name, &l); got.Text != "1" || got.Label != want {
			t.Errorf("got %s %s, want 1 %s", got.Text, got.Label, want)
		}
	}
}
