package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func viaScenario(url string) string {
	return "load: {rate: 2, duration: 1s}\nlanes: [{name: mine, client: {via: \"" + url + "\"}}]"
}

func TestAProxyThatIsNotRunningIsNamed(t *testing.T) {
	t.Parallel()
	url := "http://" + freeAddress(t)
	ended := retrylab(t, "run", writeFile(t, "test.yaml", viaScenario(url)))
	if ended.status != 3 {
		t.Errorf("exit status %d", ended.status)
	}
	wantText(t, ended.stderr, "lane mine goes via "+url+", but no proxy is running there", "--gateway-listen")
}

func TestAProxyThatForwardsNothingFailsTheRound(t *testing.T) {
	t.Parallel()
	proxy := httptest.NewServer(http.NotFoundHandler())
	defer proxy.Close()
	ended := retrylab(t, "run", "--json", writeFile(t, "test.yaml", viaScenario(proxy.URL)))
	if ended.status != 1 {
		t.Errorf("exit status %d", ended.status)
	}
	wantText(t, strings.Join(ended.report(t).Warnings, "\n"), "nothing that was sent via "+proxy.URL+" reached the gateway")
}
