package e2e

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

// changes has a request for each route that changes something.
func changes() []string {
	return []string{
		"PUT /api/scenario", "POST /do/pause", "POST /edit/add-lane", "POST /edit/source", "POST /hand/place",
		"POST /lessons/lost-response/play", "POST /lessons/lost-response/check?0=0&1=0", "POST /course/present?path=/",
	}
}

func TestNoOtherWebSiteCanDriveOrReadTheLab(t *testing.T) {
	t.Parallel()
	lab := startLab(t, gentle)
	for _, route := range append(changes(), "GET /", "GET /api/scenario", "GET /live") {
		for _, host := range []string{"lab.example", "localhost.example:80", "127.0.0.1.example"} {
			lab.want(http.StatusForbidden, route, gentle, "Host", host)
		}
		for _, origin := range []string{"http://lab.example", "http://127.0.0.1:1", "null"} {
			lab.want(http.StatusForbidden, route, gentle, "Origin", origin)
		}
	}
	for _, host := range []string{"localhost:1", "LOCALHOST", "127.0.0.2:80", "[::1]:18000"} {
		lab.want(http.StatusNoContent, "PUT /api/scenario", gentle, "Host", host, "Origin", "http://"+host)
	}
	lab.want(http.StatusOK, "GET /health", "", "Host", "loadgen:18000")
	lab.want(http.StatusOK, "GET /metrics", "", "Host", "loadgen:18000")
}

func TestOnASharedLabOnlyThePresenterChangesAnything(t *testing.T) {
	t.Parallel()
	lab := startLab(t, gentle, "--share", "--jaeger", "http://localhost:16686/", "--grafana", "http://charts.example:3000")
	for _, route := range append(changes(), "GET /controls") {
		lab.want(http.StatusForbidden, route, gentle)
		lab.want(http.StatusForbidden, route, gentle, "Authorization", "Bearer wrong")
		lab.want(http.StatusForbidden, route, gentle, "Authorization", "Bearer "+lab.key, "Origin", "http://lab.example")
	}
	lab.want(http.StatusForbidden, "GET /?key=wrong", "")
	lab.want(http.StatusNoContent, "PUT /api/scenario", gentle, "Authorization", "Bearer "+lab.key)

	page := lab.want(http.StatusOK, "GET /searches", "", "Host", "laptop.example:18000")
	for _, want := range []string{`class="audience"`, `href="http://laptop.example:16686/search?`, `href="http://charts.example:3000"`} {
		if !strings.Contains(page, want) {
			t.Errorf("a viewer's page lacks %s", want)
		}
	}

	jar, _ := cookiejar.New(nil)
	response, err := (&http.Client{Jar: jar}).Get(lab.url + "/?key=" + lab.key)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	if !strings.Contains(string(body), "Presenting") || strings.Contains(response.Request.URL.String()+string(body), lab.key) {
		t.Errorf("the presenter's link led to %s, which has the key or is not the presenter's page", response.Request.URL)
	}
}

func TestPredictFirstHidesEveryResultFromTheAudience(t *testing.T) {
	t.Parallel()
	lab := startLab(t, gentle, "--share")
	lab.awaitPage("/", "The key names the intent")
	lab.awaitRoundAfter(0)
	lab.do("/do/predict")
	page := lab.awaitPage("/", "Reveal the results")
	for _, result := range []string{"The key names the intent", `class="figure`, `class="plot"`} {
		if strings.Contains(page, result) {
			t.Errorf("the hidden page has %s", result)
		}
	}
	for _, path := range []string{"/api/report", "/api/scenario", "/report.html", "/traces?round=1&lane=fresh-key&show=duplicates"} {
		lab.want(http.StatusForbidden, "GET "+path, "")
	}
	lab.do("/do/reveal")
	lab.awaitPage("/", `class="figure harm"`)
	lab.want(http.StatusOK, "GET /report.html", "")
	lab.do("/do/pick?lesson=slow-drip")
	lab.awaitPage("/", "Reveal the results")
}

func TestAnEditCannotSendLoadToAnotherAddress(t *testing.T) {
	t.Parallel()
	var own, other atomic.Int32
	count := func(n *atomic.Int32) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			n.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	ownURL, otherURL := count(&own), count(&other)
	through := func(url string) string { return gentle + "    client: {via: '" + url + "'}\n" }
	lab := startLab(t, through(ownURL))

	lab.want(http.StatusUnprocessableEntity, "PUT /api/scenario", through(otherURL))
	second := through(ownURL) + "  - {name: other, client: {via: '" + otherURL + "'}}\n"
	if text := lab.want(http.StatusUnprocessableEntity, "PUT /api/scenario", second); !strings.Contains(text, "lanes[2].client.via") {
		t.Errorf("the refusal does not blame the lane with the new address: %s", text)
	}
	for route, body := range map[string]string{
		"POST /edit/source": through(otherURL),
		"POST /edit/set?path=defaults.client.via&value=" + url.QueryEscape(otherURL): "",
	} {
		if text := lab.want(http.StatusOK, route, body); !strings.Contains(text, "via is accepted only") {
			t.Errorf("%s got %s", route, text)
		}
	}
	lab.do("/edit/copy-lane?lane=same-key")
	lab.awaitRoundAfter(lab.report("").Round + 1)
	if own.Load() == 0 || other.Load() > 0 {
		t.Errorf("the file's proxy got %d requests, and the edit's %d", own.Load(), other.Load())
	}
}
