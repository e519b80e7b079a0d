//go:build compose

package compose

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

type attributes []struct {
	Key   string
	Value struct{ StringValue string }
}

func (a attributes) get(key string) string {
	for _, attribute := range a {
		if attribute.Key == key {
			return attribute.Value.StringValue
		}
	}
	return ""
}

type span struct {
	TraceID, SpanID, ParentSpanID, Name string
	Attributes                          attributes
	service                             string
}

// spansByTrace asks Jaeger's v3 API, which answers in OTLP/JSON, and with 404 if it finds nothing.
func (s *stack) spansByTrace(path string) (map[string][]span, error) {
	answer, err := getJSON[struct {
		Result struct {
			ResourceSpans []struct {
				Resource   struct{ Attributes attributes }
				ScopeSpans []struct{ Spans []span }
			}
		}
	}](s.jaeger + "/api/v3/traces" + path)
	if err != nil {
		return nil, err
	}
	traces := map[string][]span{}
	for _, resource := range answer.Result.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			for _, sp := range scope.Spans {
				sp.service = resource.Resource.Attributes.get("service.name")
				traces[sp.TraceID] = append(traces[sp.TraceID], sp)
			}
		}
	}
	if len(traces) == 0 {
		return nil, errors.New("the answer holds no span")
	}
	return traces, nil
}

func (s *stack) trace(id string) ([]span, error) {
	traces, err := s.spansByTrace("/" + id)
	return traces[id], err
}

// recentTraces returns the newest traces of intents that began after since and have ended.
func (s *stack) recentTraces(since time.Time) (map[string][]span, error) {
	return s.newestTraces(url.Values{"query.service_name": {"loadgen"}, "query.operation_name": {"place order"}}, since, 5)
}

func (s *stack) newestTraces(query url.Values, since time.Time, limit int) (map[string][]span, error) {
	query.Set("query.start_time_min", since.Format(time.RFC3339Nano))
	query.Set("query.start_time_max", time.Now().Format(time.RFC3339Nano))
	// The limit's name depends on Jaeger's version.
	query.Set("query.num_traces", strconv.Itoa(limit))
	query.Set("query.search_depth", strconv.Itoa(limit))
	return s.spansByTrace("?" + query.Encode())
}

// search returns at least one trace in which a span of the service has the tags, or else an error.
// The tags are a JSON object, as in a link to Jaeger's search page. Older versions of Jaeger
// ignore them in this API, so it asks for many traces and checks each.
func (s *stack) search(service, tags string, since time.Time) (found [][]span, err error) {
	var wanted map[string]string
	if err := json.Unmarshal([]byte(tags), &wanted); err != nil {
		return nil, err
	}
	matches := func(sp span) bool {
		for key, value := range wanted {
			if sp.Attributes.get(key) != value {
				return false
			}
		}
		return sp.service == service
	}
	traces, err := s.newestTraces(url.Values{"query.service_name": {service}, "query.attributes": {tags}}, since, 500)
	for _, spans := range traces {
		if slices.ContainsFunc(spans, matches) {
			found = append(found, spans)
		}
	}
	if len(found) == 0 {
		return nil, errors.Join(fmt.Errorf("no trace of %s with %s", service, tags), err)
	}
	return found, nil
}

func (s *stack) tracesAReplay(t *testing.T) {
	since := time.Now()
	tags := fmt.Sprintf(`{"retrylab.scenario":%q}`, s.play(t, "lost-reply"))
	eventually(t, "a trace tells the whole story", func() error {
		traces, err := s.search("loadgen", tags, since)
		for _, spans := range traces {
			if err = tellsOfAReplay(spans); err == nil {
				break
			}
		}
		return err
	})
}

func tellsOfAReplay(spans []span) error {
	find := func(service, name, attribute string) string {
		for _, sp := range spans {
			if value := sp.Attributes.get(attribute); sp.service == service && sp.Name == name && value != "" {
				return value
			}
		}
		return ""
	}
	created, replayed := find("orders", "create order", "order.id"), find("orders", "replay order", "order.id")
	switch {
	case created == "" || created != replayed:
		return fmt.Errorf("created %q and replayed %q", created, replayed)
	case find("loadgen", "server", "timeout.phase") != "server":
		return errors.New("no server phase of the client's timed out")
	case find("gateway", "POST /orders", "http.request.method") == "":
		return errors.New("the gateway has no span")
	}
	for _, sp := range spans {
		hasParent := slices.ContainsFunc(spans, func(parent span) bool { return parent.SpanID == sp.ParentSpanID })
		if isRoot := sp.Name == "place order"; hasParent == isRoot {
			return fmt.Errorf("%s of %s has the wrong parent, %q", sp.Name, sp.service, sp.ParentSpanID)
		}
	}
	return nil
}

func (s *stack) searchesFindTraces(t *testing.T) {
	since := time.Now()
	s.play(t, "every-signal")
	page, err := get(s.page + "/searches")
	must(t, err)
	links := regexp.MustCompile(`href="` + regexp.QuoteMeta(s.jaeger) + `/search\?([^"]+)"`)

	var tags []string
	for _, link := range links.FindAllSubmatch(page, -1) {
		query, err := url.ParseQuery(html.UnescapeString(string(link[1])))
		must(t, err)
		tags = append(tags, query.Get("tags"))
		eventually(t, "Jaeger finds "+query.Get("tags"), func() error {
			_, err := s.search(query.Get("service"), query.Get("tags"), since)
			return err
		})
	}
	for _, want := range []string{`"timeout.phase":"pool-wait"`, `"idempotency.outcome":"replayed"`, `"audit.finding":"duplicate"`} {
		if !strings.Contains(strings.Join(tags, ""), want) {
			t.Errorf("no ready search for %s among %q", want, tags)
		}
	}
}
