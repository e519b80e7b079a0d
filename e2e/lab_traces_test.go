package e2e

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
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
	for _, link := range regexp.MustCompile(`href="(/traces[^"]+)">(?:<b>)?(\d+)`).FindAllStringSubmatch(page, -1) {
		want := fmt.Sprintf("kept for <b>%[1]s of %[1]s</b>", link[2])
		opened++
		if traces := lab.awaitPage(html.UnescapeString(link[1]), want); strings.Count(traces, `class="card waterfall"`) != 3 {
			t.Errorf("%s does not show the intent in all three lanes", link[1])
		}
	}
	if opened < 8 || !strings.Contains(page, "timeouts.gateway.server") {
		t.Errorf("only %d figures opened traces, or none of the gateway's timeouts", opened)
	}
	for _, query := range []string{"", "?round=1&lane=lost&show=what", "?round=1&lane=who&show=lost", "?round=-1&lane=lost&show=lost"} {
		lab.want(http.StatusNotFound, "GET /traces"+query, "")
	}
}
