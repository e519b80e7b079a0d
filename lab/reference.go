package lab

import (
	"html/template"
	"net/http"
	"slices"
	"strconv"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/internal/view/web"
	"github.com/retrylab/retrylab/lab/room"
)

// referencePage shows the attempts and traces of one reference, to its guest or on the presenter's screen.
type referencePage struct {
	report.Reference
	Links referenceLinks
	// Guest is nil on the guest's own page.
	Guest      *room.Seat
	Ledger     string
	Diagnoses  []view.Diagnosis
	Waterfalls template.HTML
}

// referenceLinks lead to each reference's page, whose path is Path and its number.
type referenceLinks struct {
	Path       string
	References []report.Reference
	Current    int
}

func (referencePage) Answer(a report.GuestAttempt) string { return view.DescribeAnswer(a) }

const ownReferences = "/join/references/"

func (l *Lab) showOwnReference(w http.ResponseWriter, r *http.Request, seat *room.Seat) {
	l.showReference(w, r, seat.Progress(), referencePage{Links: referenceLinks{Path: ownReferences}})
}

// showGuest opens the reference that the path names, or else the one that most needs explaining.
func (l *Lab) showGuest(w http.ResponseWriter, r *http.Request) {
	seats := l.room.Seats()
	at := slices.IndexFunc(seats, func(s *room.Seat) bool { return s.ID == r.PathValue("guest") })
	if at < 0 {
		l.showNotice(w, r, http.StatusNotFound, notice{Title: "That guest has left", Link: "/room", LinkText: "The room"})
		return
	}
	progress := seats[at].Progress()
	if r.PathValue("reference") == "" {
		r.SetPathValue("reference", strconv.Itoa(mostTelling(progress.References).Reference))
	}
	l.showReference(w, r, progress, referencePage{Guest: seats[at], Links: referenceLinks{Path: "/room/guests/" + seats[at].ID + "/"}})
}

// mostTelling prefers a duplicate, then an order that the guest failed to place, then one that took a retry.
func mostTelling(references []report.Reference) report.Reference {
	for _, tells := range []func(report.Reference) bool{
		func(r report.Reference) bool { return len(r.Orders) > 1 },
		func(r report.Reference) bool { return len(r.Orders) == 0 && r.Attempts > 0 && !r.Excused },
		func(r report.Reference) bool { return r.Attempts > 1 },
		func(r report.Reference) bool { return r.Attempts > 0 },
	} {
		if at := slices.IndexFunc(references, tells); at >= 0 {
			return references[at]
		}
	}
	return references[0]
}

func (l *Lab) showReference(w http.ResponseWriter, r *http.Request, progress *room.Progress, p referencePage) {
	all := progress.References
	number, err := strconv.Atoi(r.PathValue("reference"))
	if err != nil || number < 1 || number > len(all) {
		l.showNotice(w, r, http.StatusNotFound, notice{Title: "No such reference", Text: "They are 1 to " + strconv.Itoa(len(all)) + ".", Link: p.Links.Path + "1", LinkText: "Open the first"})
		return
	}
	p.Reference, p.Ledger, p.Links.References, p.Links.Current = all[number-1], view.DescribeOrders(all[number-1]), all, number
	p.Diagnoses = slices.DeleteFunc(view.Diagnose(progress.Lane), func(d view.Diagnosis) bool { return !slices.Contains(d.References, number) })
	for _, attempt := range p.FirstAttempts {
		id, _ := trace.TraceIDFromHex(attempt.TraceID) // no trace has the zero id
		l.keepOpen(r, id)
	}
	title := "Reference " + strconv.Itoa(number)
	if p.Attempts > 0 {
		waterfall, _ := l.System.Traces.Reference(p.Reference) // one that is gone is drawn as such
		p.Waterfalls = l.renderTraces(r, []web.Trace{{Title: title, Aside: "from the gateway on", Waterfall: waterfall}}, false)
	}
	l.show(w, r, page{Title: title, Body: l.render("reference", p)})
}
