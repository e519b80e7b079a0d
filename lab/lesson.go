package lab

import (
	"cmp"
	"html/template"
	"net/http"
	"slices"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/internal/view/web"
	"github.com/retrylab/retrylab/lab/course"
)

// lessonPage is one step of a lesson, for one viewer.
type lessonPage struct {
	course.Entry
	Screen, Back, Next course.Screen
	Version            int
	Presenter, Shared  bool
	// Follows means that the viewer goes where the presenter does.
	Follows bool
	// Open means that the viewer may see the answer.
	Open bool

	Story  web.Story
	System systemDrawing
	course.Result
	// Scene and Picture are those of the result's round.
	Scene   web.Scene
	Picture template.HTML
	// Votes has a count for each answer, or is nil.
	Votes []int
	// Invitation tells phones where to vote.
	Invitation invitation
}

func (l *Lab) showLesson(w http.ResponseWriter, r *http.Request) {
	entry, found := l.course.Find(r.PathValue("lesson"))
	screen := course.Screen{Lesson: entry.ID, Step: cmp.Or(course.Step(r.URL.Query().Get("step")), course.Setup)}
	switch {
	case !found || !slices.Contains(entry.Steps(), screen.Step):
		l.showNotice(w, r, http.StatusNotFound, notice{Title: "No such lesson", Text: "The course lists them all.", Link: "/lessons", LinkText: "The course"})
	case !l.isPresenter(r) && !l.course.OpenToAudience(screen):
		http.Redirect(w, r, course.Screen{Lesson: entry.ID, Step: course.Question}.Path(), http.StatusSeeOther)
	default:
		admitVoter(w, r)
		body := l.render("lesson", l.lessonPage(r, entry, screen))
		l.show(w, r, page{Title: entry.Topic(), Body: body, Stream: "/course/live", Screen: &screen})
	}
}

func (l *Lab) lessonPage(r *http.Request, entry course.Entry, screen course.Screen) lessonPage {
	// The version is read first, so that a change meanwhile makes the page fetch itself again.
	p := lessonPage{Version: l.course.Version(), Entry: entry, Screen: screen, Presenter: l.isPresenter(r), Shared: l.Key != ""}
	p.Back, p.Next = l.course.Around(screen)
	p.Votes, p.Invitation = l.polls.Counts(entry.ID, len(entry.Lesson.Answers)), l.invitation(r)
	p.Follows = !p.Presenter && l.course.Presented().Leads()
	p.Open = p.Presenter || l.course.OpenToAudience(course.Screen{Lesson: entry.ID, Step: course.Answer})
	p.Story, p.System, p.Result = web.StoryOf(entry.Plan()), systemOf(entry.Scenario), l.course.Result(screen)
	if played := p.Round.Report; played != nil {
		p.Scene = web.Scene{Plan: entry.Plan(), First: played, Latest: played}
		if l.player.Round(played.Round) != nil {
			p.Scene.Link = func(lane string, figure report.Name) string { return tracesPath(played.Round, lane, figure) }
		}
		p.Picture = p.Scene.DrawLesson(p.Round, l.traceLink)
	}
	return p
}

// PathOf is the address of one of the lesson's steps.
func (p lessonPage) PathOf(step course.Step) string {
	return course.Screen{Lesson: p.ID, Step: step}.Path()
}

// Load says what each lane gets.
func (p lessonPage) Load() string { return describeLoad(p.Scenario.Load) }

// BorneOut means that the round's figures agree with the lesson.
func (p lessonPage) BorneOut() bool { return p.Round.Report != nil && p.Round.Report.BearsOutLesson() }

// BrokenRules are those that did not hold in a round that the machine left alone.
func (p lessonPage) BrokenRules() []report.Expectation {
	if p.Round.Report == nil || p.Scene.Spoiled() {
		return nil
	}
	return view.BrokenRules(p.Round.Report)
}

// answerChoice is one of the answers to the question.
type answerChoice struct {
	Number       int
	Letter, Text string
	Correct      bool
	// Votes are of AllVotes.
	Votes, AllVotes int
}

// Answers marks the right one only where a round has shown it.
func (p lessonPage) Answers() (answers []answerChoice) {
	all := 0
	for _, n := range p.Votes {
		all += n
	}
	for i, text := range p.Lesson.Answers {
		a := answerChoice{Number: i + 1, Letter: string(rune('A' + i)), Text: text, Correct: p.BorneOut() && i+1 == p.Lesson.Correct, AllVotes: all}
		if i < len(p.Votes) {
			a.Votes = p.Votes[i]
		}
		answers = append(answers, a)
	}
	return answers
}

// Chosen is the option of a control that was last checked, or its first.
func (p lessonPage) Chosen(control int) int {
	if p.Choices == nil {
		return 0
	}
	return p.Choices[control]
}

// goal is one of a task's. Result is nil until a round has judged it.
type goal struct {
	scenario.Goal
	Result *report.Expectation
}

// Goals pairs the task's goals with the rules of its round, which are the same and in the same order.
func (p lessonPage) Goals() (goals []goal) {
	for i, one := range p.Lesson.Task.Goals {
		g := goal{Goal: one}
		if played := p.Round.Report; played != nil && !p.Scene.Spoiled() {
			g.Result = &played.Lanes[0].Expect[i]
		}
		goals = append(goals, g)
	}
	return goals
}
