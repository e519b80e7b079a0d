package lab

import (
	"context"
	"html/template"
	"net/http"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/internal/view/picture"
	"github.com/retrylab/retrylab/internal/view/web"
	"github.com/retrylab/retrylab/lab/byhand"
	"github.com/retrylab/retrylab/lab/course"
)

// handPage shows the traces and the ledger only after the learner has chosen.
type handPage struct {
	byhand.State
	Back, Next course.Screen
	System     systemDrawing
	// Second is the attempt that the learner chose, or nil.
	Second     *byhand.Attempt
	Sequence   template.HTML
	Waterfalls web.Waterfalls
}

func (l *Lab) publishHand(state byhand.State) {
	p := handPage{State: state, System: newSystem(report.Labels{Client: "you"}, false)}
	p.Back, p.Next = l.course.Around(course.Screen{Lesson: course.ByHand})
	toOrders := &p.System.Hops[1]
	switch {
	case len(state.Attempts) == 2:
		p.Second = &state.Attempts[1]
		p.Sequence, p.Waterfalls = l.drawHand(state.Attempts[0], *p.Second)
	case state.ByChance:
		toOrders.OnRequest, toOrders.OnReply = []faultMark{{What: "lost here?"}}, []faultMark{{What: "or lost here?"}}
	default:
		toOrders.OnReply = []faultMark{{What: "the reply is lost"}}
	}
	l.handStream.Publish(l.render("hand", p))
}

func (l *Lab) drawHand(first, second byhand.Attempt) (template.HTML, web.Waterfalls) {
	title, lanes := "Your retry", []picture.Lane{{Traces: []traces.Waterfall{first.Waterfall, second.Waterfall}}}
	if second.Choice == byhand.OtherUser {
		title = "Another user"
		lanes = []picture.Lane{{Title: "You", Traces: lanes[0].Traces[:1]}, {Title: title, Traces: lanes[0].Traces[1:]}}
	}
	var shown []web.Trace
	for i, attempt := range []byhand.Attempt{first, second} {
		l.pins.held.Pin(attempt.TraceID)
		t := web.Trace{Title: [...]string{"The first attempt", title}[i], Aside: "key " + attempt.Key, Waterfall: attempt.Waterfall, NoSequence: true}
		if l.Jaeger != "" {
			t.Jaeger = "/jaeger/" + attempt.TraceID.String()
		}
		shown = append(shown, t)
	}
	return picture.Sequence(lanes, picture.Options{Link: l.traceLink}), web.NewWaterfalls(shown, false)
}

func (l *Lab) showHand(w http.ResponseWriter, r *http.Request) {
	l.show(w, r, page{Title: "One order by hand", Body: l.handStream.Latest(), Stream: "/hand/live", Screen: &course.Screen{Lesson: course.ByHand}})
}

func (l *Lab) stepHand(w http.ResponseWriter, r *http.Request) {
	// Others are watching, so a step goes on if the presenter's browser leaves.
	ctx := context.WithoutCancel(r.Context())
	switch step := r.PathValue("step"); step {
	case "place", "chance":
		answerChange(w, l.hand.Place(ctx, step == "chance"))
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
