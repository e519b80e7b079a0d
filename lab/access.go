package lab

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"

	"github.com/retrylab/retrylab/internal/server/loopback"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// guard keeps other web sites from driving or reading the lab. A site can point a name of its own
// at this machine, which the check of Host stops, or send from its own origin.
func (l *Lab) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		origin := r.Header.Get("Origin")
		switch {
		case l.Key == "" && !loopback.Is(hostOf(r)):
			refuse(w, http.StatusForbidden, "the lab answers only to localhost and loopback addresses", "Start it with --share to be reached by another name.")
		case origin != "" && !strings.EqualFold(origin, "http://"+r.Host) && !strings.EqualFold(origin, "https://"+r.Host):
			refuse(w, http.StatusForbidden, "the request comes from another web site", "Use the lab's own page, or send no Origin.")
		case r.Method == http.MethodGet && r.URL.Path == "/" && r.URL.Query().Has("key"):
			l.signIn(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// hostOf is the name or address by which the caller reached the lab, without the port.
func hostOf(r *http.Request) string { return (&url.URL{Host: r.Host}).Hostname() }

// signIn moves the key from the address, which a projector would show, to a cookie.
func (l *Lab) signIn(w http.ResponseWriter, r *http.Request) {
	if l.Key != "" {
		if !l.isKey(r.URL.Query().Get("key")) {
			refuse(w, http.StatusForbidden, "that is not the presenter's key", "The lab prints a new link each time it starts.")
			return
		}
		http.SetCookie(w, newCookie(r, "key", l.Key))
	}
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

// cookieName has the port in it, since browsers share cookies among a host's ports.
func cookieName(r *http.Request, what string) string {
	return "retrylab-" + what + "-" + (&url.URL{Host: r.Host}).Port()
}

func newCookie(r *http.Request, what, value string) *http.Cookie {
	return &http.Cookie{Name: cookieName(r, what), Value: value, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
}

// cookieValue is empty if the browser sent no such cookie.
func cookieValue(r *http.Request, what string) string {
	cookie, err := r.Cookie(cookieName(r, what))
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (l *Lab) isKey(text string) bool {
	return subtle.ConstantTimeCompare([]byte(text), []byte(l.Key)) == 1
}

func (l *Lab) isPresenter(r *http.Request) bool {
	bearer, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	return l.Key == "" || l.isKey(bearer) || l.isKey(cookieValue(r, "key"))
}

// presenter refuses those who may only watch.
func (l *Lab) presenter(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !l.isPresenter(r) {
			refuse(w, http.StatusForbidden, "only the presenter may change the lab",
				"Open the presenter's link that the lab printed, or send its key as a bearer token.")
			return
		}
		next(w, r)
	}
}

// hiddenFrom reports whether the live lab's results are hidden from this viewer: from all under
// Predict first, and from the audience while the presenter asks the same lesson's question.
func (l *Lab) hiddenFrom(r *http.Request) bool {
	state := l.player.State()
	return state.Hidden || (!l.isPresenter(r) && l.course.Asks(state.Scenario.Name))
}

// unlessHidden keeps results from the audience while it is asked to predict them.
func (l *Lab) unlessHidden(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if l.hiddenFrom(r) && !l.isPresenter(r) {
			refuse(w, http.StatusForbidden, "the results are hidden until the presenter reveals them", "Make your prediction first.")
			return
		}
		next(w, r)
	}
}
