package e2e

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/retrylab/retrylab/internal/check"
)

// checkShop checks a gateway as the users alice and bob. It must exit with 0.
func checkShop(t *testing.T, s services, base string, flags ...string) *check.Report {
	t.Helper()
	ended := retrylab(t, append([]string{
		"check", base + "/orders", "--json", "--timeout", "1m",
		"-H", "Authorization: Bearer " + s.token(t, "alice"), "-H", "Accept: application/json, */*",
		"--other-user", "@" + writeFile(t, "bob.txt", "Authorization: Bearer "+s.token(t, "bob")+"\r\n"),
	}, flags...)...)
	var report check.Report
	if err := json.Unmarshal([]byte(ended.stdout), &report); err != nil || ended.status != 0 {
		t.Fatalf("exit status %d, %v\n%s%s", ended.status, err, ended.stdout, ended.stderr)
	}
	return &report
}

func TestCheckPassesTheGateway(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	t.Run("over TLS, with the default body", func(t *testing.T) {
		report := checkShop(t, s, s.gateway.tlsURL, "--cacert", filepath.Join(s.data, "cert.pem"))
		alice, bob := s.caller(t, "alice").ledger(), s.caller(t, "bob").ledger()
		if report.Count(check.Pass) != 7 || report.EffectsVerified || alice.Orders != 9 || bob.Orders != 1 {
			t.Errorf("ledgers %+v and %+v after %+v", alice, bob, report)
		}
	})
	t.Run("with the ledger as the count", func(t *testing.T) {
		if _, err := exec.LookPath("curl"); err != nil || runtime.GOOS == "windows" {
			t.Skip("needs curl and a POSIX shell")
		}
		count := fmt.Sprintf(`curl -s --noproxy '*' -H 'Authorization: Bearer %s' %s/ledger | sed 's/.*"orders":\([0-9]*\).*/\1/'`,
			s.token(t, "alice"), s.gateway.url)
		if report := checkShop(t, s, s.gateway.url, "--count-cmd", count); report.Count(check.Pass) != 7 || !report.EffectsVerified {
			t.Errorf("got %+v", report)
		}
	})
	t.Run("with a warning if the body names the first user", func(t *testing.T) {
		report := checkShop(t, s, s.gateway.url, "--body", writeFile(t, "order.json", `{"tenant":"alice","amount_cents":5}`))
		if report.Count(check.Pass) != 6 || report.Probes[6].Verdict != check.Warn {
			t.Errorf("got %+v", report)
		}
	})
}

func TestCheckExitStatusSaysWhatWentWrong(t *testing.T) {
	t.Parallel()
	var writes atomic.Int32
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/dead":
			panic(http.ErrAbortHandler)
		case r.URL.Path == "/locked":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/ignores-keys":
			fmt.Fprintf(w, `{"id":%d}`, writes.Add(1))
		case writes.Add(1) <= 2:
			fmt.Fprint(w, `{"id":1}`)
		default:
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	defer endpoint.Close()
	for _, c := range []struct {
		url    string
		status int
		says   string
	}{
		{endpoint.URL + "/ignores-keys", 1, "curl "},
		// The unspecified address is not loopback, yet leads nowhere but to the server above.
		{strings.Replace(endpoint.URL, "127.0.0.1", "0.0.0.0", 1) + "/ignores-keys", 2, "--allow-remote"},
		{endpoint.URL + "/dead", 3, "no usable answer"},
		{endpoint.URL + "/locked", 3, "401"},
		{endpoint.URL + "/breaks", 3, "Inconclusive"},
	} {
		writes.Store(0)
		ended := retrylab(t, "check", c.url, "--timeout", "1m")
		if ended.status != c.status || !strings.Contains(ended.stdout+ended.stderr, c.says) {
			t.Errorf("%s: exit status %d, want %d and %q\n%s%s", c.url, ended.status, c.status, c.says, ended.stdout, ended.stderr)
		}
		if c.status == 2 && writes.Load() > 0 {
			t.Errorf("%s: a request was sent", c.url)
		}
	}
}

func TestCheckRefusesFlagsThatDoNotFit(t *testing.T) {
	t.Parallel()
	endpoint := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") }))
	defer endpoint.Close()
	for says, args := range map[string][]string{
		"--header is for a URL":       {"-H", "A: b", "--", "true"},
		"--max-wait is for a command": {endpoint.URL, "--max-wait", "1s"},
		"either one URL":              {endpoint.URL, endpoint.URL},
		"need --listen":               {endpoint.URL, "--upstream", endpoint.URL},
		"there is no probe":           {endpoint.URL, "--skip", "outage"},
		"--junit":                     {endpoint.URL, "--junit", filepath.Join(t.TempDir(), "no", "such.xml")},
	} {
		if ended := retrylab(t, append([]string{"check"}, args...)...); ended.status != 2 || !strings.Contains(ended.stderr, says) {
			t.Errorf("%v: exit status %d, want 2 and %q\n%s", args, ended.status, says, ended.stderr)
		}
	}
}

func TestJUnitFilesAgreeWithTheExitStatus(t *testing.T) {
	t.Parallel()
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/locked" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(w, `{"id":%q}`, r.Header.Get("Idempotency-Key"))
	}))
	defer endpoint.Close()
	for _, c := range []struct {
		args   []string
		status int
	}{
		{[]string{"check", endpoint.URL, "--skip", "changed-body"}, 0},
		{[]string{"check", endpoint.URL, "--skip", "changed-body", "--strict"}, 1},
		{[]string{"check", endpoint.URL + "/locked"}, 3},
		{[]string{"run", "lost-response", "--", "retrylab-no-such-program"}, 3},
		{[]string{"run", writeFile(t, "fails.yaml", "name: fails\nload: {rate: 10, duration: 200ms}\nlanes: [{name: a, expect: [orders < 0]}]\n")}, 1},
	} {
		path := writeFile(t, "junit.xml", "an earlier run's")
		ended := retrylab(t, slices.Insert(c.args, 1, "--junit", path)...)
		var counts struct {
			Failures int `xml:"failures,attr"`
			Errors   int `xml:"errors,attr"`
		}
		text, _ := os.ReadFile(path)
		err := xml.Unmarshal(text, &counts)
		if err != nil || ended.status != c.status || (counts.Failures > 0) != (c.status == 1) || (counts.Errors > 0) != (c.status == 3) {
			t.Errorf("%v: exit status %d, want %d; %v\n%s%s", c.args, ended.status, c.status, err, text, ended.stderr)
		}
	}
}
