package check

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"
	"uuid"

	"github.com/retrylab/retrylab/internal/proxy"
)

// A bank is the address at which an endpoint calls its dependency.
type bank string

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// call sends a request once, and reports whether it was answered.
func (b bank) call(method, path, key, body string) bool {
	r, _ := http.NewRequest(method, "http://"+string(b)+path, strings.NewReader(body))
	r.Header.Set("Idempotency-Key", key)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(r)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return err == nil
}

func (b bank) charge(key string) bool {
	return b.call("POST", "/v1/charges", key, `{"card":"hunter2"}`)
}

func TestALostReplyOfTheDependency(t *testing.T) {
	t.Parallel()
	type endpoint struct {
		// pay reports whether the order can be made.
		pay            func(bank, *apiCall) bool
		storesRefusals bool
		keyPath        string
		verdict        Verdict
		says           string
	}
	keyInBody := func(b bank, c *apiCall) bool { return b.call("POST", "/v1/charges", "", `{"token":"`+c.key+`"}`) }
	together(t, map[string]endpoint{
		"its key is passed on": {pay: func(b bank, c *apiCall) bool { return b.charge(c.key) }, verdict: Pass, says: "All 2 attempts of the call had one key"},
		"a new key for each call": {pay: func(b bank, _ *apiCall) bool { return b.charge(uuid.NewV4().String()) },
			verdict: Fail, says: "with a new key"},
		"a new key for each request": {pay: func(b bank, _ *apiCall) bool {
			key := uuid.NewV4().String()
			paid := b.charge(key)
			return paid || b.charge(key)
		},
			verdict: Fail, says: "with a new key"},
		"one key for every write": {pay: func(b bank, _ *apiCall) bool { return b.charge("constant") }, verdict: Warn, says: "An earlier write gave"},
		"no key":                  {pay: func(b bank, _ *apiCall) bool { return b.charge("") }, verdict: Fail, says: "--dependency-key-header"},
		"a commit before the call": {pay: func(b bank, c *apiCall) bool {
			if !b.charge(c.key) {
				c.write()
				return false
			}
			return true
		}, verdict: Fail, says: "moved by 3, where 2 was right"},
		"the error is stored":     {pay: func(b bank, _ *apiCall) bool { return b.charge("") }, storesRefusals: true, verdict: Warn, says: "was not repeated"},
		"a key in the body":       {pay: keyInBody, verdict: Inconclusive, says: "--dependency-key-path"},
		"a named key in the body": {pay: keyInBody, keyPath: "token", verdict: Pass, says: "had one key"},
		"a changed body": {pay: func(b bank, c *apiCall) bool { return b.call("POST", "/pay", c.key, fmt.Sprint(c.next("body"))) },
			verdict: Warn, says: "another body"},
		"a token first": {pay: func(b bank, c *apiCall) bool { return b.call("POST", "/oauth/token", "", "") && b.charge(c.key) },
			verdict: Pass, says: "POST /v1/charges"},
		"a login first": {pay: func(b bank, c *apiCall) bool { return b.call("POST", "/v1/login", "", "") && b.charge(c.key) },
			verdict: Pass, says: "POST /v1/login looks like a sign-in"},
		"a card's authorization alone": {pay: func(b bank, _ *apiCall) bool { return b.call("POST", "/payments/auth", "", "") },
			verdict: Fail, says: "POST /payments/auth"},
		"the second of two calls is unsafe": {pay: func(b bank, c *apiCall) bool {
			return b.charge(c.key) && b.call("POST", fmt.Sprintf("/charges/%d/capture", c.next("id")), "", "")
		}, verdict: Fail, says: "POST /charges/*/capture"},
		"two charges, each with its key": {pay: func(b bank, c *apiCall) bool { return b.charge(c.key+"a") && b.charge(c.key+"b") },
			verdict: Pass, says: "no more operations than usual"},
		"two charges with new keys": {pay: func(b bank, _ *apiCall) bool {
			return b.charge(uuid.NewV4().String()+"a") && b.charge(uuid.NewV4().String()+"b")
		},
			verdict: Fail, says: "3 operations, where a write needs 2"},
		"a lost charge is cancelled": {pay: func(b bank, _ *apiCall) bool {
			paid := b.charge(uuid.NewV4().String())
			return paid || !b.call("POST", "/cancel", "", "")
		}, verdict: Warn, says: "its POST /cancel undid the first"},
		"only a read":           {pay: func(b bank, _ *apiCall) bool { return b.call("GET", "/rates", "", "") }, verdict: Pass, says: "GET /rates"},
		"a worker with one key": {pay: func(b bank, c *apiCall) bool { return later(func() bool { return b.charge(c.key) }) }, verdict: Pass, says: "had one key"},
		"a worker with new keys": {pay: func(b bank, _ *apiCall) bool { return later(func() bool { return b.charge(uuid.NewV4().String()) }) },
			verdict: Fail, says: "with a new key"},
		"no call": {pay: func(bank, *apiCall) bool { return true }, verdict: Inconclusive, says: "made no call"},
	}, func(t *testing.T, e endpoint) {
		b := bank(freeAddress(t))
		opts, countCmd := (&api{storesRefusals: e.storesRefusals, work: func(c *apiCall) reply {
			if !e.pay(b, c) {
				return reply{status: http.StatusInternalServerError}
			}
			return created(c.write())
		}}).open(t)
		opts.CountCmd, opts.DependencyKeyPath, opts.Patience = countCmd, e.keyPath, 3*time.Second
		opts.Dependency = &Dependency{Listen: string(b), Next: proxy.Reply([]byte("{}"))}
		result := playOnly(t, "downstream-fails", opts)
		wantResult(t, result, e.verdict, e.says)
		if strings.Contains(fmt.Sprint(result), "hunter2") {
			t.Errorf("a body of the dependency's is in %v", result)
		}
	})
}

// later makes up to five attempts in the background.
func later(attempt func() bool) bool {
	go func() {
		for range 5 {
			if time.Sleep(400 * time.Millisecond); attempt() {
				return
			}
		}
	}()
	return true
}
