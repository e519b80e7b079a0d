package web

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/internal/view/picture"
)

// WriteFile writes a page that needs no other file, no network and no script.
func WriteFile(out io.Writer, scene Scene, round picture.Round) error {
	scene.Live, scene.Link = false, nil
	traces, anchors := make([]Trace, len(round.Shown)), map[trace.TraceID]string{}
	for i, one := range round.Shown {
		anchors[one.Waterfall.TraceID] = "#trace-" + one.Waterfall.TraceID.String()
		traces[i] = Trace{Title: one.Lane, Aside: fmt.Sprintf("purchase %d", one.Intent), Waterfall: one.Waterfall}
	}
	var drawn template.HTML
	if round.Records != nil && !view.Spoiled(round.Report) {
		drawn = scene.DrawLesson(round, func(id trace.TraceID) string { return anchors[id] })
	}
	style, policy := inlineStyles()
	return Templates().ExecuteTemplate(out, "file", struct {
		Board      Board
		Story      Story
		Picture    template.HTML
		Waterfalls Waterfalls
		Style      template.HTML
		Policy     string
	}{
		NewBoard(scene), StoryOf(scene.Plan), drawn, NewWaterfalls(traces, false),
		style, policy,
	})
}

// inlineStyles returns the stylesheet as an element, and a security policy that allows nothing else.
func inlineStyles() (element template.HTML, policy string) {
	styles := Stylesheet()
	hash := sha256.Sum256(styles)
	return template.HTML("<style>" + string(styles) + "</style>"),
		"default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
}
