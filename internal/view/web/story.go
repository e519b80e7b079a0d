package web

import (
	"html/template"
	"strings"

	"github.com/yuin/goldmark"
)

// Story is a scenario's story, cut at the paragraphs that begin **Predict, **Look and **Explain.
type Story struct{ Lead, Predict, Look, Explain template.HTML }

// NewStory drops raw HTML and links that would run a script.
func NewStory(markdown string) Story {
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
	s.Predict = cut("Predict")
	s.Lead = toHTML(markdown)
	return s
}

func toHTML(markdown string) template.HTML {
	var html strings.Builder
	_ = goldmark.Convert([]byte(markdown), &html) // fails only if the writer does
	return template.HTML(html.String())
}
