package web

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/series"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/phase"
)

func twoLanes(t *testing.T, more string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("test.yaml", []byte("load: {rate: 1, duration: 1s}\nlanes: [{name: a}, {name: b}]\n"+more), scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func round(a, b report.Lane) *report.Report {
	a.Name, b.Name = "a", "b"
	return &report.Report{Round: 1, Lanes: []report.Lane{a, b}}
}

func TestLanesShareAScaleAndTimeoutsStack(t *testing.T) {
	second := series.Second{Lanes: map[string]series.Sample{
		"a": {Timeouts: report.ByPhase{PoolWait: 20, Server: 70}},
		"b": {Timeouts: report.ByPhase{Server: 10}},
	}}
	board := NewBoard(Scene{Scenario: twoLanes(t, ""), History: series.History{second}})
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

func TestTheLargeFiguresFollowTheRulesKeepACuredHarmAndMakeRoomForANewOne(t *testing.T) {
	s := twoLanes(t, `expect: ['lanes["a"].duplicates > 0', 'lanes["a"].attempts > lanes["b"].attempts']`)
	first := round(report.Lane{Duplicates: 5, Attempts: 20, Shed: 3, Lookups: 1}, report.Lane{Attempts: 10})
	for want, latest := range map[string]*report.Report{
		"5 duplicates, 20 attempts, 1 lookups":   first,
		"0 duplicates, 0 attempts, 0 lookups":    round(report.Lane{}, report.Lane{}),
		"1 lost order, 0 duplicates, 0 attempts": round(report.Lane{Lost: 1}, report.Lane{}),
	} {
		var got []string
		for _, f := range NewBoard(Scene{Scenario: s, First: first, Latest: latest}).Columns[0].Audit.Headlines {
			got = append(got, f.Value+" "+f.Label)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("the figures are %q, want %s", got, want)
		}
	}
}

func TestALaneThatTheLatestRoundLacksHasNoFigures(t *testing.T) {
	r := round(report.Lane{}, report.Lane{Orphans: 2})
	r.Lanes = r.Lanes[1:]
	columns := NewBoard(Scene{Scenario: twoLanes(t, ""), First: r, Latest: r}).Columns
	if columns[0].Audit != nil || columns[1].Audit.Headlines[0].Value != "2" {
		t.Errorf("the audits are %+v and %+v", columns[0].Audit, columns[1].Audit)
	}
}

func TestAShortAttemptHasTheColourOfItsLongestPhase(t *testing.T) {
	drawn := NewWaterfalls([]Trace{{Waterfall: traces.Waterfall{Duration: time.Second, Rows: []traces.Row{
		{SpanID: trace.SpanID{1}, Kind: trace.SpanKindClient, Duration: 1100 * time.Microsecond},
		{Depth: 1, Phase: phase.Server, Duration: time.Millisecond},
		{Depth: 1, Phase: phase.BodyRead, Offset: time.Millisecond, Duration: 100 * time.Microsecond},
	}}}}, false)
	if bars := drawn.Traces[0].Spans[0].Bars; bars[len(bars)-1].Class != "phase-server" {
		t.Errorf("the bars are %+v, the topmost last", bars)
	}
}

func TestTextFromAScenarioOrASpanStaysText(t *testing.T) {
	const markup = `"><img src=x onerror=alert(1)>`
	s := twoLanes(t, "")
	s.Title, s.Story = markup, markup+"\n\n**Predict.** [go](javascript:alert(1)) <script>alert(1)</script>"
	r := round(report.Lane{}, report.Lane{})
	r.Warnings, r.Expect = []string{markup}, []report.Expectation{{Rule: markup, Saw: markup}}
	var page strings.Builder
	err := WriteFile(&page, Scene{Scenario: s, First: r, Latest: r}, []view.Shown{{Lane: markup, Waterfall: traces.Waterfall{
		Duration: time.Second,
		Rows:     []traces.Row{{Name: markup, Service: markup, ErrorType: markup, Attributes: []traces.Attribute{{Key: markup, Value: markup}}}},
	}}})
	if err != nil || !strings.Contains(page.String(), "&lt;img src=x") {
		t.Fatal(err, page.String())
	}
	for _, live := range []string{"<img", "<script", "javascript:"} {
		if strings.Contains(page.String(), live) {
			t.Errorf("the page has %s", live)
		}
	}
}
