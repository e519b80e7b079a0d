package lab

import (
	"cmp"
	"context"
	"errors"
	"html/template"
	"net/http"

	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/internal/view/web"
	"github.com/retrylab/retrylab/lab/room"
)

// maxJoinForm is enough for the longest name with every byte escaped.
const maxJoinForm = 1024

// joinPage is the form with which to join, or a guest's own page.
type joinPage struct {
	room.Level
	// Levels counts the room's.
	Levels        int
	Name, Refusal string

	Seat *room.Seat
	// Address is the gateway's.
	Address, Token string
	Starters       []room.Starter
	Live           template.HTML
}

func (joinPage) MaxName() int           { return room.MaxName }
func (joinPage) Hours() int             { return int(room.Stay.Hours()) }
func (p joinPage) Intro() template.HTML { return web.StoryOf(p.Plan()).Lead }

// Faults describes those that a guest meets.
func (p joinPage) Faults() (all []string) {
	for _, f := range p.Lanes[0].Settings.Faults {
		if f.Enabled && !f.InCaller() {
			all = append(all, view.DescribeFault(f))
		}
	}
	return all
}

func (l *Lab) newJoinPage() joinPage {
	return joinPage{Level: l.room.Levels[0], Levels: len(l.room.Levels)}
}

// seatOf returns nil for someone who has not joined, or has gone.
func (l *Lab) seatOf(r *http.Request) *room.Seat { return l.room.Find(cookieValue(r, "seat")) }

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
	p := l.newJoinPage()
	if p.Seat = l.seatOf(r); p.Seat == nil {
		l.show(w, r, page{Title: "Join", Body: l.render("join", p)})
		return
	}
	var err error
	progress := p.Seat.Progress()
	p.Level, p.Token = progress.Level, progress.Guest.Token
	p.Address, p.Live = reachable(cmp.Or(l.PublicGateway, l.System.URLs.Gateway), r), p.Seat.Stream.Latest()
	if p.Starters, err = progress.Starters(p.Address); err != nil {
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
			p := l.newJoinPage()
			p.Name, p.Refusal = name, err.Error()
			l.show(w, r, page{Title: "Join", Status: joinStatus(err), Body: l.render("join", p)})
			return
		}
		l.publishRoom(seat)
		cookie := newCookie(r, "seat", seat.Secret)
		cookie.Path, cookie.MaxAge = "/join", int(room.Stay.Seconds())
		http.SetCookie(w, cookie)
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

func (l *Lab) climb(w http.ResponseWriter, r *http.Request, seat *room.Seat) {
	if err := l.room.Climb(context.WithoutCancel(r.Context()), seat); err != nil {
		l.showNotice(w, r, http.StatusConflict, notice{Title: "You stay on this level", Text: "The reason: " + err.Error() + ".", Link: "/join", LinkText: "Your client"})
		return
	}
	l.publishRoom(seat)
	http.Redirect(w, r, "/join", http.StatusSeeOther)
}
