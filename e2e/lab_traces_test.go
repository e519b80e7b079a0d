package e2e

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

func TestEveryFigureWithALinkOpensAsManyTracesAsItCounts(t *testing.T) {
	t.Parallel()
	lab := startLab(t, `
load: {rate: 6, duration: 1s, repeat: 0.5}
lanes:
  - name: client-timeouts
    client: {attempts: 2, key: per-attempt, timeouts: {server: 300ms}}
    faults: [{at: orders, kind: drop-response}]
  - name: gateway-timeouts
    gateway: {attempts: 2, timeouts: {server: 300ms}}
    faults: [{at: orders, kind: drop-response}]
  - name: lost
    client: {key: content-hash}
`)
	lab.awaitRoundAfter(0)
	lab.do("/do/pause")
	page := lab.awaitPage("/", "Paused")
	opened := 0
	for _, link := range regexp.MustCompile(`href="(/traces[^"]+)">(?:<b>)?(\d+)<`).FindAllStringSubmatch(page, -1) {
		want := fmt.Sprintf("kept for <b>%[1]s of %[1]s</b>", link[2])
		if strings.HasSuffix(link[1], "show=intents") { // where a figure of the whole lane leads, such as a median
			want = "kept for <b>6 of 6</b>"
		} else {
			opened++
		}
		if traces := lab.awaitPage(html.UnescapeString(link[1]), want); strings.Count(traces, `class="card waterfall"`) != 3 {
			t.Errorf("%s does not show the intent in all three lanes", link[1])
		}
	}
	if opened < 8 || !strings.Contains(page, "timeouts.gateway.server") {
		t.Errorf("only %d figures opened traces, or none of the gateway's timeouts", opened)
	}
	for _, query := range []string{"?round=1&lane=lost&show=what", "?round=1&lane=who&show=lost", "?round=-1&lane=lost&show=lost"} {
		lab.want(http.StatusNotFound, "GET /traces"+query, "")
	}
}

func TestASearchFindsTheTracesThatTheReportCounts(t *testing.T) {
	t.Parallel()
	lab := startLab(t, gentle+`  - name: timed-out
    client: {attempts: 2, timeouts: {server: 1s}}
    faults: [{at: orders, kind: drop-response}]
`)
	lab.awaitRoundAfter(0)
	lab.do("/do/pause")
	lab.awaitPage("/", "Paused")
	matched := func(query string) int {
		n, _ := strconv.Atoi(regexp.MustCompile(`<b>(\d+) of`).FindStringSubmatch(lab.want(http.StatusOK, "GET /traces?"+query, ""))[1])
		return n
	}
	eventually(t, "each search finds as many as the rounds had", func() bool {
		purchases, duplicated, timeouts := 0, 0, 0
		for number := 1; number < 60; number++ {
			if r := lab.report("?round=" + strconv.Itoa(number)); r.Round > 0 {
				purchases, duplicated, timeouts = purchases+r.Lanes[1].Intents, duplicated+r.Lanes[0].Duplicates, timeouts+r.Lanes[2].Intents
			}
		}
		return min(duplicated, timeouts) > 0 && matched("lane=same-key") == purchases && matched("lane=same-key&outcome=replayed") == purchases &&
			matched("outcome=duplicate") == duplicated && matched("phase=server&outcome=unknown") == timeouts
	})
	for _, query := range []string{"lane=same-key&outcome=duplicate", "lane=fresh-key&outcome=replayed", "phase=connect", "id=" + strings.Repeat("f", 32)} {
		if n := matched(query); n > 0 {
			t.Errorf("%s finds %d", query, n)
		}
	}
	id := regexp.MustCompile(`/traces/(\w{32})`).FindStringSubmatch(lab.want(http.StatusOK, "GET /traces?order=slowest", ""))[1]
	wantText(t, lab.want(http.StatusOK, "GET /traces/"+id, ""), "timed-out")
	lab.want(http.StatusSeeOther, "GET /traces?id=+00-"+strings.ToUpper(id)+"-b7ad6b7169203331-01", "")
	if n := matched("id=" + id[:12]); n != 1 {
		t.Errorf("the start of an id finds %d", n)
	}
	for query, status := range map[string]int{"lane": http.StatusOK, "phase": http.StatusBadRequest, "outcome": http.StatusBadRequest, "id": http.StatusBadRequest} {
		if page := lab.want(status, "GET /traces?"+query+"=%22%3E%3Ci%3E", ""); strings.Contains(page, "<i>") {
			t.Errorf("the %s became markup", query)
		}
	}
}

func TestAnOpenedTraceOutlastsTheRestOfItsRound(t *testing.T) {
	t.Parallel()
	receiver := freeAddress(t)
	lab := startLab(t, gentle, "--otlp-listen", receiver)
	path := fmt.Sprintf("/traces?round=%d&lane=fresh-key&show=duplicates", lab.awaitRoundAfter(0).Round)
	lab.do("/do/pause")
	lab.awaitPage(path+"&intent=3", "kept for <b>10 of 10")
	for batch := range 110 { // more than the store holds
		request := ptrace.NewTraces()
		spans := request.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
		for i := range 500 {
			span := spans.AppendEmpty()
			span.SetTraceID(pcommon.TraceID{1, byte(batch), byte(i), byte(i >> 8)})
			span.SetSpanID(pcommon.SpanID{1})
		}
		body := must(new(ptrace.ProtoMarshaler).MarshalTraces(request))(t)
		if answer := (caller{t: t, url: "http://" + receiver, client: staying()}).call("POST /v1/traces", string(body), "Content-Type", "application/x-protobuf"); !answer.OK() {
			t.Fatalf("%+v", answer)
		}
	}
	page := lab.want(http.StatusOK, "GET "+path+"&intent=3&all", "")
	if wantText(t, page, "kept for <b>1 of 10", "purchase 3"); strings.Contains(page, "was not kept") {
		t.Error("the purchase is gone from one of its lanes")
	}
}
