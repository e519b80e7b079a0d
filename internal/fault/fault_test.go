package fault_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"reflect"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/timing"
)

// host is all that a plain HTTP/1.1 server must add to play faults.
type host struct {
	w http.ResponseWriter
	r *http.Request
}

func (host) Fired(int)                                    {}
func (h host) Delay(d time.Duration) error                { return timing.Sleep(h.r.Context(), d) }
func (host) WriteError(w http.ResponseWriter, status int) { w.WriteHeader(status) }

func (h host) Reset() {
	if conn, _, err := http.NewResponseController(h.w).Hijack(); err == nil {
		_ = conn.(*net.TCPConn).SetLinger(0)
		_ = conn.Close()
	}
}

func planOf(idle time.Duration, actions ...fault.Action) (plan fault.Plan) {
	for index, action := range actions {
		plan.Add(fault.Drawn{Index: index, Action: action}, idle)
	}
	return plan
}

// proxy plays a fault in front of a reverse proxy to upstream, and returns its URL.
func proxy(t *testing.T, action fault.Action, upstream http.HandlerFunc) string {
	behind := httptest.NewServer(upstream)
	t.Cleanup(behind.Close)
	target, _ := url.Parse(behind.URL)
	plan := planOf(time.Hour, action)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		plan.Serve(w, r, httputil.NewSingleHostReverseProxy(target), host{w, r})
	}))
	t.Cleanup(front.Close)
	return front.URL
}

func actionOf(kind fault.Kind) fault.Action { return kind.Descriptor().Action }

func delayOf(d time.Duration) fault.Action {
	return fault.DelayAction{For: timing.Latency{P50: timing.Duration(d)}}
}

func TestEachFaultActsInFrontOfAnyHandler(t *testing.T) {
	type outcome struct {
		handled          bool
		status           int
		retryAfter, body string
		end              string
	}
	const pause = 20 * time.Millisecond
	for name, c := range map[string]struct {
		action fault.Action
		want   outcome
		least  time.Duration
	}{
		"delay":            {delayOf(pause), outcome{true, 200, "", "abcdef", "whole"}, pause},
		"status":           {fault.StatusAction{Status: 429, RetryAfter: timing.Duration(2 * time.Second)}, outcome{false, 429, "2", "", "whole"}, 0},
		"status, handled":  {fault.StatusAction{Status: 502, Handled: true}, outcome{true, 502, "", "", "whole"}, 0},
		"drop-request":     {actionOf(fault.DropRequest), outcome{end: "silence"}, 0},
		"drop-response":    {actionOf(fault.DropResponse), outcome{handled: true, end: "silence"}, 0},
		"reset":            {actionOf(fault.Reset), outcome{handled: true, end: "broken"}, 0},
		"stale-connection": {actionOf(fault.StaleConnection), outcome{end: "broken"}, 0},
		"drip":             {fault.DripAction{Every: timing.Duration(pause)}, outcome{true, 200, "", "abcdef", "whole"}, 6 * pause},
		"cut-body":         {actionOf(fault.CutBody), outcome{true, 200, "", "abc", "broken"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var handled atomic.Bool
			address := proxy(t, c.action, func(w http.ResponseWriter, _ *http.Request) {
				handled.Store(true)
				_, _ = io.WriteString(w, "abcdef")
			})
			client := http.Client{Timeout: time.Minute}
			if c.want.end == "silence" {
				client.Timeout = time.Second
			}
			began, got := time.Now(), outcome{end: "whole"}
			response, err := client.Post(address, "text/plain", strings.NewReader("request"))
			if err == nil {
				defer response.Body.Close()
				var body []byte
				body, err = io.ReadAll(response.Body)
				got.status, got.retryAfter, got.body = response.StatusCode, response.Header.Get("Retry-After"), string(body)
			}
			if errors.Is(err, context.DeadlineExceeded) {
				got.end = "silence"
			} else if err != nil {
				got.end = "broken"
			}
			if got.handled = handled.Load(); got != c.want || time.Since(began) < c.least {
				t.Errorf("%+v after %s, %v", got, time.Since(began), err)
			}
		})
	}
}

func TestADripSendsWhatAHandlerStreamsBeforeTheHandlerEnds(t *testing.T) {
	address := proxy(t, fault.DripAction{Every: 1}, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "ab")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	response, err := (&http.Client{Timeout: time.Minute}).Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if _, err := io.ReadFull(response.Body, make([]byte, 2)); err != nil {
		t.Error(err)
	}
}

func TestACutBodyIsNeverWholeEvenIfItIsEmpty(t *testing.T) {
	response, err := http.Get(proxy(t, actionOf(fault.CutBody), func(http.ResponseWriter, *http.Request) {}))
	if err == nil {
		defer response.Body.Close()
		t.Errorf("got %s", response.Status)
	}
}

func TestDelaysAddUpAndTheFirstOtherFaultThatCanActDoes(t *testing.T) {
	stale := fault.StaleConnectionAction{After: timing.Duration(time.Second)}
	for idle, first := range map[time.Duration]int{time.Second: 3, time.Minute: 2} {
		plan := planOf(idle, delayOf(1), actionOf(fault.RefuseConnect), stale, actionOf(fault.Reset), actionOf(fault.Crash), delayOf(2))
		if plan.Delay() != 3 || plan.First.Index != first {
			t.Errorf("after %s idle: %+v", idle, plan)
		}
	}
}

func TestADialIsRefusedOrStalls(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	for kind, want := range map[fault.Kind]error{fault.RefuseConnect: syscall.ECONNREFUSED, fault.StallConnect: context.DeadlineExceeded} {
		if err := actionOf(kind).(fault.InDialer).Dial(ctx); !errors.Is(err, want) {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

func TestEveryDescriptorActsSomewhereAndHasAKeyForEachField(t *testing.T) {
	for _, d := range fault.All() {
		switch d.Action.(type) {
		case fault.Delaying, fault.OnRequest, fault.InDialer, fault.InSocket, fault.InWork, fault.AtCommit:
		default:
			t.Errorf("%s acts nowhere", d.Kind)
		}
		var fields, keys []string
		for field := range reflect.TypeOf(d.Action).Fields() {
			if !field.Anonymous {
				fields = append(fields, field.Tag.Get("json"))
			}
		}
		for _, key := range d.Keys {
			keys = append(keys, strings.ReplaceAll(key.Name, "-", "_"))
		}
		if !reflect.DeepEqual(fields, keys) || !reflect.TypeOf(d.Action).Comparable() {
			t.Errorf("%s has the fields %v and the keys %v, and must be comparable", d.Kind, fields, keys)
		}
	}
}
