package lab

import (
	"html/template"
	"net/http"
	"strconv"

	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/view/picture"
	"github.com/retrylab/retrylab/lab/course"
	"github.com/retrylab/retrylab/lab/player"
)

func (l *Lab) showContents(w http.ResponseWriter, r *http.Request) {
	l.show(w, r, page{Title: "The course", Body: l.render("contents", l.course.Chapters()), Screen: &course.Screen{Lesson: course.Contents}})
}

func (l *Lab) showGlossary(w http.ResponseWriter, r *http.Request) {
	l.show(w, r, page{Title: "Glossary", Body: l.render("glossary", nil)})
}

// courseFrame is the same for all. A lesson's page fetches itself again when Version has changed.
type courseFrame struct {
	Version      int
	Ended, Total int
	// Votes counts those for the question that the presenter shows.
	Votes int
}

func (l *Lab) publishCourse() {
	l.publishingCourse.Lock()
	defer l.publishingCourse.Unlock()
	presented := l.course.Presented()
	frame := courseFrame{Version: l.course.Version(), Votes: l.polls.Voters(presented.Lesson)}
	frame.Ended, frame.Total = l.player.HeldProgress()
	l.courseStream.Publish(l.render("course-frame", frame))
	l.followStream.Publish(template.HTML(strconv.FormatBool(presented.Leads()) + " " + presented.Path()))
}

// present is told of each page that a shared lab's presenter opens.
func (l *Lab) present(w http.ResponseWriter, r *http.Request) {
	screen, found := l.course.At(r.URL.Query().Get("path"))
	if !found {
		refuse(w, http.StatusNotFound, "the course has no such screen", "Open it from the list of lessons.")
		return
	}
	l.course.Present(screen)
	l.publishBoard()
	l.publishCourse()
	w.WriteHeader(http.StatusNoContent)
}

func (l *Lab) playLesson(w http.ResponseWriter, r *http.Request) {
	entry, found := l.course.Find(r.PathValue("lesson"))
	if !found {
		refuseLesson(w)
		return
	}
	l.hold(course.Screen{Lesson: entry.ID, Step: course.Answer}, entry.Scenario, nil)
	w.WriteHeader(http.StatusNoContent)
}

// checkTask takes the option of each control, counted from 0, as 0=1&1=0.
func (l *Lab) checkTask(w http.ResponseWriter, r *http.Request) {
	entry, found := l.course.Find(r.PathValue("lesson"))
	if !found || entry.Lesson.Task == nil {
		refuseLesson(w)
		return
	}
	choices := make([]int, len(entry.Lesson.Task.Controls))
	for i := range choices {
		var err error
		if choices[i], err = strconv.Atoi(r.URL.Query().Get(strconv.Itoa(i))); err != nil {
			choices[i] = -1 // which no control has
		}
	}
	source, err := entry.TaskSource(choices)
	var s *scenario.Scenario
	if err == nil {
		s, err = l.parse(entry.Scenario, source)
	}
	if err == nil {
		l.hold(course.Screen{Lesson: entry.ID, Step: course.Task}, s, choices)
	}
	answerChange(w, err)
}

func refuseLesson(w http.ResponseWriter) {
	refuse(w, http.StatusNotFound, "there is no such lesson", "`retrylab scenarios` lists them.")
}

// hold begins a round for a screen, and keeps what comes of it.
func (l *Lab) hold(screen course.Screen, s *scenario.Scenario, choices []int) {
	end := l.course.Begin(screen, choices)
	if l.Key != "" {
		l.course.Present(screen)
	}
	outcome := l.player.Hold(s)
	l.publishCourse()
	go func() {
		defer l.publishCourse()
		if held := <-outcome; held.Round == nil {
			end(picture.Round{}, held.Problem)
		} else {
			end(l.keepTraces(held.Round), "")
		}
	}()
}

// keepTraces pins a round's traces, and returns what its picture is drawn from.
func (l *Lab) keepTraces(round *player.Audited) picture.Round {
	shown := l.spotlight(round)
	for _, intents := range round.Traced {
		for i := range intents {
			l.pins.held.Pin(intents[i].TraceID())
		}
	}
	for _, one := range shown { // last, so that they are the last to go
		l.pins.held.Pin(one.Waterfall.TraceID)
	}
	return picture.Round{Report: round.Report, Records: round.Records, Shown: shown}
}
