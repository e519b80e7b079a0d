package lab

import (
	"bytes"
	"fmt"
	"html/template"
	"net/http"
	"slices"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/internal/view/picture"
	"github.com/retrylab/retrylab/internal/view/web"
	"github.com/retrylab/retrylab/lab/course"
	"github.com/retrylab/retrylab/lab/player"
)

// stage is the front page. Everyone gets the same; the stylesheet hides its buttons from the audience.
type stage struct {
	player.State
	Board   web.Board
	Story   web.Story
	System  systemDrawing
	Lessons []course.Entry
	// Lesson is the one that the scenario came from, if any. Edited means that it has changed since.
	Lesson course.Entry
	Edited bool
}

// Load says what each lane gets.
func (s stage) Load() string {
	load := s.Scenario.Load
	if load.Arrivals == scenario.Burst {
		return fmt.Sprintf("%s, every %s", describeLoad(load), load.Duration)
	}
	return describeLoad(load)
}

// Topic stands for the title while the results are hidden.
func (s stage) Topic() string { return course.Entry{Scenario: s.Scenario}.Topic() }

func describeLoad(load scenario.Load) string {
	if load.Arrivals == scenario.Burst {
		return view.Count(load.Intents(), "purchase", "purchases") + " at once"
	}
	return fmt.Sprintf("purchases at %v a second", load.Rate)
}

func sceneOf(state player.State) web.Scene {
	scene := web.Scene{Plan: state.Scenario.Plan(), Totals: state.Totals, History: state.History, Live: true}
	if state.Latest != nil {
		scene.First, scene.Latest, scene.Stale = state.First.Report, state.Latest.Report, state.Latest.Edition != state.Edition
		scene.Link = func(lane string, figure report.Name) string {
			return tracesPath(state.Latest.Report.Round, lane, figure)
		}
	}
	return scene
}

func (l *Lab) publishBoard() {
	l.publishingBoard.Lock()
	defer l.publishingBoard.Unlock()
	s := stage{State: l.player.State(), Lessons: l.course.Entries}
	s.Story = web.StoryOf(s.Scenario.Plan())
	if s.Hidden = s.Hidden || l.course.Asks(s.Scenario.Name); s.Hidden {
		s.Latest, s.System = nil, systemOf(s.Scenario)
	} else {
		s.Board = web.NewBoard(sceneOf(s.State))
	}
	if i := slices.IndexFunc(s.Lessons, func(e course.Entry) bool { return e.Name == s.Scenario.Name }); i >= 0 {
		s.Lesson, s.Edited = s.Lessons[i], !bytes.Equal(s.Lessons[i].Source, s.Scenario.Source)
	}
	l.boardStream.Publish(l.render("stage", s))
}

func (l *Lab) showBoard(w http.ResponseWriter, r *http.Request) {
	l.show(w, r, page{Title: "Live lab", Body: l.boardStream.Latest(), Stream: "/live", Editor: true, Screen: &course.Screen{}})
}

func (l *Lab) downloadReport(w http.ResponseWriter, r *http.Request) {
	state := l.player.State()
	round := state.Latest
	if round == nil {
		l.showNotice(w, r, http.StatusNotFound, notice{Title: "No report yet", Text: "The first round of this lesson has not been audited."})
		return
	}
	scene := sceneOf(state)
	if scene.Stale {
		scene.Totals = nil
	}
	scene.Plan, scene.Stale = round.Scenario.Plan(), false
	var file bytes.Buffer
	if err := web.WriteFile(&file, scene, picture.Round{Report: round.Report, Records: round.Records, Shown: l.spotlight(round)}); err != nil {
		refuse(w, http.StatusInternalServerError, "the report could not be rendered: "+err.Error(), "")
		return
	}
	w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%s-round-%d.html"`, round.Report.Scenario, round.Report.Round))
	writeHTML(w, http.StatusOK, template.HTML(file.String()))
}

func (l *Lab) command(w http.ResponseWriter, r *http.Request) {
	var err error
	switch r.PathValue("command") {
	case "pick":
		entry, found := l.course.Find(r.URL.Query().Get("lesson"))
		if !found {
			refuseLesson(w)
			return
		}
		l.player.Pick(entry.Scenario)
	case "pause":
		l.player.Pause()
	case "play":
		l.player.Play()
	case "reset":
		l.player.Reset()
	case "outage":
		err = l.player.Outage()
	case "predict":
		l.player.Predict(r.URL.Query().Get("on") != "false")
	case "reveal":
		l.player.Reveal()
	default:
		http.NotFound(w, r)
		return
	}
	answerChange(w, err)
}
