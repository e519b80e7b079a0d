package lab

import (
	"cmp"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strconv"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/internal/view/web"
	"github.com/retrylab/retrylab/lab/player"
	"github.com/retrylab/retrylab/loadgen"
)

// listedIntents is how many of a figure's intents a page links to, around the one that it shows.
const listedIntents = 40

// tracesPage shows one intent of those behind a figure.
type tracesPage struct {
	Report       *report.Report
	Lane, Figure string
	// Kept is how much of Count is in traces that are still held.
	Count, Kept int
	Intents     []int
	Intent      int
	EverySpan   bool
	// Path is this figure's, and Newer that of the same figure in the latest round.
	Path, Newer string
	Waterfalls  template.HTML
}

// showTraces shows those behind a figure, or the search if the query names no figure.
func (l *Lab) showTraces(w http.ResponseWriter, r *http.Request) {
	query, state := r.URL.Query(), l.player.State()
	if l.hiddenFrom(r) {
		l.showNotice(w, r, http.StatusForbidden, notice{Title: "Predict first", Text: "The traces are hidden until the presenter reveals the results."})
		return
	}
	if !query.Has("round") && !query.Has("show") {
		l.searchTraces(w, r)
		return
	}
	figure, _ := report.Named(report.Name(query.Get("show")))
	shareOf, known := shares()[figure.Name]
	p := tracesPage{Lane: query.Get("lane"), EverySpan: query.Has("all")}
	number, _ := strconv.Atoi(query.Get("round")) // no round has the number 0
	if known && laneIn(state.Latest, p.Lane) >= 0 && state.Latest.Report.Round != number {
		p.Newer = tracesPath(state.Latest.Report.Round, p.Lane, figure.Name)
	}
	round := l.openRound(r, number)
	lane := laneIn(round, p.Lane)
	if !known || lane < 0 {
		l.showNotice(w, r, http.StatusNotFound, notice{
			Title: "These traces are not here", Text: "The lab keeps only its latest rounds.", Link: p.Newer, LinkText: "The same figure in the latest round",
		})
		return
	}
	p.Report, p.Path, p.Figure, p.Count = round.Report, tracesPath(number, p.Lane, figure.Name), figure.Label, int(figure.Of(&round.Report.Lanes[lane]))
	p.Intents, p.Kept = l.keptOf(shareOf, round.Traced[lane])
	if len(p.Intents) > 0 {
		asked, _ := strconv.Atoi(query.Get("intent"))
		at := max(slices.Index(p.Intents, asked), 0)
		p.Intent = p.Intents[at]
		from := max(min(at-listedIntents/2, len(p.Intents)-listedIntents), 0)
		p.Intents = p.Intents[from:min(from+listedIntents, len(p.Intents))]
		p.Waterfalls = l.renderTraces(r, l.acrossLanes(round, p.Intent, lane), p.EverySpan)
	}
	l.show(w, r, page{Title: p.Lane + ": " + p.Figure, Body: l.render("traces", p)})
}

func laneIn(round *player.Audited, name string) int {
	if round == nil {
		return -1
	}
	return slices.IndexFunc(round.Report.Lanes, func(l report.Lane) bool { return l.Name == name })
}

// keptOf finds the intents behind a figure whose traces are still held, and their share of it.
func (l *Lab) keptOf(shareOf share, intents []loadgen.Intent) (numbers []int, kept int) {
	for i := range intents {
		id := intents[i].TraceID()
		n := shareOf(&intents[i], func() traces.Waterfall {
			waterfall, _ := l.System.Traces.Waterfall(id) // one that is gone has no rows
			return waterfall
		})
		if n > 0 && l.System.Traces.Has(id) {
			numbers, kept = append(numbers, intents[i].Number), kept+n
		}
	}
	return numbers, kept
}

// acrossLanes returns one intent's trace in the lane first, and then in each other.
func (l *Lab) acrossLanes(round *player.Audited, number, first int) (shown []web.Trace) {
	for i, intents := range round.Traced {
		t := web.Trace{Title: round.Report.Lanes[i].Name}
		if at, found := slices.BinarySearchFunc(intents, number, func(i loadgen.Intent, n int) int { return cmp.Compare(i.Number, n) }); found {
			intent := &intents[at]
			t.Aside = fmt.Sprintf("purchase %d: %s, and the ledger holds %s", number, intent.Belief, view.Count(intent.Orders, "order", "orders"))
			t.Waterfall, _ = l.System.Traces.Waterfall(intent.TraceID())
		}
		if i == first {
			shown = slices.Insert(shown, 0, t)
		} else {
			shown = append(shown, t)
		}
	}
	return shown
}

// renderTraces renders waterfalls on one axis, with links to Jaeger that work for this viewer.
// It keeps their traces.
func (l *Lab) renderTraces(r *http.Request, shown []web.Trace, everySpan bool) template.HTML {
	for i, t := range shown {
		l.keepOpen(r, t.Waterfall.TraceID)
		if l.Jaeger != "" && t.Waterfall.TraceID.IsValid() {
			shown[i].Jaeger = l.jaegerLink(r, t.Waterfall.TraceID)
		}
	}
	return l.render("waterfalls", web.NewWaterfalls(shown, everySpan))
}

func (l *Lab) jaegerLink(r *http.Request, id trace.TraceID) string {
	return reachable(l.Jaeger, r) + "/trace/" + id.String()
}

// spotlight returns the waterfalls that `retrylab run` would choose.
func (l *Lab) spotlight(round *player.Audited) []traces.Shown {
	return l.System.Spotlight(round.Scenario, &loadgen.Result{Report: round.Report, Intents: round.Traced})
}
