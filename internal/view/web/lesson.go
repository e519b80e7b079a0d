package web

import (
	"cmp"
	"html/template"
	"strings"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/internal/view/picture"
)

// DrawLesson draws the scene's latest round as its lesson asks: the picture, and for each lane its
// role, its figures and a sentence. link is as in picture.Options.
func (s Scene) DrawLesson(round picture.Round, link func(trace.TraceID) string) template.HTML {
	templates := Templates()
	render := func(name string, data any) template.HTML {
		var html strings.Builder
		_ = templates.ExecuteTemplate(&html, name, data) // a Builder never fails, and the tests fill each template
		return template.HTML(html.String())
	}
	names := s.Plan.Lesson.Figures
	if len(names) == 0 {
		names = s.headlines()
	}
	options := picture.Options{Link: link, Above: map[string]template.HTML{}, Below: map[string]template.HTML{}}
	for i := range s.Latest.Lanes {
		l := &s.Latest.Lanes[i]
		below := struct {
			Figures []Figure
			report.LaneNote
		}{LaneNote: view.NoteOn(s.Plan.Lesson, s.Latest, l)}
		for _, name := range names {
			below.Figures = append(below.Figures, s.figure(name, l))
		}
		options.Above[l.Name], options.Below[l.Name] = render("role", below.Role), render("lane-answer", below)
	}
	return picture.Draw(cmp.Or(s.Plan.Lesson.Picture, picture.Suggest(round)), round, options)
}

// Takeaway is the lesson's, if the latest round bears it out.
func (s Scene) Takeaway() string {
	if s.Latest == nil || !s.Latest.BearsOutLesson() {
		return ""
	}
	return s.Plan.Lesson.Takeaway
}
