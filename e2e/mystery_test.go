package e2e

import (
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/retrylab/retrylab/internal/fault"
)

// collect stands in for Jaeger. It returns the variable that sends spans there, and what has come, as --spans writes it.
func collect(t *testing.T) (variable string, lines *logBuffer) {
	lines = &logBuffer{}
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body := io.Reader(r.Body)
		if r.Header.Get("Content-Encoding") == "gzip" {
			body = must(gzip.NewReader(body))(t)
		}
		if content, err := io.ReadAll(body); err == nil { // or else the lab has been killed
			spans := must(new(ptrace.ProtoUnmarshaler).UnmarshalTraces(content))(t)
			_, _ = lines.Write(append(must(new(ptrace.JSONMarshaler).MarshalTraces(spans))(t), '\n'))
		}
	}))
	t.Cleanup(collector.Close)
	return "OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL, lines
}

// playMystery returns its number and its page.
func (l *runningLab) playMystery() (number, page string) {
	l.t.Helper()
	eventually(l.t, "a mystery is played undisturbed", func() bool {
		status, _ := l.ask("POST /mystery", "", "Authorization", "Bearer "+l.key)
		return status == http.StatusSeeOther
	})
	page = l.want(http.StatusOK, "GET /mystery", "")
	return regexp.MustCompile(`Mystery (\d+)`).FindStringSubmatch(page)[1], page
}

// first returns the earliest span of that name beneath s, or nil.
func (s *span) first(name string) *span {
	return append(s.find(func(c *span) bool { return c != s && c.Name() == name }), nil)[0]
}

// diagnose reads a purchase's spans as a learner would in Jaeger. It returns "" if all went well.
func diagnose(purchase *span) string {
	attempt := purchase.first("POST /orders")
	ordered := attempt.first("create order") != nil
	switch phase := attempt.attr("timeout.phase"); {
	case phase == "connect":
		return "The connection never opens"
	case phase == "body-read":
		return "body comes too slowly"
	case phase == "server" && ordered:
		return "The reply is lost"
	case phase == "server":
		return "The request is lost"
	case attempt.attr("http.response.status_code") == "503" && ordered:
		return "An error comes back"
	case attempt.first("create charge").StartTimestamp()-attempt.first("POST /charges").StartTimestamp() > 450e6:
		return "The payment service is slow"
	default:
		return ""
	}
}

// faultWords finds what would name a fault. "status" alone is also part of any span.
func faultWords() *regexp.Regexp {
	words := []string{"fault", "faults", "injected", "dropped"}
	for _, d := range fault.All() {
		if d.Kind != fault.Status {
			words = append(words, string(d.Kind))
		}
	}
	return regexp.MustCompile(`(?i)\b(` + strings.Join(words, "|") + `)\b`)
}

func textOf(s *span) string {
	text := fmt.Sprint(s.Name(), " ", s.Status().Message(), " ", s.Attributes().AsRaw())
	for _, event := range s.Events().All() {
		text += fmt.Sprint(" ", event.Name(), " ", event.Attributes().AsRaw())
	}
	return text
}

func TestTracesAloneTellTheSixMysteriesApartAndNothingNamesTheFault(t *testing.T) {
	t.Parallel()
	variable, lines := collect(t)
	lab := startLabWith(t, []string{variable}, gentle, "--share")
	lab.awaitRoundAfter(0)
	lab.do("/do/pause")
	lab.want(http.StatusForbidden, "POST /mystery", "")
	gateway, naming := lab.join("guest"), faultWords()
	solved := map[string]bool{}
	for range 6 {
		number, page := lab.playMystery()
		var purchases []*span
		eventually(t, "the collector has every span of the round", func() bool {
			purchases = slices.DeleteFunc(readSpans(t, writeFile(t, "spans.jsonl", lines.String())), func(s *span) bool {
				return s.attr("retrylab.scenario") != "mystery" || s.attr("retrylab.round") != number || s.first("create charge") == nil || s.first("create order") == nil
			})
			return len(purchases) == 12
		})
		seen, public := map[string]bool{}, lab.want(http.StatusOK, "GET /traces?lane=shop", "")
		_, public, hasForm := strings.Cut(public, "<form") // its heading invites to "find a hidden fault"
		if !hasForm {
			t.Fatal("the search has no form")
		}
		for _, purchase := range purchases {
			seen[diagnose(purchase)] = true
			_, evidence, _ := strings.Cut(lab.want(http.StatusOK, "GET /mystery?all&purchase="+purchase.attr("retrylab.intent"), ""), `class="mystery"`)
			public += evidence + lab.want(http.StatusOK, "GET /traces/"+purchase.TraceID().String()+"?all", "")
		}
		if word := naming.FindString(public); word != "" || strings.Contains(public, `class="picture`) || strings.Contains(public, `class="hit"`) {
			t.Errorf("a page of mystery %s says %q, or marks the fault", number, word)
		}
		if delete(seen, ""); len(seen) != 1 {
			t.Fatalf("the traces of mystery %s show %v", number, seen)
		}
		diagnosis := slices.Collect(maps.Keys(seen))[0]
		for _, choice := range regexp.MustCompile(`name="answer" value="(\d)">([^<]+)`).FindAllStringSubmatch(page, -1) {
			right := strings.Contains(lab.want(http.StatusOK, "GET /mystery?number="+number+"&answer="+choice[1], ""), "What gave it away")
			if right != strings.Contains(choice[2], diagnosis) {
				t.Errorf("the traces say %q, and %q is right: %v", diagnosis, choice[2], right)
			}
			solved[diagnosis] = solved[diagnosis] || right
		}
		for _, path := range []string{"/metrics", "/api/report", "/api/scenario", "/api/room"} {
			if strings.Contains(lab.want(http.StatusOK, "GET "+path, ""), "mystery") {
				t.Errorf("%s speaks of the mystery", path)
			}
		}
		if metrics := string(gateway.call("GET /metrics", "").Body); strings.Contains(metrics, "mystery") || !strings.Contains(metrics, `kind="reset"`) {
			t.Error("the gateway's metrics speak of the mystery, or not of the lesson's fault")
		}
	}
	if len(solved) != 6 || slices.Contains(slices.Collect(maps.Values(solved)), false) {
		t.Errorf("solved: %v", solved)
	}
	named := map[bool]string{} // by whether the span is a mystery's
	for _, s := range readSpans(t, writeFile(t, "spans.jsonl", lines.String())) {
		if naming.MatchString(textOf(s)) {
			named[s.lane == "shop"] = textOf(s)
		}
	}
	if named[true] != "" || named[false] == "" {
		t.Errorf("a mystery's span names its fault: %q; one of the lesson's does, as it should: %q", named[true], named[false])
	}
	lab.want(http.StatusNotFound, "GET /mystery?number=1&answer=1", "")
}
