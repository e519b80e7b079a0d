package check

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jedib0t/go-pretty/v6/text"
	"pgregory.net/rapid"
)

func needPrograms(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil || runtime.GOOS == "windows" {
			t.Skipf("needs a POSIX system with %s", name)
		}
	}
}

func TestAReportHoldsNoSecretOrControlCharacterAndFitsTheTerminal(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	opts := serve(t, func(w http.ResponseWriter, r *http.Request) {
		sent, _ := io.ReadAll(r.Body)
		_, password, _ := r.BasicAuth()
		session, _ := r.Cookie("session")
		n := requests.Add(1)
		echoes := []string{password, session.Value, r.URL.Query().Get("sig"), r.Header.Get("X-Api-Key"), string(sent), strings.Repeat("宽", 300)}
		_ = json.NewEncoder(w).Encode(map[string]string{"id": fmt.Sprint(n, "\x1b]0;title\a\r\u009b2J\u202e", echoes[int(n)%len(echoes)])})
	})
	opts.URL = strings.Replace(opts.URL, "://", "://me:hunter2-url@", 1) + "?sig=hunter2%2Fquery&hunter2-bare#hunter2-fragment"
	opts.Headers = []string{"X-Api-Key: hunter2-header", "Cookie: a=b; session=hunter2-cookie"}
	opts.OtherUser = []string{"X-Api-Key: hunter2-other"}
	opts.BodyFile = writeFile(t, "{\r\n\"amount\": 5, \"password\": \"hunter2-body\", \"note\": \""+strings.Repeat("宽'", 90)+"\"}")
	report := run(t, opts)
	asJSON, err := json.Marshal(report)
	if err != nil || report.Count(Fail) == 0 {
		t.Fatalf("%v\n%s", err, report)
	}
	for line := range strings.SplitSeq(report.String()+string(asJSON), "\n") {
		if strings.Contains(line, "hunter2") || printable(line) != line {
			t.Errorf("unsafe: %q", line)
		}
	}
	for line := range strings.SplitSeq(report.String(), "\n") {
		if text.StringWidth(line) > width {
			t.Errorf("too wide: %s", line)
		}
	}
}

func TestABodyThatCannotBePrintedBecomesAFile(t *testing.T) {
	for _, sent := range []string{"a=\x1b[2J", `{"user":"hunter2"}`, strings.Repeat("a", maxInlineBody+1)} {
		opts := options(neverRun)
		opts.Headers, opts.BodyFile = []string{"X-Key: hunter2"}, writeFile(t, sent)
		c := prepare(t, opts)
		if _, argument := newScript(c.endpoint, c.secrets).data(c.bodies.original); argument.String() != "@$CHECK_FILE" {
			t.Errorf("%.20q is shown as %.20q", sent, argument)
		}
	}
}

func TestTheCurlLinesReproduceTheFailure(t *testing.T) {
	t.Parallel()
	needPrograms(t, "sh", "curl", "seq")
	const sent = `{"amount":5,"token":"t0ken","note":"it's $(echo no) ` + "`echo no`" + ` \\ and long enough to need a second line of the terminal"}`
	s, _ := openShop(t, ietf, ignoresKeys)
	var mu sync.Mutex
	var seen []string
	opts := serve(t, func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		mu.Lock()
		seen = append(seen, fmt.Sprint(r.URL, " ", r.Header.Get("Authorization"), " ", len(r.Header.Get("Idempotency-Key")), " ", string(data)))
		mu.Unlock()
		r.Body = io.NopCloser(strings.NewReader(string(data)))
		s.ServeHTTP(w, r)
	})
	opts.URL += "?sig=s3cret"
	opts.Headers, opts.BodyFile = []string{"Authorization: Bearer a b'c"}, writeFile(t, sent)
	report := run(t, opts)
	if len(report.Variables) != 3 {
		t.Errorf("got the variables %v, want three", report.Variables)
	}
	for name, requests := range map[string]int{"repeat": 2, "concurrent": burstSize + 1} {
		mu.Lock()
		first, before := seen[1], len(seen) // seen[0] had a key without quotes
		mu.Unlock()
		effects := s.count()
		shell := exec.CommandContext(t.Context(), "sh", "-euc", strings.Join(report.probe(name).Reproduce, "\n"))
		shell.Env = []string{"PATH=" + os.Getenv("PATH"), "CHECK_AUTHORIZATION=a b'c", "CHECK_QUERY_SIG=s3cret", "CHECK_BODY_TOKEN=t0ken"}
		if output, err := shell.CombinedOutput(); err != nil || s.count()-effects != requests {
			t.Fatalf("%s: %v, %d effects\n%s", name, err, s.count()-effects, output)
		}
		mu.Lock()
		for _, got := range seen[before:] {
			if got != first {
				t.Errorf("curl sent %s\nnot %s", got, first)
			}
		}
		mu.Unlock()
	}
}

func TestAShellReadsEachWordBackUnchanged(t *testing.T) {
	t.Parallel()
	needPrograms(t, "sh")
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.StringOfN(rapid.RuneFrom([]rune("a宽 '\"\\$`!*;&#(~")), 0, 300, -1).Draw(t, "text")
		c := command{text: "printf %s", column: rapid.IntRange(9, 98).Draw(t, "column")}
		c.add("", literal(want))
		if got, err := exec.Command("sh", "-c", c.text).Output(); err != nil || string(got) != want {
			t.Fatalf("%s printed %q, %v", c.text, got, err)
		}
	})
}

func TestColorIsWrittenOnlyWhenAskedFor(t *testing.T) {
	report := prepare(t, options(neverRun)).newReport([]Result{{Title: "a repeat", Verdict: Pass}}, nil)
	var colored strings.Builder
	if err := report.WriteText(&colored, true); err != nil {
		t.Fatal(err)
	}
	if colored.String() == report.String() || text.StripEscape(colored.String()) != report.String() {
		t.Errorf("got %q and %q", colored.String(), report)
	}
}

func TestTheCurlLinesFillInTheKeyAndTheUniqueValue(t *testing.T) {
	t.Parallel()
	needPrograms(t, "sh", "curl", "sed")
	together(t, map[string]string{"in place": "short", "from a file": strings.Repeat("a", maxInlineBody)}, func(t *testing.T, note string) {
		sent := make(chan string, 10)
		opts, _ := (&api{slot: noKeys, work: func(c *apiCall) reply {
			sent <- fmt.Sprint(c.Method, " ", c.URL.Path, " ", c.field("reference"), " ", c.field("key"), " ", c.key)
			return created(c.write())
		}}).open(t)
		text := `{"key":"{{key}}","reference":"r{{unique}}","note":"` + note + `"}`
		opts.URL += "/{{unique}}"
		opts.Method, opts.KeyPath, opts.BodyFile, opts.Headers = "PATCH", "key", writeFile(t, text), nil
		shell := exec.CommandContext(t.Context(), "sh", "-euc", strings.Join(playOnly(t, "repeat", opts).Reproduce, "\n"))
		for len(sent) > 0 {
			<-sent
		}
		shell.Env = []string{"PATH=" + os.Getenv("PATH"), "CHECK_FILE=" + opts.BodyFile}
		if output, err := shell.CombinedOutput(); err != nil || len(sent) != 2 {
			t.Fatalf("%v, %d requests\n%s", err, len(sent), output)
		}
		first, second := <-sent, <-sent
		parts := regexp.MustCompile(`^PATCH /orders/(\d{15}) r(\d{15}) [\w-]{36} $`).FindStringSubmatch(first)
		if first != second || parts == nil || parts[1] != parts[2] {
			t.Errorf("curl sent %s and %s", first, second)
		}
	})
}
