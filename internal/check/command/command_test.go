package command

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/check"
	"github.com/retrylab/retrylab/internal/check/redact"
	"github.com/retrylab/retrylab/internal/proxy"
	"github.com/retrylab/retrylab/internal/scenario"
)

// checked runs only the named probes, or all if there are none.
func checked(t *testing.T, options Options, work func(client) bool, only ...string) (*Report, error) {
	options.Program, options.MaxWait = program(work), cmp.Or(options.MaxWait, 20*time.Second)
	if options.Next == nil {
		options.Next = proxy.Reply([]byte("{}"))
	}
	if len(only) > 0 {
		options.Skip = slices.DeleteFunc(ProbeNames(), func(name string) bool { return slices.Contains(only, name) })
	}
	c, err := New(options)
	if err != nil {
		return nil, err
	}
	return c.Run(t.Context())
}

// verdicts lists the probes that were run, such as "fail unsafe-resend, pass".
func verdicts(r *Report) string {
	var all []string
	for _, p := range r.Probes {
		words := string(p.Verdict)
		for _, f := range p.Findings {
			words += " " + string(f.Rule)
		}
		if p.Verdict != check.Skipped {
			all = append(all, words)
		}
	}
	return strings.Join(all, ", ")
}

func upstream(t *testing.T, handler http.HandlerFunc) http.Handler {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	next, err := proxy.NewUpstream(server.URL, false)
	if err != nil {
		t.Fatal(err)
	}
	return next
}

// together runs cases at once, whatever -parallel says, since they only wait.
func together[T any](t *testing.T, cases map[string]T, test func(*testing.T, T)) {
	t.Parallel()
	var running sync.WaitGroup
	for name, c := range cases {
		running.Go(func() { t.Run(name, func(t *testing.T) { test(t, c) }) })
	}
	running.Wait()
}

type verdictCase struct {
	probes, want string
	options      Options
	work         func(c client) bool
}

func wantVerdicts(t *testing.T, c verdictCase) {
	report, err := checked(t, c.options, c.work, strings.Fields(c.probes)...)
	if err != nil {
		t.Fatal(err)
	}
	passes := !strings.Contains(c.want, "fail") && !strings.Contains(c.want, "inconclusive")
	if got := verdicts(report); got != c.want || report.Passed != passes {
		t.Errorf("got %q, want %q\n%+v", got, c.want, report.Probes)
	}
}

// changed is a careful client of /orders with one change.
func changed(change func(c *client)) func(client) bool {
	return func(c client) bool {
		c = c.careful()
		change(&c)
		return c.post("/orders")
	}
}

func TestEachRuleCatchesAWrongProgram(t *testing.T) {
	brief := Options{MaxWait: minWait}
	together(t, map[string]verdictCase{
		"no key":         {"lost-reply server-error cut-body", "fail unsafe-resend, fail unsafe-resend, fail unsafe-resend", Options{}, changed(func(c *client) { c.key = nil })},
		"a new key":      {"no-answer slow-body", "fail unsafe-resend, fail unsafe-resend", Options{}, changed(func(c *client) { c.key = rand.Text })},
		"a long backoff": {"outage", "pass", brief, changed(func(c *client) { c.retries, c.wait = 5, always(time.Hour) })},
		"new ids too": {"lost-reply", "fail unsafe-resend", Options{}, changed(func(c *client) {
			c.key, c.body = rand.Text, func() string { return withID(`{"amount":1,"order":%q}`) }
		})},
		"a new key in the body": {"lost-reply", "fail unsafe-resend", Options{Keys: proxy.Keys{Path: "key"}}, changed(func(c *client) {
			c.key, c.body = nil, func() string { return withID(`{"key":%q}`) }
		})},
		"a time that is no key": {"lost-reply", "fail unsafe-resend", Options{}, changed(func(c *client) {
			c.key, c.body = nil, always(`{"at":"`+time.Now().Format(time.RFC3339Nano)+`"}`)
		})},
		"a time in the body": {"lost-reply", "fail changed-retry", Options{}, changed(func(c *client) {
			c.body = func() string { return fmt.Sprintf(`{"at":%d}`, time.Now().UnixNano()) }
		})},
		"ignores Retry-After": {"retry-after", "fail early-retry", Options{}, changed(func(c *client) { c.ignoreRetryAfter, c.wait = true, always(200*time.Millisecond) })},
		"retries a 400":       {"bad-request", "warn futile-retry", Options{}, changed(func(c *client) { c.retry400, c.wait = true, always(200*time.Millisecond) })},
		"never stops":         {"outage", "fail hammering no-backoff", Options{}, changed(func(c *client) { c.retries, c.wait = -1, nil })},
		"never retries":       {"lost-reply cut-body", "warn left-in-doubt, pass", Options{}, changed(func(c *client) { c.retries = 0 })},
		"no timeout":          {"no-answer slow-body", "warn no-timeout, warn no-timeout", brief, changed(func(c *client) { c.timeout = 0 })},
		"a slow retry":        {"lost-reply", "inconclusive", brief, changed(func(c *client) { c.wait = always(time.Hour) })},
		"one key for all": {"bad-request", "fail changed-retry, pass", Options{}, func(c client) bool {
			c = c.careful()
			return repeat(2, func(i int) bool { return c.with(fmt.Sprint(i)).post("/orders") })
		}},
		"several orders, with no key": {"lost-reply", "fail unsafe-resend", Options{}, func(c client) bool {
			c.retries = 1
			return repeat(3, func(i int) bool { return c.with(fmt.Sprint(i)).post("/orders") })
		}},
		"a PUT to a new id": {"lost-reply", "fail unsafe-resend", Options{}, func(c client) bool {
			first, second := "/orders/0"+rand.Text(), "/orders/0"+rand.Text()
			return c.do(http.MethodPut, first) || c.do(http.MethodPut, second)
		}},
		"a payment's auth is no sign-in": {"lost-reply", "pass, fail unsafe-resend", Options{}, func(c client) bool {
			c.retries = 1
			return c.careful().post("/orders") && c.post("/payments/auth")
		}},
		"a hedge with no key": {"no-answer", "fail unsafe-resend", Options{}, func(c client) bool { return c.hedged("/orders", time.Second) }},
	}, wantVerdicts)
}

func TestAPutThatKeepsItsIDNeedsNoKey(t *testing.T) {
	t.Parallel()
	wantVerdicts(t, verdictCase{"lost-reply", "pass", Options{}, func(c client) bool {
		c.retries = 1
		return c.do(http.MethodPut, "/orders/0"+rand.Text())
	}})
}

func TestAnOddProgramIsNotTakenForAWrongOne(t *testing.T) {
	const quick = "lost-reply bad-request"
	var started atomic.Bool
	bodyKey := changed(func(c *client) { c.key, c.body = nil, always(withID(`{"amount":1,"o":{"key":%q}}`)) })
	queryKey := func(c client) bool { c.retries = 1; return c.post("/orders?request_id=0" + rand.Text()) }
	together(t, map[string]verdictCase{
		"several calls": {quick, "pass, pass, pass, pass", Options{}, func(c client) bool {
			return c.careful().post("/orders") && c.careful().post(withID("/orders/%s/pay"))
		}},
		"the same purchase twice": {quick, "pass, pass", Options{}, func(c client) bool {
			return repeat(2, func(int) bool { return c.careful().post("/orders") })
		}},
		"twice, with no key and no retry": {"lost-reply retry-after", "warn left-in-doubt, pass", Options{}, func(c client) bool {
			return repeat(2, func(int) bool { return c.post("/orders") })
		}},
		"twice under one key, with no retry": {"retry-after", "pass", Options{}, func(c client) bool {
			c.key = always(rand.Text())
			return repeat(2, func(int) bool { return c.post("/orders") })
		}},
		"twice, and a retry that cannot be told": {"lost-reply", "inconclusive", Options{}, func(c client) bool {
			c.retries = 1
			return repeat(2, func(int) bool { return c.post("/orders") })
		}},
		"many at once": {quick, "pass, pass", Options{}, func(c client) bool {
			var all sync.WaitGroup
			for i := range 20 {
				all.Go(func() { c.careful().with(fmt.Sprint(i)).post("/orders") })
			}
			all.Wait()
			return true
		}},
		"polling": {"outage retry-after", "pass, pass", Options{}, func(c client) bool {
			return repeat(15, func(int) bool { return c.do(http.MethodGet, "/status") })
		}},
		"a write, then polling": {quick, "pass, pass", Options{}, func(c client) bool {
			return c.careful().post("/orders") && repeat(15, func(int) bool { return c.do(http.MethodGet, "/orders/1") })
		}},
		"a slow start": {"no-answer retry-after bad-request", "inconclusive, inconclusive, inconclusive", Options{MaxWait: minWait}, func(c client) bool {
			c.retries, c.retry400, c.wait = 1, true, always(time.Hour)
			if started.Swap(true) {
				time.Sleep(2 * time.Second)
			}
			return c.post("/orders")
		}},
		"a lookup":              {"lost-reply", "pass", Options{}, func(c client) bool { return c.post("/v1/orders") || c.do(http.MethodGet, "/v1/orders?ref=1") }},
		"a report of a failure": {"lost-reply", "inconclusive", Options{}, func(c client) bool { return c.post("/rpc") || c.with(`{"amount":0}`).post("/rpc") }},
		"a corrected request":   {"bad-request", "pass", Options{}, func(c client) bool { return c.post("/orders") || c.with(`{"amount":1}`).post("/orders") }},
		"a PUT with no key":     {quick, "pass, pass", Options{}, func(c client) bool { c.retries = 1; return c.do(http.MethodPut, "/orders/1") }},
		"a key in the body":     {quick, "pass, pass", Options{Keys: proxy.Keys{Path: "o.key"}}, bodyKey},
		"an unnamed body key":   {"lost-reply", "inconclusive unsafe-resend", Options{}, bodyKey},
		"a key in the query":    {quick, "pass, pass", Options{Keys: proxy.Keys{Path: "request_id"}}, queryKey},
		"an unnamed query key":  {"lost-reply", "inconclusive unsafe-resend", Options{}, queryKey},
		"a second path":         {quick, "inconclusive, pass", Options{}, func(c client) bool { return c.post("/v2/orders") || c.post("/v1/orders") }},
		"an unnamed header":     {"lost-reply", "inconclusive unsafe-resend", Options{}, changed(func(c *client) { c.header = "Idempotency-Token" })},
		"a named header":        {quick, "pass, pass", Options{Keys: proxy.Keys{Header: "op-id"}}, changed(func(c *client) { c.header = "Op-Id" })},
		"a long body":           {quick, "pass, pass", Options{}, changed(func(c *client) { c.timeout, c.body = 0, always(strings.Repeat("x", 2<<20)) })},
		"a sign-in": {quick, "pass, pass", Options{}, func(c client) bool {
			c.retries = 1
			return c.post("/oauth/token") && c.careful().post("/orders")
		}},
	}, wantVerdicts)
}

func TestATokenRefreshIsNoRetryOfItsOwn(t *testing.T) {
	t.Parallel()
	next := upstream(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("token") == "old" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	wantVerdicts(t, verdictCase{"lost-reply server-error", "pass, pass", Options{Next: next}, func(c client) bool {
		order := c.careful()
		return order.post("/orders?token=old") || (c.post("/refresh") && order.post("/orders?token=new"))
	}})
}

func TestOfARedirectedCallOnlyTheEndIsProbed(t *testing.T) {
	t.Parallel()
	next := upstream(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/old" {
			http.Redirect(w, r, "/orders", http.StatusTemporaryRedirect)
		}
	})
	wantVerdicts(t, verdictCase{"lost-reply", "pass", Options{Next: next}, func(c client) bool { return c.careful().post("/old") }})
}

func TestAPolicyIsMeasuredAndItsLaneCanBePlayed(t *testing.T) {
	t.Parallel()
	const wait, timeout = 200, 1000
	var runs atomic.Int64
	report, err := checked(t, Options{}, changed(func(c *client) {
		c.wait = always(time.Duration(wait+150*runs.Add(1)) * time.Millisecond) // another in each run, like jitter
	}))
	if err != nil {
		t.Fatal(err)
	}
	m := report.Calls[0]
	if report.Count(check.Pass) != len(probes()) || m.Call != "POST /orders" || *m.Attempts != 3 || m.Jitter == nil || !*m.Jitter || !*m.HonorsRetryAfter || !*m.KeepsKey ||
		len(m.Waits) != 2 || m.Waits[0].Min < wait || *m.Timeout < timeout/2 || *m.Timeout > 2*timeout || strings.Join(m.RetriesOn, " ") != "reset timeout 409 429 502 503" {
		t.Errorf("%s\n%v", verdicts(report), m.Summary)
	}
	if client := laneIn(t, m).Settings.Client; client.Attempts != 3 || client.Key != "per-intent" || !strings.HasSuffix(string(client.Backoff.Kind), "jitter") {
		t.Error(m.Lane)
	}
}

func TestTheLaneOfACallWithNoKeyIsNotRefusedByTheShop(t *testing.T) {
	type want struct{ key, store string }
	together(t, map[string]string{"a write": http.MethodPost, "a read": http.MethodGet}, func(t *testing.T, method string) {
		report, err := checked(t, Options{}, func(c client) bool { return c.do(method, "/orders") }, outage)
		if err != nil {
			t.Fatal(err)
		}
		settings := laneIn(t, report.Calls[0]).Settings
		wanted := map[string]want{http.MethodPost: {"none", "none"}, http.MethodGet: {"per-intent", "atomic"}}[method]
		if got := (want{string(settings.Client.Key), string(settings.Orders.Idempotency)}); got != wanted {
			t.Errorf("%v, want %v\n%s", got, wanted, report.Calls[0].Lane)
		}
	})
}

func laneIn(t *testing.T, m Call) scenario.Lane {
	s, err := scenario.Parse("pasted.yaml", []byte("load: {rate: 1, duration: 1s}\nlanes:\n"+m.Lane), scenario.Options{})
	if err != nil {
		t.Fatalf("%v\n%s", err, m.Lane)
	}
	return s.Lanes[0]
}

func TestAHedgeIsNotTakenForATimeout(t *testing.T) {
	t.Parallel()
	report, err := checked(t, Options{}, func(c client) bool {
		c.key = always(rand.Text())
		return c.hedged("/orders", time.Second)
	}, noAnswer, slowBody, outage)
	if err != nil {
		t.Fatal(err)
	}
	if m := report.Calls[0]; verdicts(report) != "pass, pass, pass" || m.Timeout != nil || m.HedgeAfter == nil || *m.HedgeAfter < 500 || laneIn(t, m).Settings.Client.Hedge == nil {
		t.Errorf("%s\n%v", verdicts(report), m.Summary)
	}
}

func TestTheNearestBackoffIsFound(t *testing.T) {
	const ms = time.Millisecond
	for want, samples := range map[string][][]time.Duration{
		"{kind: none}":                                  {{ms, 30 * ms}, {2 * ms}},
		"{kind: constant, base: 500ms}":                 {{501 * ms, 560 * ms}, {503 * ms}},
		"{kind: exponential, base: 1s, cap: 4s}":        {{1002 * ms}, {2003 * ms}, {4001 * ms}, {4002 * ms}},
		"{kind: exponential, base: 500ms, cap: 2s}":     {{ms}, {1001 * ms}, {2001 * ms}},
		"{kind: equal-jitter, base: 100ms, cap: 190ms}": {{55 * ms, 100 * ms}, {120 * ms, 190 * ms}},
		"{kind: full-jitter, base: 95ms, cap: 190ms}":   {{5 * ms, 80 * ms}, {20 * ms, 190 * ms}},
	} {
		if got := nearestBackoff(samples, strings.Contains(want, "jitter")); got != want {
			t.Errorf("%s, want %s", got, want)
		}
	}
}

func TestWithNoUpstreamAllProbesShareOneWait(t *testing.T) {
	t.Parallel()
	var running, most atomic.Int64
	began := time.Now()
	_, err := checked(t, Options{MaxWait: minWait}, func(c client) bool {
		most.Store(max(most.Load(), running.Add(1)))
		defer running.Add(-1)
		c.retries, c.wait = 1, always(time.Hour) // it uses up the time in all probes but one
		return c.post("/orders")
	})
	if took := time.Since(began); err != nil || took > minWait+5*time.Second || most.Load() < int64(len(probes())) {
		t.Errorf("%v after %s, with %d runs at once", err, took, most.Load())
	}
}

func TestWithAnUpstreamRunsGoInTurnAfterAWarning(t *testing.T) {
	t.Parallel()
	var warned atomic.Bool
	var running, writes atomic.Int64
	options := Options{
		Progress: func(step string) { warned.CompareAndSwap(false, strings.Contains(step, "several times")) },
		Next: upstream(t, func(w http.ResponseWriter, _ *http.Request) {
			if writes.Add(1); !warned.Load() {
				t.Error("a write came before the warning")
			}
			w.WriteHeader(http.StatusNoContent)
		}),
	}
	options.Strict = true
	report, err := checked(t, options, func(c client) bool {
		if running.Add(1) > 1 {
			t.Error("two runs at once")
		}
		defer running.Add(-1)
		return c.careful().post("/orders")
	}, lostReply, cutBody, badRequest)
	if err != nil {
		t.Fatal(err)
	}
	// An answer with no body cannot be cut, and --strict fails a probe that was not run.
	if verdicts(report) != "pass, pass" || writes.Load() != 3 || report.Passed || !report.Failed() {
		t.Errorf("%d writes: %+v", writes.Load(), report)
	}
}

func TestWhatCannotBeProbedIsAnErrorWithItsCause(t *testing.T) {
	var other proxy.Match
	_ = other.UnmarshalText([]byte("POST /other"))
	down, _ := proxy.NewUpstream("http://127.0.0.1:1", false)
	order := func(c client) bool { c.post("/orders"); return true }
	type errorCase struct {
		want    string
		options Options
		work    func(client) bool
	}
	together(t, map[string]errorCase{
		"no request": {"made no request", Options{}, func(client) bool { return true }},
		"fails":      {"exit status 1 after request 1, POST /orders, which got 200", Options{}, func(c client) bool { return !c.post("/orders") }},
		"hangs":      {"still at work after 3s", Options{MaxWait: minWait}, func(c client) bool { <-c.ctx.Done(); return false }},
		"no match":   {"fits none", Options{Matches: proxy.Matches{other}}, order},
		"down":       {"the upstream failed at POST /orders: connect: connection refused", Options{Next: down}, order},
		"refused":    {"POST /orders got 404 with no fault", Options{Next: upstream(t, http.NotFound)}, order},
		"no time":    {"--max-wait must be", Options{MaxWait: time.Second}, order},
		"many calls": {"11 distinct calls", Options{}, func(c client) bool { return repeat(11, func(i int) bool { return c.post("/" + string(rune('a'+i))) }) }},
	}, func(t *testing.T, c errorCase) {
		if _, err := checked(t, c.options, c.work); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Error(err)
		}
	})
}

func TestAServicesRetriesAfterTheCommandHasEndedAreJudged(t *testing.T) {
	t.Parallel()
	var background sync.WaitGroup
	defer background.Wait()
	wantVerdicts(t, verdictCase{"lost-reply server-error", "fail unsafe-resend, fail unsafe-resend", Options{Listen: "127.0.0.1:0"}, func(c client) bool {
		c = c.careful()
		c.ctx, c.key, c.wait = context.WithoutCancel(c.ctx), rand.Text, always(300*time.Millisecond)
		background.Go(func() { c.post("/charges") })
		return true
	}})
}

func TestAProgramsLastWordsHoldNoSecret(t *testing.T) {
	request := httptest.NewRequest(http.MethodPost, "/?k=inquery", nil)
	request.SetBasicAuth("someone", "hunter2")
	var known redact.Secrets
	known.AddRequest(request.URL, request.Header)
	for line, want := range map[string]string{
		"KeyError: 'id'":                              "KeyError: 'id'",
		"bad login hunter2 or inquery":                "bad login *** or ***",
		"> Authorization: Bearer abc":                 "> Authorization: Bearer ***",
		`sent {"card": 4242}`:                         "sent ***",
		"sent card=4242&cvc=123":                      "sent card=***",
		"no such key sk_test_4eC39HqLyjWDarjtT1zdp7":  "no such key ***",
		"GET http://me:pw@localhost/a?b=c \x1b[2Jend": "GET http:***localhost/a*** \ufffd[2Jend",
	} {
		if got := lastWords("1\n2\n3\n"+line+"\n", &known); !strings.HasSuffix(got, ":\n  2\n  3\n  "+want) {
			t.Errorf("%q, want %q", got, want)
		}
	}
}
