//go:build unix

package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// Each secret has a mark, and a name that gives no hint of it.
const (
	mark         = "marmalade"
	markedCard   = "378282246310005"
	markedBody   = `{"amount":1200,"note":"` + mark + `body","number":` + markedCard + `}`
	markedHeader = "X-Team: " + mark + "header"
	markedUser   = mark + "user:" + mark + "password"
)

func markedURL(base, path string) string {
	return strings.Replace(base, "://", "://"+markedUser+"@", 1) + path + "/" + mark + "0123456789?q=" + mark + "query"
}

// echoingServer puts what it is sent, and a secret of its own, into each part of its answers.
// The first segment of the path chooses their kind.
func echoingServer(t *testing.T) string {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		user, password, _ := r.BasicAuth()
		n := int(requests.Add(1))
		echoes := []string{mark + "body", markedCard, r.Header.Get("X-Team"), user, password, r.URL.Query().Get("q"), mark + "0123456789"}
		echo, all := echoes[n%len(echoes)], fmt.Sprint(r.URL, r.Header, string(body), mark, "answer")
		answer := map[string]any{"id": all + fmt.Sprint(n), "message": all, "error": map[string]string{"code": echo}, echo + "_id": 1}
		w.Header().Set("Content-Type", "application/"+echo)
		w.Header().Set("X-"+echo, all)
		switch kind := strings.Split(r.URL.Path, "/")[1]; {
		case kind == "garbles":
			connection, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprintln(connection, all)
			connection.Close()
			return
		case kind == "refuses", kind == "flaps" && n%4 == 0:
			w.WriteHeader(http.StatusBadRequest)
		case kind == "forgets":
			answer["id"] = r.Header.Get("Idempotency-Key")
		case kind == "nameless":
			delete(answer, "id")
		}
		_ = json.NewEncoder(w).Encode(answer)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func wantNoSecret(t *testing.T, output string) {
	t.Helper()
	for _, secret := range []string{mark, markedCard, base64.StdEncoding.EncodeToString([]byte(markedUser))} {
		if strings.Contains(strings.ToLower(output), strings.ToLower(secret)) {
			t.Errorf("%s is in:\n%s", secret, output)
		}
	}
}

// checkHoldsNoSecret reads both streams and the JUnit file, with and without --json.
func checkHoldsNoSecret(t *testing.T, says string, args ...string) {
	t.Helper()
	for _, format := range []string{"--json=false", "--json"} {
		junit := filepath.Join(t.TempDir(), "junit.xml")
		ended := retrylab(t, append([]string{"check", format, "--junit", junit}, args...)...)
		output := ended.stdout + ended.stderr + string(must(os.ReadFile(junit))(t))
		wantText(t, output, says)
		wantNoSecret(t, output)
	}
}

func TestNoSecretIsInTheCheckOfAnEndpoint(t *testing.T) {
	t.Parallel()
	for kind, says := range map[string]string{
		"accepts": "One key made two writes", "flaps": "400 (Bad Request", "forgets": "The replay lacks the header *",
		"refuses": "To see the answer", "nameless": "no id at", "garbles": "no valid answer",
	} {
		base := echoingServer(t)
		checkHoldsNoSecret(t, says, markedURL(base, "/"+kind), "-H", markedHeader, "--body", writeFile(t, "order.json", markedBody), "--patience", "200ms",
			"--other-user", markedHeader+"2", "--other-url", markedURL(base, "/"+kind+"/other"), "--invalid-body", writeFile(t, "bad.json", markedBody+"]"))
	}
	body := writeFile(t, "order.json", markedBody)
	checkHoldsNoSecret(t, "one whole number", echoingServer(t), "--body", body, "--count-cmd", "cat "+body)
}

func TestNoSecretIsInTheCheckOfACommand(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("needs curl")
	}
	for kind, says := range map[string]string{"accepts": "unsafe-resend", "refuses": "standard error ended with", "garbles": "no valid answer"} {
		curl := fmt.Sprintf(`curl -qvs --fail-with-body -u %s -H '%s' -d '%s' "%s" >&2`, markedUser, markedHeader, markedBody, markedURL("$RETRYLAB_URL", "/"+kind))
		checkHoldsNoSecret(t, says, "--upstream", echoingServer(t), "--skip=cut-body,in-progress,no-answer,slow-body,outage,retry-after", "--", "sh", "-c", curl+" || "+curl)
	}
}

func TestNoSecretIsInTheLinesOrSpansOfTheProxy(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"--json=false", "--json"} {
		exported := &logBuffer{}
		collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(exported, r.Body) }))
		defer collector.Close()
		cmd := command(t, "proxy", format, "--upstream", echoingServer(t), "--listen", "127.0.0.1:0", "--key-path", "note",
			"--match", "/flaps/*", "--fault", "{kind: status, status: 502, handled: true}")
		cmd.Env = append(cmd.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL)
		url, stop := startProxy(t, cmd)
		for _, kind := range []string{"/accepts", "/flaps", "/refuses", "/garbles"} {
			request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, markedURL(url, kind), strings.NewReader(markedBody)))(t)
			request.Header.Set("X-Team", mark+"header")
			must(http.DefaultClient.Do(request))(t).Body.Close() //nolint:bodyclose // the linter does not see through must
		}
		printed := stop()
		wantText(t, printed, "4 requests; 1 met a fault")
		wantText(t, exported.String(), "/garbles/*", "idempotency.key_digest")
		wantNoSecret(t, printed+exported.String())
	}
}
