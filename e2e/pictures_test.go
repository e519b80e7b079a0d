package e2e

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/internal/report"
)

// drawnLane is a lane's figures, with its panel of the round's picture and the sequence beside its waterfall.
type drawnLane struct {
	report.Lane
	t               *testing.T
	panel, sequence string
}

// drawLanes plays a scenario with --html, which is to choose that kind of picture for it.
func drawLanes(t *testing.T, kind report.Picture, yaml string) (lanes []drawnLane) {
	path := filepath.Join(t.TempDir(), "report.html")
	r := playText(t, yaml, "--html", path)
	figures := regexp.MustCompile(`(?s)<figure class="picture .*?</figure>`).FindAllString(string(must(os.ReadFile(path))(t)), -1)
	if len(figures) != 1+len(r.Lanes) || !strings.HasPrefix(figures[0], `<figure class="picture of-`+string(kind)) {
		t.Fatalf("want a picture of %s and a sequence for each lane, got %.50q", kind, figures)
	}
	for i, panel := range strings.Split(figures[0], `<div class="panel"`)[1:] {
		lanes = append(lanes, drawnLane{r.Lanes[i], t, panel, figures[1+i]})
	}
	return lanes
}

// wantMarks counts the elements whose classes begin so.
func (l drawnLane) wantMarks(in, class string, want int) {
	l.t.Helper()
	if got := strings.Count(in, ` class="`+class); got != want {
		l.t.Errorf("%s has %d marks of %q, and the report says %d", l.Name, got, class, want)
	}
}

func TestTheSquaresAreTheReportsCustomers(t *testing.T) {
	t.Parallel()
	for _, l := range drawLanes(t, report.CustomersPicture, `
load: {rate: 60, duration: 1s, repeat: 0.3}
faults: [{at: orders, kind: reset, probability: 0.3}, {at: gateway, kind: status, status: 503, probability: 0.2}]
lanes:
  - {name: once}
  - {name: fresh-key, client: {attempts: 3, key: per-attempt}}
  - {name: content-hash, client: {attempts: 10, key: content-hash, backoff: {kind: constant, base: 5ms}}}
`) {
		m := l.Matrix
		l.wantMarks(l.panel, "square", l.Intents)
		l.wantMarks(l.panel, "square harm duplicate", m.Confirmed.Several+m.Unknown.Several+m.Failed.Several)
		l.wantMarks(l.panel, "square harm hollow lost", m.Confirmed.None)
		l.wantMarks(l.panel, "square harm lost", l.Lost-m.Confirmed.None)
		l.wantMarks(l.panel, "square doubt orphan", m.Unknown.One+m.Failed.One)
		l.wantMarks(l.panel, "square idle", m.Unknown.None+m.Failed.None)
	}
}

func TestTheBarsAreTheReportsAttempts(t *testing.T) {
	t.Parallel()
	for _, l := range drawLanes(t, report.AttemptsPicture, `
load: {rate: 20, duration: 1s}
defaults: {client: {attempts: 3, timeouts: {connect: 200ms}}}
lanes:
  - {name: busy, faults: [{at: orders, kind: status, status: 503, probability: 0.6}]}
  - {name: stalled, faults: [{at: gateway, kind: stall-connect}]}
`) {
		l.wantMarks(l.panel, "customer", l.Intents)
		l.wantMarks(l.panel, "attempt ", l.Attempts)
		l.wantMarks(l.panel, "shape ending confirmed", l.Belief.Confirmed)
		l.wantMarks(l.panel, "shape ending harm", l.Belief.Failed)
		if l.Name == "stalled" {
			l.wantMarks(l.panel, "attempt phase-connect", l.Timeouts.Client.Connect)
		}
	}
}

func TestTheTreeHasTheReportsArrivals(t *testing.T) {
	t.Parallel()
	for _, l := range drawLanes(t, report.CallsPicture, `
load: {rate: 2, duration: 1s}
faults: [{at: payments, kind: status, status: 503}]
x-retry: &retry {attempts: 3, deadline: 14s, backoff: {kind: constant, base: 1ms}}
defaults: {orders: {deadline: none, payment: *retry}}
lanes: [{name: every-layer, client: *retry, gateway: *retry}, {name: one-layer}]
`) {
		l.wantMarks(l.panel, "call at-gateway", l.Arrivals.Gateway/l.Intents)
		l.wantMarks(l.panel, "call at-orders", l.Arrivals.Orders/l.Intents)
		l.wantMarks(l.panel, "call at-payments", l.Arrivals.Payments/l.Intents)
	}
}

func TestTheSequenceHasTheReportsRequestsAndCommits(t *testing.T) {
	t.Parallel()
	for _, l := range drawLanes(t, report.CustomersPicture, `
load: {rate: 1, duration: 1s}
faults: [{at: gateway, kind: reset, first: 1}]
defaults: {client: {attempts: 2}}
lanes: [{name: fresh-key, client: {key: per-attempt}}, {name: same-key}]
`) {
		l.wantMarks(l.sequence, "step request", l.Attempts)
		l.wantMarks(l.sequence, "step commit", l.Orders)
		l.wantMarks(l.sequence, "step lookup strong", l.Replayed)
		l.wantMarks(l.sequence, "shape head cross", l.Faults[0].Fired)
		l.wantMarks(l.sequence, "label later-key", l.Duplicates)
	}
}

func TestTheQueuesAreasAreTheReportsWork(t *testing.T) {
	t.Parallel()
	l := drawLanes(t, report.QueuePicture, `
load: {rate: 20, duration: 1s, arrivals: burst}
defaults:
  client: {deadline: 700ms, propagate: false}
  orders: {workers: 2, work: 200ms, on-cancel: finish, deadline: none}
lanes: [{name: overloaded}]
`)[0]
	// An area is a run of steps, each down to a height and across to a time. Two workers fill the band.
	seconds := func(class string) (sum float64) {
		path := regexp.MustCompile(`class="stretched area ` + class + `" d="M([\d.]+) 93(V[^"]+)"`).FindStringSubmatch(l.panel)
		for _, step := range regexp.MustCompile(`V([\d.]+)H`).FindAllStringSubmatch(path[2], -1) {
			sum += 2 * (93 - must(strconv.ParseFloat(step[1], 64))(t)) / 19 * 0.1
		}
		return sum
	}
	busy, wasted := seconds("harm hatched"), seconds("harm hatched")-seconds("abandoned")
	if want := float64(l.WastedMs.Orders) / 1000; want < 1 || math.Abs(wasted-want) > 0.1*want {
		t.Errorf("the picture has %.2f s of wasted work, and the report %.2f s", wasted, want)
	}
	// Two workers can be of use only until the deadline.
	if useful, confirmed := seconds("confirmed"), float64(l.Belief.Confirmed); useful < 0.19*confirmed || useful > 0.7*2+0.5 {
		t.Errorf("the picture has %.2f s of useful work for %v confirmations", useful, confirmed)
	}
	if least := 0.2 * float64(l.Orders); busy < 0.98*least {
		t.Errorf("the picture has %.2f s of work for %d orders of 200 ms", busy, l.Orders)
	}
}

func TestEveryAttemptsSpanHasItsKey(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "report.html")
	playText(t, "{load: {rate: 1, duration: 1s}, lanes: [{name: paid, orders: {payment: {attempts: 1}}}]}", "--html", path)
	attempts := regexp.MustCompile(`(?s)<summary class="span [^"]* attempt">.*?</details>`).FindAllString(string(must(os.ReadFile(path))(t)), -1)
	if len(attempts) != 3 {
		t.Fatalf("the trace has %d attempts, want one for each hop", len(attempts))
	}
	for _, attempt := range attempts {
		if !strings.Contains(attempt, "<dt>idempotency.key</dt>") {
			t.Errorf("no key in %s", attempt)
		}
	}
}
