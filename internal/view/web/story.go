package web

import (
	"cmp"
	"html/template"
	"strings"

	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer/html"

	"github.com/retrylab/retrylab/internal/report"
)

// Story is a scenario's story, cut at the paragraphs that begin **Predict, **Look and **Explain.
type Story struct{ Lead, Predict, Look, Explain template.HTML }

// StoryOf takes Lead and Predict from the lesson, if that has them. It drops raw HTML, and links that would run a script.
func StoryOf(plan report.Plan) Story {
	markdown := plan.Story
	cut := func(word string) template.HTML {
		at := strings.Index("\n"+markdown, "\n**"+word)
		if at < 0 {
			return ""
		}
		part := markdown[at:]
		markdown = markdown[:at]
		return toHTML(part)
	}
	var s Story
	s.Explain = cut("Explain")
	s.Look = cut("Look")
	s.Predict = cmp.Or(paragraph(plan.Lesson.Question), cut("Predict"))
	s.Lead = cmp.Or(paragraph(plan.Lesson.Setup), toHTML(markdown))
	return s
}

func paragraph(text string) template.HTML {
	if text == "" {
		return ""
	}
	return template.HTML("<p>" + template.HTMLEscapeString(text) + "</p>")
}

func toHTML(markdown string) template.HTML {
	var page strings.Builder
	source := []byte(markdown)
	_ = html.New().Render(&page, source, parser.New().Parse(source)) // fails only if the writer does
	return template.HTML(page.String())
}
