package lab

import (
	"context"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"go.opentelemetry.io/otel/attribute"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/internal/view/web"
	"github.com/retrylab/retrylab/lab/mystery"
)

// mysteryPage is all in its address, so that each learner has their own, and a guess changes nothing.
type mysteryPage struct {
	// Number is 0 before the first mystery.
	Number    int
	Suspects  []suspectChoice
	Purchases []mysteryPurchase
	Purchase  int
	EverySpan bool
	// Guess is nil until the learner has made one.
	Guess  *suspectChoice
	Solved bool
	// Hits and each purchase's Hit are set only once it is solved.
	Hits       int
	Waterfalls template.HTML
	Jaeger     string
	Refusal    string
}

type suspectChoice struct {
	mystery.Suspect
	// Number counts from 1.
	Number int
}

type mysteryPurchase struct {
	listedTrace
	Hit bool
}

// Link leads to a purchase's trace. It keeps a right answer, and drops a wrong one.
func (p mysteryPage) Link(purchase int, everySpan bool) string {
	query := url.Values{"number": {strconv.Itoa(p.Number)}, "purchase": {strconv.Itoa(purchase)}}
	if p.Solved {
		query.Set("answer", strconv.Itoa(p.Guess.Number))
	}
	if everySpan {
		query.Set("all", "")
	}
	return "/mystery?" + query.Encode()
}

func (l *Lab) showMystery(w http.ResponseWriter, r *http.Request) {
	var p mysteryPage
	if m, number := l.mysteries.Current(), r.URL.Query().Get("number"); number != "" && (m == nil || number != strconv.Itoa(m.Number)) {
		l.showNotice(w, r, http.StatusNotFound, notice{Title: "That mystery is over", Text: "The lab keeps only the latest one.", Link: "/mystery", LinkText: "Open the latest"})
		return
	} else if m != nil {
		p = l.mysteryPageOf(r, m)
	}
	l.show(w, r, page{Title: "Mystery", Body: l.render("mystery", p)})
}

func (l *Lab) mysteryPageOf(r *http.Request, m *mystery.Mystery) mysteryPage {
	query := r.URL.Query()
	p := mysteryPage{Number: m.Number, EverySpan: query.Has("all")}
	for i, suspect := range mystery.Suspects() {
		choice := suspectChoice{suspect, i + 1}
		if p.Suspects = append(p.Suspects, choice); query.Get("answer") == strconv.Itoa(choice.Number) {
			p.Guess, p.Solved = &choice, i == m.Answer
		}
	}
	var summaries []traces.Summary
	for _, purchase := range m.Purchases {
		summaries = append(summaries, purchase.Summary)
	}
	for i, listed := range listTraces(summaries) {
		hit := p.Solved && m.Purchases[i].Hit
		if p.Purchases = append(p.Purchases, mysteryPurchase{listed, hit}); hit {
			p.Hits++
		}
	}
	at := slices.IndexFunc(p.Purchases, func(one mysteryPurchase) bool { return strconv.Itoa(one.Intent) == query.Get("purchase") })
	if p.Solved && (at < 0 || (query.Has("guess") && !p.Purchases[at].Hit)) { // a right guess shows the clue
		at = slices.IndexFunc(p.Purchases, func(one mysteryPurchase) bool { return one.Hit })
	}
	shown := p.Purchases[max(at, 0)]
	waterfall, _ := l.System.Traces.Waterfall(shown.TraceID) // the game has pinned it
	p.Purchase = shown.Intent
	p.Waterfalls = l.renderTraces(r, []web.Trace{{
		Title: "Purchase " + strconv.Itoa(shown.Intent), Aside: shown.TraceID.String(), Waterfall: waterfall, NoSequence: !p.Solved,
	}}, p.EverySpan)
	if l.Jaeger != "" {
		tags := map[attribute.Key]string{tracing.Scenario: mystery.Scenario, tracing.Round: strconv.Itoa(m.Number)}
		p.Jaeger = reachable(l.Jaeger, r) + jaegerSearch(shop.Loadgen, tags)
	}
	return p
}

func (l *Lab) playMystery(w http.ResponseWriter, r *http.Request) {
	// Others are waiting for it, so the round goes on if the presenter's browser leaves.
	err := l.mysteries.Play(context.WithoutCancel(r.Context()))
	if err == nil {
		http.Redirect(w, r, "/mystery", http.StatusSeeOther)
		return
	}
	p := mysteryPage{Refusal: "a service did not answer"}
	if errors.Is(err, mystery.ErrDisturbed) {
		p.Refusal = err.Error()
	} else {
		l.Log.Warn("a mystery could not be played", "err", err)
	}
	l.show(w, r, page{Title: "Mystery", Status: http.StatusServiceUnavailable, Body: l.render("mystery", p)})
}
