package web

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"

	"github.com/retrylab/retrylab/internal/tracing/traces"
)

// WriteFile writes a page that needs no other file, no network and no script.
func WriteFile(out io.Writer, scene Scene, shown []traces.Shown) error {
	scene.Live, scene.Link = false, nil
	traces := make([]Trace, len(shown))
	for i, one := range shown {
		traces[i] = Trace{Title: one.Lane, Aside: fmt.Sprintf("purchase %d", one.Intent), Waterfall: one.Waterfall}
	}
	styles := Stylesheet()
	hash := sha256.Sum256(styles)
	return Templates().ExecuteTemplate(out, "file", struct {
		Board      Board
		Story      Story
		Waterfalls Waterfalls
		Style      template.HTML
		Policy     string
	}{
		NewBoard(scene), NewStory(scene.Plan.Story), NewWaterfalls(traces, false),
		template.HTML("<style>" + string(styles) + "</style>"),
		"default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'",
	})
}
