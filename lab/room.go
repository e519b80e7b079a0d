package lab

import (
	"context"
	"errors"
	"html/template"
	"net/http"
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/lab/room"
	"github.com/retrylab/retrylab/loadgen"
)

// roomTick is how often the guests' figures are brought up to date.
const roomTick = time.Second

// guestRow is what everyone may see of a guest.
type guestRow struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Placed     int    `json:"placed"`
	Missing    int    `json:"missing"`
	Duplicates int    `json:"duplicates"`
	Attempts   int    `json:"attempts"`
	Passed     bool   `json:"passed"`

	References []report.Reference `json:"-"`
}

func rowOf(seat *room.Seat, standing *loadgen.Standing) guestRow {
	lane := &standing.Lane
	return guestRow{
		ID: seat.ID, Name: seat.Name, Placed: lane.Placed(), Missing: lane.Missing, Duplicates: lane.Duplicates,
		Attempts: lane.Attempts, Passed: standing.Passed, References: standing.References,
	}
}

func (l *Lab) guestRows() []guestRow {
	rows := []guestRow{}
	for _, seat := range l.room.Seats() {
		rows = append(rows, rowOf(seat, seat.Standing()))
	}
	return rows
}

// watchRoom keeps the room's pages up to date until ctx ends.
func (l *Lab) watchRoom(ctx context.Context) {
	failing := false
	for tick := time.Tick(roomTick); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
		changed, err := l.room.Refresh(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			l.Log.Warn("the guests' figures are not up to date", "err", err)
		}
		failing = err != nil
		l.publishRoom(changed...)
	}
}

// publishRoom renders the board, and the own pages of some seats.
func (l *Lab) publishRoom(seats ...*room.Seat) {
	l.publishingRoom.Lock() // or an older frame could follow a newer one
	defer l.publishingRoom.Unlock()
	for _, seat := range seats {
		seat.Stream.Publish(l.renderStanding(seat))
	}
	rows := l.guestRows()
	passed := slices.DeleteFunc(slices.Clone(rows), func(row guestRow) bool { return !row.Passed })
	l.roomStream.Publish(l.render("guests", struct {
		Rows   []guestRow
		Passed int
	}{rows, len(passed)}))
}

func (l *Lab) renderStanding(seat *room.Seat) template.HTML {
	if seat.Gone() {
		return l.renderEnded()
	}
	standing := seat.Standing()
	own := struct {
		guestRow
		Diagnoses []view.Diagnosis
		Expect    []report.Expectation
		Tested    string
		Warnings  []string
	}{guestRow: rowOf(seat, standing), Warnings: standing.Warnings}
	if own.Attempts > 0 {
		own.Diagnoses, own.Expect = view.Diagnose(standing.Lane), standing.Lane.Expect
		own.Tested = view.DescribeTested(standing.Lane, standing.Passed)
	}
	return l.render("standing", own)
}

func (l *Lab) renderEnded() template.HTML { return l.render("ended", roomPage{}) }

func (l *Lab) showRoom(w http.ResponseWriter, r *http.Request) {
	l.show(w, r, page{Title: "The room", Stream: "/room/live", Body: l.render("room", roomPage{
		task: l.task(), Address: reachable(l.Address, r), Live: l.roomStream.Latest(),
	})})
}

func (l *Lab) getRoom(w http.ResponseWriter, _ *http.Request) {
	shop.JSON(http.StatusOK, l.guestRows()).Write(w)
}

// removeGuests removes the guest that the path names, or all of them.
func (l *Lab) removeGuests(w http.ResponseWriter, r *http.Request) {
	id := r.PathValue("guest")
	seats := slices.DeleteFunc(l.room.Seats(), func(s *room.Seat) bool { return id != "" && s.ID != id })
	var err error
	if id != "" && len(seats) == 0 {
		err = room.ErrGone
	}
	for _, seat := range seats {
		err = errors.Join(err, seat.Remove(context.WithoutCancel(r.Context())))
	}
	l.publishRoom(seats...)
	answerChange(w, err)
}
