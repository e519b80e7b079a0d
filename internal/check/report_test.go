package check

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jedib0t/go-pretty/v6/text"
	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/internal/check/redact"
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
	t.Chdir(filepath.Dir(writeFile(t, "{\r\n\"amount\": 5, \"password\": \"hunter2-body\", \"note\": \""+strings.Repeat("宽'", 90)+"\"}")))
	opts.BodyFile = "file"
	report := run(t, opts)
	asJSON, err := json.Marshal(report)
	if err != nil || report.Count(Fail) == 0 {
		t.Fatalf("%v\n%s", err, report)
	}
	for line := range strings.SplitSeq(report.String()+string(asJSON), "\n") {
		if strings.Contains(line, "hunter2") || redact.Printable(line) != line {
			t.Errorf("unsafe: %q", line)
		}
	}
	for line := range strings.SplitSeq(report.String(), "\n") {
		if text.StringWidth(line) > width {
			t.Errorf("too wide: %s", line)
		}
	}
}

func TestABodyThatIsNotTheUsersFileAsItStandsIsDescribed(t *testing.T) {
	for _, c := range []struct{ text, keyPath, want string }{
		{`{"amount":{"value":5}}`, "", `file, with "amount.value" raised by 1`},
		{`{"4242424242424242":{"qty":5}}`, "", `file, with "*.qty" raised by 1`},
		{"\ufeffamount=5", "key", `file, saved as plain UTF-8 and with {{key}} as the value of "key" and with "amount" raised by 1`},
	} {
		opts := options(neverRun)
		opts.BodyFile, opts.KeyPath = writeFile(t, c.text), c.keyPath
		prepared := prepare(t, opts)
		s := script{prepared.endpoint, variables{}}
		if file := s.file(prepared.bodies.changed); file.String() != "$CHECK_FILE" || !strings.HasSuffix(s.variables.list()[0].Meaning, c.want) {
			t.Errorf("%s is %v, want %s", file, s.variables, c.want)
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
	opts.URL += "/bot0123456789abcdef?sig=s3cret"
	opts.Headers, opts.BodyFile = []string{"Authorization: Bearer a b'c"}, writeFile(t, sent)
	report := run(t, opts)
	var names []string
	for _, v := range report.Variables {
		names = append(names, v.Name)
	}
	// The two files are the changed body and the reordered one.
	if want := "CHECK_AUTHORIZATION CHECK_FILE CHECK_FILE_2 CHECK_PATH CHECK_QUERY_SIG"; strings.Join(names, " ") != want {
		t.Errorf("got the variables %v, want %s", report.Variables, want)
	}
	for name, requests := range map[string]int{"repeat": 2, "concurrent": burstSize + 1} {
		mu.Lock()
		first, before := seen[1], len(seen) // seen[0] had a key without quotes
		mu.Unlock()
		effects := s.count()
		shell := exec.CommandContext(t.Context(), "sh", "-euc", strings.Join(report.probe(name).Reproduce, "\n"))
		shell.Env = []string{"PATH=" + os.Getenv("PATH"), "CHECK_AUTHORIZATION=a b'c", "CHECK_QUERY_SIG=s3cret", "CHECK_PATH=bot0123456789abcdef"}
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
		c := command("printf %s")
		c.add(literal(want).quoted(nil))
		if got, err := exec.Command("sh", "-c", string(c)).Output(); err != nil || string(got) != want {
			t.Fatalf("%s printed %q, %v", c, got, err)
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
	together(t, map[string]string{"as it is": "{{unique}}", "with spaces": "{{ unique }}"}, func(t *testing.T, tag string) {
		sent := make(chan string, 10)
		opts, _ := (&api{slot: noKeys, work: func(c *apiCall) reply {
			sent <- fmt.Sprint(c.Method, " ", c.URL.Path, " ", c.field("reference"), " ", c.field("key"), " ", c.key)
			return created(c.write())
		}}).open(t)
		text := `{"key":"{{key}}","reference":"r` + tag + `"}`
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
