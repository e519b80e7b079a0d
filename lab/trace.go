package lab

import (
	"html/template"
	"net/http"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/internal/view/web"
	"github.com/retrylab/retrylab/lab/mystery"
)

// traceLink is where a picture's mark leads. It is empty if the trace is not kept.
func (l *Lab) traceLink(id trace.TraceID) string {
	if !l.System.Traces.Has(id) {
		return ""
	}
	return "/traces/" + id.String()
}

// showTrace shows one trace by its id.
func (l *Lab) showTrace(w http.ResponseWriter, r *http.Request) {
	id, _ := trace.TraceIDFromHex(r.PathValue("trace")) // no trace has the zero id
	waterfall, found := l.System.Traces.Waterfall(id)
	if !found {
		l.showNotice(w, r, http.StatusNotFound, notice{Title: "This trace is not here", Text: "The lab keeps only its latest traces.", Link: "/traces", LinkText: "Search the traces"})
		return
	}
	everySpan := r.URL.Query().Has("all")
	shown := web.Trace{Title: waterfall.Rows[0].Attributes[tracing.Lane], Aside: id.String(), Waterfall: waterfall}
	summary, _ := l.System.Traces.Summary(id) // a guest's trace has none
	shown.NoSequence = summary.Scenario == mystery.Scenario
	l.show(w, r, page{Title: "One trace", Body: l.render("trace", struct {
		ID         trace.TraceID
		EverySpan  bool
		Waterfalls template.HTML
	}{id, everySpan, l.renderTraces(r, []web.Trace{shown}, everySpan)})})
}
