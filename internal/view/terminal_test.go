package view

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/jedib0t/go-pretty/v6/text"
	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/traces"
)

func printed(color bool, r *report.Report, shown ...traces.Shown) string {
	var out strings.Builder
	_ = Terminal{Out: &out, Color: color}.Report(r, shown) // a Builder never fails
	return out.String()
}

// expect looks for each phrase, however many spaces stand between its words. One that begins with
// an exclamation mark must be absent.
func expect(t *testing.T, output string, phrases ...string) {
	t.Helper()
	words := strings.Join(strings.Fields(output), " ")
	for _, phrase := range phrases {
		if wanted, absent := strings.CutPrefix(phrase, "!"); strings.Contains(words, wanted) == absent {
			t.Errorf("want %q in\n%s", phrase, output)
		}
	}
}

func twoLanes() *report.Report {
	r := &report.Report{Scenario: "lost-response", Title: "The reply never came", Passed: true}
	for _, name := range []string{"fresh-key", "same-key"} {
		l := report.Lane{Name: name, Intents: 100, Attempts: 132, Orders: 100, Settings: lane.Defaults()}
		l.Arrivals = report.ByService{Gateway: 132, Orders: 132}
		l.Settings.Faults = []lane.Fault{lane.NewFault(shop.Orders, fault.DropResponse)}
		r.Lanes = append(r.Lanes, l)
	}
	r.Lanes[0].Settings.Client.Key, r.Lanes[0].Duplicates = lane.KeyPerAttempt, 32
	return r
}

func TestScoreboardShowsOnlyWhatTellsTheLanesApart(t *testing.T) {
	expect(t, printed(false, twoLanes()),
		"The reply never came", "Fault: drop-response at orders", "fresh-key same-key",
		"client.key per-attempt per-intent", "duplicates ✗ 32 0", "PASSED",
		"!client.attempts", "!orphans", "!arrivals", "!Timeouts", "!Traces", "!Second by second", "!Warnings", "!Expected")
}

func TestALanesOwnFaultsAndOptionalSettingsAreDifferences(t *testing.T) {
	r := twoLanes()
	own, payment := &r.Lanes[1].Settings, lane.DefaultPayment()
	own.Faults = append(own.Faults, lane.NewFault(shop.Gateway, fault.Reset))
	own.Client.Budget, own.Orders.Workers, own.Orders.Payment = &lane.Budget{Tokens: 10, Refill: 0.1}, 4, &payment
	expect(t, printed(false, r),
		"faults none reset at gateway", "client.budget none 10 tokens, refill 0.1", "orders.workers unlimited 4",
		"orders.payment none set", "!orders.payment.attempts")
}

func TestAFaultsProbabilitySaysWhatItIsAShareOf(t *testing.T) {
	for kind, want := range map[fault.Kind]string{
		fault.RefuseConnect: "50% of new connections", fault.DropPackets: "50% of packets", fault.Reset: "50% of the time",
	} {
		r, half := twoLanes(), lane.NewFault(shop.Gateway, kind)
		half.Probability = 0.5
		for i := range r.Lanes {
			r.Lanes[i].Settings.Faults = []lane.Fault{half}
		}
		expect(t, printed(false, r), want)
	}
}

func TestOnlyAGuestsWaterfallIsThatOfAReference(t *testing.T) {
	r, shown := twoLanes(), traces.Shown{Lane: lane.GuestLane, Intent: 17}
	r.Lanes[0].Name = lane.GuestLane
	expect(t, printed(false, r, shown), "guest, purchase 17", "!reference")
	var out strings.Builder
	_ = Terminal{Out: &out}.Guest(r, []traces.Shown{shown}) // a Builder never fails
	expect(t, out.String(), "reference 17", "!purchase 17")
}

func TestAFailedRuleSaysWhatItSaw(t *testing.T) {
	r := twoLanes()
	r.Passed, r.Warnings = false, []string{"the generator fell behind"}
	r.Lanes[0].Expect = []report.Expectation{{Rule: "duplicates == 0", Saw: "duplicates = 32"}, {Rule: "lost == 0", Passed: true}}
	r.Expect = []report.Expectation{{Rule: "round == 1", Passed: true}}
	expect(t, printed(false, r),
		"fresh-key ✗ duplicates == 0 saw duplicates = 32 ✓ lost == 0", "all lanes ✓ round == 1",
		"Warnings ! the generator fell behind", "FAILED 1 of 3 rules did not hold.", "!PASSED")
	r.Interrupted = true
	expect(t, printed(false, r), "INTERRUPTED", "!FAILED")
}

func TestASpoiledRoundSaysSoFirstAndBlamesNoLane(t *testing.T) {
	r := twoLanes()
	r.Passed, r.Spoiled = false, []string{"the disk is full"}
	r.Lanes[0].Expect = []report.Expectation{{Rule: "duplicates == 0", Saw: "duplicates = 32"}}
	output := printed(false, r)
	top, _, _ := strings.Cut(output, r.Title)
	expect(t, top, "SPOILED", "the disk is full")
	expect(t, output, "duplicates 32 0", "!"+crossMark, "!FAILED", "!are duplicates")
}

func TestALongRoundGetsATimelineOnOneScale(t *testing.T) {
	r := twoLanes()
	for second := range 12 {
		stormy := report.Second{Second: second, Intents: 40, Attempts: 40, Confirmed: 40}
		r.Lanes[1].Timeline = append(r.Lanes[1].Timeline, stormy)
		if second >= 11 {
			stormy.Attempts, stormy.Confirmed = 160, 0
		}
		r.Lanes[0].Timeline = append(r.Lanes[0].Timeline, stormy)
	}
	for i := range r.Lanes {
		outage := &r.Lanes[i].Settings.Faults[0]
		outage.From, outage.Until = lane.Duration(2*time.Second), lane.Limit(3*time.Second)
	}
	expect(t, printed(false, r), "fault ✗✗✗ fresh-key", "a full block is 160 a second", "▂███ ends at 160", "▂··· ends at 0", "▂▂▂ ends at 40")
}

func drawLane(t *rapid.T, name string, most int) report.Lane {
	l := report.Lane{Name: name, Intents: rapid.IntRange(1, most).Draw(t, "intents"), Settings: lane.Defaults()}
	m := &l.Matrix
	for _, n := range []*int{
		&l.Attempts, &l.Replayed, &l.Duplicates, &l.Orphans, &l.Lost, &l.Pending, &l.DoubleCharges, &l.Arrivals.Payments,
		&m.Confirmed.One, &m.Failed.None, &m.Failed.One, &m.Unknown.None, &m.Unknown.Several, &l.WastedMs.Orders,
		&l.Timeouts.Client.Server, &l.Timeouts.Gateway.PoolWait, &l.TimeoutsByClock.Client.Deadline, &l.Stops.RetryAfter,
	} {
		*n = rapid.IntRange(0, most).Draw(t, "figure")
	}
	for second := range rapid.SampledFrom([]int{0, 7, 100}).Draw(t, "seconds") {
		l.Timeline = append(l.Timeline, report.Second{Second: second, Intents: 1, Attempts: l.Attempts})
	}
	payment := lane.DefaultPayment()
	payment.Timeouts.BodyIdle = lane.Limit(rapid.Int64Range(0, int64(time.Hour)).Draw(t, "limit"))
	l.Settings.Orders.Payment = &payment
	return l
}

func TestAnyReportFitsTheWidthAndStaysText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"订单已经提交，但是回复丢失了", "\x1b[2J", "\x1b]0;title\a", "\u009b1m", "\r\n", "\t", "\u202e", "\xff", "❤️", "e\u0301", " ", "-",
		"word", strings.Repeat("x", 70),
	})
	anyText := rapid.Map(rapid.SliceOfN(pieces, 0, 12), func(s []string) string { return strings.Join(s, "") })
	colours := regexp.MustCompile("\x1b\\[[0-9;]+m")
	rapid.Check(t, func(t *rapid.T) {
		some := func() string { return anyText.Draw(t, "text") }
		rules := func() []report.Expectation {
			return []report.Expectation{{Rule: some(), Passed: true}, {Rule: some(), Passed: true}, {Rule: some(), Saw: some()}}
		}
		r := &report.Report{Scenario: some(), Title: some(), Warnings: []string{some()}, Expect: rules()}
		for i := range rapid.IntRange(1, 12).Draw(t, "lanes") {
			name := rapid.StringMatching(`[a-z0-9-]{1,30}|[a-z]{30}`).Draw(t, "name")
			l := drawLane(t, fmt.Sprintf("%s%d", name, i), 200_000_000)
			l.Settings.Client.Via, l.Expect = some(), rules()
			r.Lanes = append(r.Lanes, l)
		}
		w := traces.Waterfall{Duration: time.Duration(rapid.Int64Min(0).Draw(t, "axis"))}
		for depth := range rapid.IntRange(0, 20).Draw(t, "rows") {
			w.Rows = append(w.Rows, traces.Row{
				Depth: depth, Name: some(), Fault: fault.Kind(some()), Status: 500, Problem: shop.Code(some()),
				Offset: w.Duration / 2, Duration: w.Duration / 2,
			})
		}
		shown := traces.Shown{Lane: r.Lanes[0].Name, Intent: 2_000_000, Waterfall: w}

		output := printed(false, r, shown)
		for line := range strings.SplitSeq(output, "\n") {
			if text.StringWidth(line) > Width || strings.ContainsFunc(line, unicode.IsControl) || strings.Contains(line, "\u202e") {
				t.Fatalf("%d columns: %q", text.StringWidth(line), line)
			}
		}
		if coloured := printed(true, r, shown); coloured == output || colours.ReplaceAllString(coloured, "") != output {
			t.Fatalf("colour changes more than colour:\n%s\n%s", output, coloured)
		}
	})
}
