package lab

import (
	"context"
	"net/http"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/view/web"
	"github.com/retrylab/retrylab/lab/byhand"
)

func (l *Lab) publishHand(state byhand.State) {
	var shown []web.Trace
	for i, attempt := range state.Attempts {
		t := web.Trace{Title: [...]string{"The first attempt", "Your retry"}[i], Aside: "key " + attempt.Key, Waterfall: attempt.Waterfall}
		if l.Jaeger != "" {
			t.Jaeger = "/jaeger/" + attempt.TraceID.String()
		}
		shown = append(shown, t)
	}
	l.handStream.Publish(l.render("hand", struct {
		byhand.State
		Waterfalls web.Waterfalls
	}{state, web.NewWaterfalls(shown, false)}))
}

func (l *Lab) showHand(w http.ResponseWriter, r *http.Request) {
	l.show(w, r, page{Title: "One order by hand", Body: l.handStream.Latest(), Stream: "/hand/live"})
}

func (l *Lab) stepHand(w http.ResponseWriter, r *http.Request) {
	// Others are watching, so a step goes on if the presenter's browser leaves.
	ctx := context.WithoutCancel(r.Context())
	switch step := r.PathValue("step"); step {
	case "place":
		answerChange(w, l.hand.Place(ctx))
	case "clear":
		answerChange(w, l.hand.Clear())
	default:
		answerChange(w, l.hand.Retry(ctx, byhand.Choice(step)))
	}
}

// openInJaeger serves links in a live frame, which is the same for viewers who reach Jaeger by different hosts.
func (l *Lab) openInJaeger(w http.ResponseWriter, r *http.Request) {
	id, err := trace.TraceIDFromHex(r.PathValue("trace"))
	if err != nil || l.Jaeger == "" {
		http.NotFound(w, r)
		return
	}
	http.Redirect(w, r, l.jaegerLink(r, id), http.StatusSeeOther)
}
