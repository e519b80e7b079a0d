// Package web draws rounds and traces as HTML, for the live page and for a report in one file.
// What it draws needs no script and no inline style, and takes its colours from the stylesheet.
package web

import (
	"embed"
	"html/template"
	"io/fs"

	"github.com/retrylab/retrylab/internal/view"
)

//go:embed templates styles
var files embed.FS

// Templates returns a new set, to which a caller may add its own. It defines "board" for a Board,
// "spoiled" for its Scene, "story" for a Story and "waterfalls" for Waterfalls.
func Templates() *template.Template {
	funcs := template.FuncMap{
		"number": view.Number, "count": view.Count, "duration": view.Duration,
		"spoiledNotice": func() string { return view.SpoiledNotice },
	}
	return template.Must(template.New("").Funcs(funcs).ParseFS(files, "templates/*.html"))
}

// Stylesheet returns the styles of the templates, followed by those of each styles/*.css in more.
func Stylesheet(more ...fs.FS) (css []byte) {
	for _, folder := range append([]fs.FS{files}, more...) {
		names, _ := fs.Glob(folder, "styles/*.css") // fails only for a malformed pattern
		for _, name := range names {
			content, _ := fs.ReadFile(folder, name) // embedded, and just listed
			css = append(css, content...)
		}
	}
	return css
}
