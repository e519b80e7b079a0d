package lab

import (
	"context"
	"errors"
	"html/template"
	"net/http"
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/lab/room"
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
	// Level counts from 1. Passed, and the figures, are those of this level.
	Level  int  `json:"level"`
	Passed bool `json:"passed"`

	References []report.Reference `json:"-"`
	// Broke is the first rule that the guest has broken, if any.
	Broke string `json:"-"`
	// Stalled means that a stall of the machine may be all that kept it from passing.
	Stalled bool `json:"-"`
}

func rowOf(seat *room.Seat, p *room.Progress) guestRow {
	lane := &p.Lane
	row := guestRow{
		ID: seat.ID, Name: seat.Name, Placed: lane.Placed(), Missing: lane.Missing, Duplicates: lane.Duplicates,
		Attempts: lane.Attempts, Level: p.Level.Number, Passed: p.Passed, References: p.References,
	}
	if len(lane.Findings) > 0 && lane.Findings[0].Verdict == judge.Fail {
		row.Broke = string(lane.Findings[0].Rule)
	} else if at := slices.IndexFunc(lane.Expect, func(e report.Expectation) bool { return !e.Passed }); at >= 0 {
		row.Broke = "needs " + lane.Expect[at].Rule
	}
	row.Stalled = p.Stall != "" && row.Broke == ""
	return row
}

func (l *Lab) guestRows() []guestRow {
	rows := []guestRow{}
	for _, seat := range l.room.Seats() {
		rows = append(rows, rowOf(seat, seat.Progress()))
	}
	return rows
}

// levelRow is a level, and how many guests have passed it.
type levelRow struct {
	room.Level
	Passed int
}

func (l *Lab) levelRows(guests []guestRow) (rows []levelRow) {
	for _, level := range l.room.Levels {
		row := levelRow{Level: level}
		for _, guest := range guests {
			if guest.Level > level.Number || (guest.Level == level.Number && guest.Passed) {
				row.Passed++
			}
		}
		rows = append(rows, row)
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
	l.roomStream.Publish(l.render("guests", struct {
		Rows   []guestRow
		Levels []levelRow
	}{rows, l.levelRows(rows)}))
}

func (l *Lab) renderStanding(seat *room.Seat) template.HTML {
	if seat.Gone() {
		return l.endedStream.Latest()
	}
	p := seat.Progress()
	own := struct {
		guestRow
		Links     referenceLinks
		Diagnoses []view.Diagnosis
		Expect    []report.Expectation
		Tested    string
		Warnings  []string
		Stall     string
		Unsettled bool
		// Next is the number of the next level, or 0.
		Next int
	}{guestRow: rowOf(seat, p), Links: referenceLinks{Path: ownReferences, References: p.References}, Warnings: p.Warnings, Stall: p.Stall, Unsettled: p.Unsettled}
	if own.Attempts > 0 {
		own.Diagnoses, own.Expect = view.Diagnose(p.Lane), p.Lane.Expect
		own.Tested = view.DescribeTested(p.Lane, p.Passed)
	}
	if p.Level.Number < len(l.room.Levels) {
		own.Next = p.Level.Number + 1
	}
	return l.render("standing", own)
}

func (l *Lab) showRoom(w http.ResponseWriter, r *http.Request) {
	l.show(w, r, page{Title: "The room", Stream: "/room/live", Body: l.render("room", struct {
		invitation
		Live template.HTML
	}{l.invitation(r), l.roomStream.Latest()})})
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
