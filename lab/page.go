package lab

import (
	"embed"
	"html/template"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/retrylab/retrylab/internal/server/loopback"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/view/web"
	"github.com/retrylab/retrylab/lab/course"
)

//go:embed templates styles static
var files embed.FS

func parseTemplates() *template.Template {
	return template.Must(web.Templates().ParseFS(files, "templates/*.html"))
}

func stylesheet() http.HandlerFunc {
	answer := shop.Answer{Status: http.StatusOK, ContentType: "text/css; charset=utf-8", Body: web.Stylesheet(files)}
	return func(w http.ResponseWriter, _ *http.Request) { answer.Write(w) }
}

// page is what the layout puts its bar around.
type page struct {
	Title string
	Body  template.HTML
	// Stream is the path of the page's live stream, if it has one.
	Stream string
	// Screen is set on the pages to which a shared lab's audience follows the presenter.
	Screen *course.Screen
	// Editor gives the presenter the panel that edits the scenario.
	Editor bool
	// Status is 200 if it is 0.
	Status int
}

// InCourse reports whether the page is the course's.
func (p page) InCourse() bool { return p.Screen != nil && p.Screen.Lesson != "" }

// render fills a template. A failure is a bug, which is logged and leaves the result cut short.
func (l *Lab) render(name string, data any) template.HTML {
	var html strings.Builder
	if err := l.templates.ExecuteTemplate(&html, name, data); err != nil {
		l.Log.Error("a template failed", "name", name, "err", err)
	}
	return template.HTML(html.String())
}

// show answers with a whole page.
func (l *Lab) show(w http.ResponseWriter, r *http.Request, p page) {
	html := l.render("layout", struct {
		page
		Path, Jaeger, Grafana string
		Presenter, Shared     bool
	}{p, r.URL.Path, reachable(l.Jaeger, r), reachable(l.Grafana, r), l.isPresenter(r), l.Key != ""})
	writeHTML(w, max(p.Status, http.StatusOK), html)
}

func writeHTML(w http.ResponseWriter, status int, html template.HTML) {
	shop.Answer{Status: status, ContentType: "text/html; charset=utf-8", Body: []byte(html)}.Write(w)
}

// notice is a page that only says why there is nothing to show.
type notice struct{ Title, Text, Link, LinkText string }

func (l *Lab) showNotice(w http.ResponseWriter, r *http.Request, status int, n notice) {
	l.show(w, r, page{Title: n.Title, Body: l.render("notice", n), Status: status})
}

// reachable makes a link to this machine work on the viewer's: a loopback host in it becomes the
// host by which the viewer reached the lab.
func reachable(link string, r *http.Request) string {
	target, err := url.Parse(link)
	if err != nil || !loopback.Is(target.Hostname()) || loopback.Is(hostOf(r)) {
		return link
	}
	target.Host = strings.TrimSuffix(net.JoinHostPort(hostOf(r), target.Port()), ":")
	return target.String()
}
