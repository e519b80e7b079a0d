package web

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"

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
	board := NewBoard(scene)
	return writeStandalone(out, board.Title(), "file", struct {
		Board      Board
		Story      Story
		Picture    template.HTML
		Waterfalls Waterfalls
	}{board, StoryOf(scene.Plan), drawn, NewWaterfalls(traces, false)})
}

// writeStandalone puts a template in a page with the stylesheet, under a security policy that allows nothing else.
func writeStandalone(out io.Writer, title, name string, data any) error {
	templates, styles := Templates(), Stylesheet()
	var body strings.Builder
	if err := templates.ExecuteTemplate(&body, name, data); err != nil {
		return err
	}
	hash := sha256.Sum256(styles)
	return templates.ExecuteTemplate(out, "standalone", struct {
		Title, Policy string
		Style, Body   template.HTML
	}{
		title, "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'",
		template.HTML("<style>" + string(styles) + "</style>"), template.HTML(body.String()),
	})
}
