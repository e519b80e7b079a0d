package lab

import (
	"encoding/json"
	"net/http"
	"net/url"

	"go.opentelemetry.io/otel/attribute"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
)

// search is a question that Jaeger can answer, and a lesson that gives it something to find.
type search struct {
	Question   string
	Service    shop.Service
	Key, Value string
	Lesson     string
}

func searches() []search {
	outcome, finding := string(tracing.Outcome), string(tracing.Finding)
	return []search{
		{"Which requests timed out waiting for the pool?", shop.Loadgen, "timeout.phase", "pool-wait", "four-phases"},
		{"Which timed out while connecting?", shop.Loadgen, "timeout.phase", "connect", "four-phases"},
		{"Which waited in vain for the server?", shop.Loadgen, "timeout.phase", "server", "lost-response"},
		{"Which had a status, but never the whole body?", shop.Loadgen, "timeout.phase", "body-read", "four-phases"},
		{"Where was the reply dropped?", shop.Orders, string(tracing.FaultKind), "drop-response", "lost-response"},
		{"Which retries were answered with the first order?", shop.Orders, outcome, "replayed", "lost-response"},
		{"Who got two orders?", shop.Loadgen, finding, "duplicate", "lost-response"},
		{"Who has an order and does not know it?", shop.Loadgen, finding, "orphan", "lost-response"},
		{"Who was promised an order that is not there?", shop.Loadgen, finding, "lost", "key-choices"},
		{"Who paid twice?", shop.Loadgen, finding, "double-charge", "external-effect"},
	}
}

// Query is that of Jaeger's search page.
func (s search) Query() string {
	return jaegerSearch(s.Service, map[attribute.Key]string{attribute.Key(s.Key): s.Value})
}

// jaegerSearch is the path of Jaeger's search for the last hour's spans that have all the tags.
func jaegerSearch(service shop.Service, tags map[attribute.Key]string) string {
	encoded, _ := json.Marshal(tags) // a map of strings always can be
	return "/search?" + url.Values{"service": {string(service)}, "tags": {string(encoded)}, "lookback": {"1h"}, "limit": {"20"}}.Encode()
}

func (l *Lab) showSearches(w http.ResponseWriter, r *http.Request) {
	if l.Jaeger == "" {
		l.showNotice(w, r, http.StatusNotFound, notice{
			Title: "There is no Jaeger to search", Text: "Run docker compose up, or give the lab your own Jaeger's address with --jaeger.",
		})
		return
	}
	l.show(w, r, page{Title: "Ready searches", Body: l.render("searches", struct {
		Jaeger   string
		Searches []search
	}{reachable(l.Jaeger, r), searches()})})
}
