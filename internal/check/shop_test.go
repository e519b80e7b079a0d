package check

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A convention is how a correct endpoint answers.
type convention struct {
	created, replayed, reused int
	waits                     bool // for a request in progress, instead of answering 409
	quotedKeys                bool
	form                      bool
}

var (
	ours   = convention{created: 201, replayed: 200, reused: 409, waits: true}
	stripe = convention{created: 200, replayed: 200, reused: 400, form: true}
	ietf   = convention{created: 201, replayed: 201, reused: 422, quotedKeys: true}
)

type flaw string

const (
	ignoresKeys     flaw = "keys ignored"
	checkThenInsert flaw = "check-then-insert"
	noComparison    flaw = "no comparison of bodies"
	sharedKeys      flaw = "keys shared between users"
	hiddenEffect    flaw = "the same answer with two effects"
	contentAsKey    flaw = "content as the key"
	comparesBytes   flaw = "bytes compared"
	stuckKey        flaw = "a key stuck after a hang-up"
	spoiledKey      flaw = "a key that gets 500 after a hang-up"
	forgottenKey    flaw = "a key freed after a hang-up, with its effect kept"
)

// A shop is an endpoint with one convention and at most one flaw.
type shop struct {
	convention
	flaw    flaw
	work    time.Duration
	counted string // a file that holds the number of effects
	// awaitHangUp makes the next write go on until its caller has left.
	awaitHangUp atomic.Bool

	mu      sync.Mutex
	records map[string]*record
	effects int
}

type record struct {
	content string
	id      int
	done    chan struct{}
}

// openShop returns options that check the shop with a second user and a count.
func openShop(t *testing.T, c convention, f flaw) (*shop, Options) {
	t.Helper()
	s := &shop{convention: c, flaw: f, work: 20 * time.Millisecond, records: map[string]*record{}, counted: writeFile(t, "0")}
	opts := serve(t, s.ServeHTTP)
	opts.Headers = []string{"Authorization: Bearer first-users-token"}
	opts.OtherUser = []string{"Authorization: Bearer second-users-token"}
	opts.CountCmd = fmt.Sprintf("cat '%s'", s.counted)
	if runtime.GOOS == "windows" {
		opts.CountCmd = fmt.Sprintf(`type "%s"`, s.counted)
	}
	if c.form {
		opts.BodyFile = writeFile(t, "amount=1200&currency=usd\r\n")
	}
	return s, opts
}

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	content, valid := s.decode(r)
	key := r.Header.Get("Idempotency-Key")
	if !valid || key == "" || s.quotedKeys && !strings.HasPrefix(key, `"`) {
		http.Error(w, "invalid", http.StatusBadRequest)
		return
	}
	if s.flaw == contentAsKey {
		key = content
	}
	if s.flaw != sharedKeys {
		key += r.Header.Get("Authorization")
	}
	s.mu.Lock()
	old, mine := s.records[key], &record{content: content, done: make(chan struct{})}
	if old == nil && s.flaw != checkThenInsert && s.flaw != ignoresKeys {
		s.records[key] = mine
	}
	s.mu.Unlock()
	if old != nil {
		s.replay(w, old, content)
		return
	}
	if s.awaitHangUp.Swap(false) {
		<-r.Context().Done()
	}
	time.Sleep(s.work)
	left := r.Context().Err() != nil
	if left && s.flaw == stuckKey {
		return
	}
	if left && s.flaw == spoiledKey {
		close(mine.done)
		return
	}
	mine.id = s.effect()
	s.mu.Lock()
	if s.flaw == checkThenInsert {
		s.records[key] = mine
	} else if left && s.flaw == forgottenKey {
		delete(s.records, key)
	}
	s.mu.Unlock()
	close(mine.done)
	w.WriteHeader(s.created)
	fmt.Fprintf(w, `{"id":"O%d"}`, mine.id)
}

func (s *shop) replay(w http.ResponseWriter, old *record, content string) {
	if old.content != content && s.flaw != noComparison {
		http.Error(w, "key reused", s.reused)
		return
	}
	if s.waits {
		<-old.done
	}
	select {
	case <-old.done:
	default:
		http.Error(w, "in progress", http.StatusConflict)
		return
	}
	if old.id == 0 {
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	if s.flaw == hiddenEffect {
		s.effect()
	}
	w.WriteHeader(s.replayed)
	fmt.Fprintf(w, `{"id":"O%d"}`, old.id)
}

func (s *shop) decode(r *http.Request) (content string, valid bool) {
	data, _ := io.ReadAll(r.Body)
	if s.form {
		form, err := url.ParseQuery(string(data))
		return form.Encode(), err == nil && form.Get("currency") == "usd" && r.Header.Get("Content-Type") == formType
	}
	var order map[string]any
	valid = json.Unmarshal(data, &order) == nil && order["invalid"] == nil && r.Header.Get("Content-Type") == jsonType
	if s.flaw == comparesBytes {
		return string(data), valid
	}
	return fmt.Sprint(order), valid
}

// effect overwrites the count in place: it never gets shorter, so a reader never finds it empty.
func (s *shop) effect() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.effects++
	if file, err := os.OpenFile(s.counted, os.O_WRONLY, 0); err == nil {
		fmt.Fprint(file, s.effects)
		file.Close()
	}
	return s.effects
}

func (s *shop) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.effects
}

func options(address string) Options {
	return Options{URL: address, IDPath: "id", Timeout: 30 * time.Second, Patience: 5 * time.Second}
}

func serve(t *testing.T, handler http.HandlerFunc) Options {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return options(server.URL + "/orders")
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func prepare(t *testing.T, opts Options) *Check {
	t.Helper()
	c, err := New(opts)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func run(t *testing.T, opts Options) *Report {
	t.Helper()
	report, err := prepare(t, opts).Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func (r *Report) String() string {
	var b strings.Builder
	_ = r.WriteText(&b, false)
	return b.String()
}

func (r *Report) probe(name string) Result {
	for _, result := range r.Probes {
		if result.Name == name {
			return result
		}
	}
	panic("no probe named " + name)
}

// wantVerdicts expects Pass of each probe that want leaves out, or Skipped if it needs a flag of its own.
func wantVerdicts(t *testing.T, report *Report, want map[string]Verdict) {
	t.Helper()
	for _, p := range probes() {
		verdict, listed := want[p.name]
		if !listed && slices.Contains([]string{"other-operation", "stored-refusal", "downstream-fails"}, p.name) {
			verdict = Skipped
		} else if !listed {
			verdict = Pass
		}
		if got := report.probe(p.name).Verdict; got != verdict {
			t.Fatalf("%s: got %s, want %s\n%s", p.name, got, verdict, report)
		}
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got the error %v, want one with %q", err, part)
	}
}

// together runs cases at the same time, however few cores there are: they spend it waiting.
func together[Case any](t *testing.T, cases map[string]Case, test func(*testing.T, Case)) {
	var all sync.WaitGroup
	for name, c := range cases {
		all.Go(func() { t.Run(name, func(t *testing.T) { test(t, c) }) })
	}
	all.Wait()
}
