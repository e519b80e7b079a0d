package lab

import (
	"cmp"
	"context"
	"errors"
	"html/template"
	"net/http"
	"slices"
	"strconv"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/internal/view/web"
	"github.com/retrylab/retrylab/lab/room"
)

// maxJoinForm is enough for the longest name with every byte escaped.
const maxJoinForm = 1024

// task is what every guest is asked to do.
type task struct {
	Count  int
	Faults []string
	lane.Allowance
}

func (l *Lab) task() task {
	t := task{Count: l.room.Task.Load.Intents(), Allowance: l.room.Allowance()}
	for _, f := range l.room.Task.Lanes[0].Settings.Faults {
		if f.Enabled && !f.InDialer() {
			t.Faults = append(t.Faults, view.DescribeFault(f))
		}
	}
	return t
}

// roomPage is the board, the form with which to join, or a guest's own page.
type roomPage struct {
	task
	Live template.HTML
	// Address is the lab's on the board, and the gateway's on a guest's page.
	Address string

	Name, Refusal string
	Seat          *room.Seat
	Starters      []room.Starter
}

func (roomPage) MaxName() int { return room.MaxName }
func (roomPage) Hours() int   { return int(room.Stay.Hours()) }

// seatOf returns nil for someone who has not joined, or has gone.
func (l *Lab) seatOf(r *http.Request) *room.Seat {
	cookie, err := r.Cookie(cookieName(r, "seat"))
	if err != nil {
		return nil
	}
	return l.room.Find(cookie.Value)
}

// seated serves a guest what is its own. No path or query names a seat, so none reaches another's.
func (l *Lab) seated(next func(http.ResponseWriter, *http.Request, *room.Seat)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if seat := l.seatOf(r); seat != nil {
			next(w, r, seat)
		} else if r.Method == http.MethodGet {
			l.showNotice(w, r, http.StatusForbidden, notice{Title: "You are not in the room", Text: "You have not joined, or your seat has ended.", Link: "/join", LinkText: "Join"})
		} else {
			refuse(w, http.StatusForbidden, "you are not in the room", "Join at /join.")
		}
	}
}

func (l *Lab) showJoin(w http.ResponseWriter, r *http.Request) {
	p := roomPage{task: l.task(), Seat: l.seatOf(r)}
	if p.Seat == nil {
		l.show(w, r, page{Title: "Join", Body: l.render("join", p)})
		return
	}
	var err error
	p.Address, p.Live = reachable(cmp.Or(l.PublicGateway, l.System.URLs.Gateway), r), p.Seat.Stream.Latest()
	if p.Starters, err = p.Seat.Starters(p.Address); err != nil {
		l.showNotice(w, r, http.StatusBadRequest, notice{Title: "No starter for this address", Text: err.Error()})
		return
	}
	l.show(w, r, page{Title: "Your client", Body: l.render("seat", p), Stream: "/join/live"})
}

func (l *Lab) join(w http.ResponseWriter, r *http.Request) {
	if l.seatOf(r) == nil {
		r.Body = http.MaxBytesReader(w, r.Body, maxJoinForm)
		name := r.PostFormValue("name") // empty, and so refused, if the form is too large
		seat, err := l.room.Join(context.WithoutCancel(r.Context()), name)
		if err != nil {
			l.show(w, r, page{Title: "Join", Status: joinStatus(err), Body: l.render("join", roomPage{task: l.task(), Name: name, Refusal: err.Error()})})
			return
		}
		l.publishRoom(seat)
		http.SetCookie(w, &http.Cookie{
			Name: cookieName(r, "seat"), Value: seat.Secret, Path: "/join", MaxAge: int(room.Stay.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		})
	}
	http.Redirect(w, r, "/join", http.StatusSeeOther)
}

func joinStatus(err error) int {
	if _, badName := errors.AsType[room.NameError](err); badName {
		return http.StatusUnprocessableEntity
	}
	return http.StatusServiceUnavailable
}

// followSeat refuses nobody. A tab that was out of sight when its seat ended comes back without one,
// and would take a refusal for a lab that does not answer.
func (l *Lab) followSeat(w http.ResponseWriter, r *http.Request) {
	stream := l.endedStream
	if seat := l.seatOf(r); seat != nil {
		stream = seat.Stream
	}
	stream.ServeHTTP(w, r)
}

func (l *Lab) startAgain(w http.ResponseWriter, r *http.Request, seat *room.Seat) {
	err := seat.Restart(context.WithoutCancel(r.Context())) // half a restart would leave the round sealed
	if err == nil {
		l.publishRoom(seat)
	}
	answerChange(w, err)
}

type listedAttempt struct {
	Number      int
	Key, Answer string
}

func (l *Lab) showReference(w http.ResponseWriter, r *http.Request, seat *room.Seat) {
	standing := seat.Standing()
	all := standing.References
	number, err := strconv.Atoi(r.PathValue("reference"))
	if err != nil || number < 1 || number > len(all) {
		l.showNotice(w, r, http.StatusNotFound, notice{Title: "No such reference", Text: "Yours are 1 to " + strconv.Itoa(len(all)) + ".", Link: "/join", LinkText: "Your client"})
		return
	}
	p := struct {
		report.Reference
		All        []report.Reference
		Ledger     string
		Diagnoses  []view.Diagnosis
		Listed     []listedAttempt
		Waterfalls template.HTML
	}{Reference: all[number-1], All: all, Ledger: view.DescribeOrders(all[number-1])}
	p.Diagnoses = slices.DeleteFunc(view.Diagnose(standing.Lane), func(d view.Diagnosis) bool { return !slices.Contains(d.References, number) })
	for i, attempt := range p.FirstAttempts {
		p.Listed = append(p.Listed, listedAttempt{i + 1, attempt.Key, view.DescribeAnswer(attempt)})
	}
	title := "Reference " + strconv.Itoa(number)
	if p.Attempts > 0 {
		waterfall, _ := l.System.Traces.Reference(p.Reference) // one that is gone is drawn as such
		p.Waterfalls = l.renderTraces(r, []web.Trace{{Title: title, Aside: "from the gateway on", Waterfall: waterfall}}, false)
	}
	l.show(w, r, page{Title: title, Body: l.render("reference", p)})
}
