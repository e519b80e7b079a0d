package check

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/check/fields"
)

// An api is an endpoint whose every habit can be replaced. With none replaced it is correct: it
// scopes keys to a user and a path, compares bodies, and replays 201 with an id.
type api struct {
	// slot names the place of a request's key in the store.
	slot func(*apiCall) string
	// refuse may answer a request with a new key. The key then stays free, unless storesRefusals.
	refuse func(*apiCall) *reply
	// work makes the write and its answer. An answer of 500 frees the key, unless storesRefusals.
	work           func(*apiCall) reply
	replay         func(first reply) reply
	busy, mismatch *reply
	ignoresBodies  bool
	storesRefusals bool

	effects *shop
	mu      sync.Mutex
	stored  map[string]*storedReply
	numbers map[string]int
}

type apiCall struct {
	*http.Request
	api             *api
	body, key, user string
}

type reply struct {
	status int
	body   string
	header map[string]string
}

type storedReply struct {
	content string
	reply   *reply // nil during the work
}

func (c *apiCall) field(path string) string { return fields.Path(path).Get(c.body) }

// next counts from 1 under each name.
func (c *apiCall) next(name string) int {
	c.api.mu.Lock()
	defer c.api.mu.Unlock()
	c.api.numbers[name]++
	return c.api.numbers[name]
}

// write has an effect, and returns its number.
func (c *apiCall) write() int { return c.api.effects.effect() }

func created[ID string | int](id ID) reply {
	return reply{status: http.StatusCreated, body: fmt.Sprintf(`{"id":"%v"}`, id)}
}

// open returns options with every input but a dependency and a count.
func (a *api) open(t *testing.T) (opts Options, countCmd string) {
	t.Helper()
	var counted Options
	a.effects, counted = openShop(t, ours, "")
	a.stored, a.numbers = map[string]*storedReply{}, map[string]int{}
	opts = serve(t, a.ServeHTTP)
	opts.Headers, opts.OtherUser, opts.OtherURL = counted.Headers, counted.OtherUser, "/refunds"
	opts.InvalidBodyFile = writeFile(t, `{"invalid":1}`)
	return opts, counted.CountCmd
}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	answer := a.answer(&apiCall{r, a, string(data), r.Header.Get("Idempotency-Key"), r.Header.Get("Authorization")})
	w.Header()["Content-Type"] = nil
	for name, value := range answer.header {
		w.Header().Set(name, value)
	}
	w.WriteHeader(answer.status)
	fmt.Fprint(w, answer.body)
}

func (a *api) answer(c *apiCall) reply {
	slot := c.user + c.URL.Path + c.key
	if a.slot != nil {
		slot = a.slot(c)
	}
	mine := &storedReply{content: canonical(c.body)}
	a.mu.Lock()
	old := *cmp.Or(a.stored[slot], mine)
	a.stored[slot] = cmp.Or(a.stored[slot], mine)
	isNew := a.stored[slot] == mine
	a.mu.Unlock()
	switch {
	case isNew:
	case old.content != mine.content && !a.ignoresBodies:
		return *cmp.Or(a.mismatch, &reply{status: http.StatusUnprocessableEntity})
	case old.reply == nil:
		return *cmp.Or(a.busy, &reply{status: http.StatusConflict})
	case a.replay != nil:
		return a.replay(*old.reply)
	default:
		return *old.reply
	}
	answer := a.execute(c)
	a.mu.Lock()
	defer a.mu.Unlock()
	if mine.reply = &answer; answer.status >= http.StatusBadRequest && !a.storesRefusals {
		delete(a.stored, slot)
	}
	return answer
}

func (a *api) execute(c *apiCall) reply {
	if strings.Contains(c.body, "invalid") {
		return reply{status: http.StatusBadRequest, body: "the body is wrong"}
	}
	if a.refuse != nil {
		if refusal := a.refuse(c); refusal != nil {
			return *refusal
		}
	}
	time.Sleep(40 * time.Millisecond) // so that repeats meet the work
	if a.work != nil {
		return a.work(c)
	}
	return created(c.write())
}

// A shape is an endpoint, the flags to check it with, and what the report must say.
type shape struct {
	api     *api
	body    string
	counted bool
	flags   func(*testing.T, *Options)
	// want has each verdict but Pass, and Skipped for downstream-fails.
	want verdicts
	says []string
}

func (s shape) check(t *testing.T) *Report {
	t.Helper()
	opts, countCmd := s.api.open(t)
	if s.body != "" {
		opts.BodyFile = writeFile(t, s.body)
	}
	if s.counted {
		opts.CountCmd = countCmd
	}
	if s.flags != nil {
		s.flags(t, &opts)
	}
	report := run(t, opts)
	t.Log(report)
	want := verdicts{"other-operation": Pass, "stored-refusal": Pass}
	maps.Copy(want, s.want)
	wantVerdicts(t, report, want)
	var details []string
	for _, result := range report.Probes {
		details = append(details, result.Detail)
	}
	for _, part := range s.says {
		if !strings.Contains(strings.Join(details, "\n"), part) {
			t.Errorf("the report does not say %q", part)
		}
	}
	return report
}

// stopsAfter has the verdicts of the first two probes, after which no other is run.
func stopsAfter(repeat, newKey Verdict) verdicts {
	want := verdicts{}
	for _, name := range probeNames() {
		want[name] = Skipped
	}
	want["repeat"], want["new-key"] = repeat, newKey
	return want
}
