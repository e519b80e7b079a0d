package check

import (
	"fmt"
	"hash/crc32"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/check/fields"
)

func keyInBody(path string) func(*apiCall) string {
	return func(c *apiCall) string {
		if key := c.field(path); key != "" {
			return c.user + c.URL.Path + key
		}
		return fmt.Sprint(c.next("no key"))
	}
}

func uniqueReference() *api {
	return &api{refuse: func(c *apiCall) *reply {
		if c.next(c.field("reference")) > 1 {
			return &reply{status: http.StatusConflict, body: "the reference is taken"}
		}
		return nil
	}}
}

func replaysReference() *api {
	var orders sync.Map
	return &api{work: func(c *apiCall) reply {
		order, _ := orders.LoadOrStore(c.user+c.URL.Path+c.field("reference"), sync.OnceValue(c.write))
		return created(order.(func() int)())
	}}
}

func oneID() *api {
	return &api{work: func(c *apiCall) reply { c.write(); return created("pi_1") }}
}

func emptyAccepted() *api {
	return &api{work: func(c *apiCall) reply {
		time.AfterFunc(300*time.Millisecond, func() { c.write() })
		return reply{status: http.StatusAccepted}
	}}
}

func idInHeaderOnly(status int, name string) *api {
	return &api{work: func(c *apiCall) reply {
		return reply{status: status, header: map[string]string{name: fmt.Sprint("/orders/", c.write())}}
	}}
}

func jobThenResult(slot func(*apiCall) string) *api {
	return &api{
		slot: slot,
		work: func(c *apiCall) reply {
			return reply{http.StatusAccepted, "", map[string]string{"Location": fmt.Sprint("/jobs/", c.write())}}
		},
		replay: func(first reply) reply {
			return reply{http.StatusOK, "", map[string]string{"Location": first.header["Location"] + "/result"}}
		},
	}
}

func numbersPer(counter func(*apiCall) string) *api {
	// The other counter starts level with the first, which is the chance to rule out.
	var level sync.Map
	var latest atomic.Int64
	return &api{work: func(c *apiCall) reply {
		start := int64(0)
		if c.URL.Path != "/orders" || strings.Contains(c.user, "second") {
			start = latest.Load() - 1
		}
		from, _ := level.LoadOrStore(counter(c), start)
		id := from.(int64) + int64(c.next(counter(c)))
		if from.(int64) == 0 {
			latest.Store(id)
		}
		return created(int(id))
	}}
}

func method(name, path string) func(*testing.T, *Options) {
	return func(_ *testing.T, o *Options) {
		o.Method, o.URL = name, o.URL+path
		o.OtherUser, o.OtherURL, o.InvalidBodyFile = nil, "", ""
	}
}

func keyPath(path string) func(*testing.T, *Options) {
	return func(_ *testing.T, o *Options) { o.KeyPath = path }
}

func impatient(_ *testing.T, o *Options) { o.Patience = time.Second }

func withoutOthers(want verdicts) verdicts {
	want["other-user"], want["other-operation"], want["stored-refusal"] = Skipped, Skipped, Skipped
	return want
}

func noKeys(c *apiCall) string { return fmt.Sprint(c.next("request")) }

func TestACorrectEndpointNeverFails(t *testing.T) {
	t.Parallel()
	const fixed, unique = `{"reference":"inv-1","amount":5}`, `{"reference":"inv-{{unique}}","amount":5}`
	together(t, map[string]shape{
		"plain": {api: &api{}, counted: true},
		"a unique field, refused": {api: uniqueReference(), body: fixed, counted: true,
			want: stopsAfter(Pass, Inconclusive), says: []string{"{{unique}}"}},
		"a unique field, replayed": {api: replaysReference(), body: fixed,
			want: stopsAfter(Inconclusive, Inconclusive), says: []string{"{{unique}}"}},
		"a unique field, replayed and counted": {api: replaysReference(), body: fixed, counted: true, flags: impatient,
			want: stopsAfter(Pass, Inconclusive), says: []string{"moved by 0, not 2", "{{unique}}"}},
		"{{unique}}, refused":     {api: uniqueReference(), body: unique, counted: true},
		"{{unique}}, replayed":    {api: replaysReference(), body: unique, counted: true},
		"{{unique}} as a number":  {api: uniqueReference(), body: `{"reference":{{ unique }},"amount":5}`},
		"one id, counted":         {api: oneID(), counted: true, says: []string{"moved by 2, which is right"}},
		"one id, not counted":     {api: oneID(), want: stopsAfter(Inconclusive, Inconclusive), says: []string{"give --count-cmd"}},
		"an empty 202, counted":   {api: emptyAccepted(), counted: true},
		"only Location":           {api: idInHeaderOnly(http.StatusCreated, "Location"), says: []string{"201 with id A, and another 201 with id B"}},
		"303 to the order":        {api: idInHeaderOnly(http.StatusSeeOther, "Location")},
		"an id in its own header": {api: idInHeaderOnly(http.StatusOK, "X-Order"), flags: func(_ *testing.T, o *Options) { o.IDHeader = "x-order" }},
		"202 during the work": {api: &api{busy: &reply{http.StatusAccepted, `{"status":"processing"}`, map[string]string{"Location": "/jobs/1"}}},
			counted: true},
		"a job, and later its result":         {api: jobThenResult(nil), counted: true},
		"numbers for each user and operation": {api: numbersPer(func(c *apiCall) string { return c.user + c.URL.Path }), says: []string{"by chance"}},
		"an id made from the key": {api: &api{work: func(c *apiCall) reply { return created(int(crc32.ChecksumIEEE([]byte(c.key)))) }},
			says: []string{"the key is its own there"}},
		"a stray 500": {api: func() *api {
			var replays atomic.Int32
			return &api{replay: func(first reply) reply {
				if replays.Add(1) == 1 {
					return reply{status: http.StatusInternalServerError}
				}
				return first
			}}
		}()},
		"409 with the first answer": {api: &api{replay: func(first reply) reply { first.status = http.StatusConflict; return first }}, flags: impatient,
			want: verdicts{"repeat": Warn, "changed-body": Warn, "reordered-json": Warn, "concurrent": Warn, "hang-up": Warn, "stored-refusal": Warn}},
		"a capture, which can be done once": {api: uniqueReference(), body: fixed, flags: func(_ *testing.T, o *Options) { o.Skip = []string{"new-key"} },
			want: stopsAfter(Pass, Skipped)},
		"PATCH": {api: &api{refuse: func(c *apiCall) *reply {
			if c.Method != http.MethodPatch {
				return &reply{status: http.StatusMethodNotAllowed}
			}
			return nil
		}}, flags: method("patch", ""), want: withoutOthers(verdicts{})},
		"PUT, with no use for keys": {api: &api{slot: noKeys, work: func(c *apiCall) reply {
			return reply{status: http.StatusOK, body: fmt.Sprintf(`{"id":%q,"order":%s}`, c.URL.Path, c.body)}
		}}, flags: method("PUT", "/{{unique}}"), want: withoutOthers(verdicts{}), says: []string{"which a PUT may make"}},
		"PUT of a resource that users share": {api: func() *api {
			var ids sync.Map
			return &api{slot: noKeys, work: func(c *apiCall) reply {
				id, _ := ids.LoadOrStore(c.URL.Path, c.next("id"))
				return reply{status: http.StatusOK, body: fmt.Sprintf(`{"id":%d,"order":%s}`, id, c.body)}
			}}
		}(), flags: func(_ *testing.T, o *Options) { o.Method, o.URL = "PUT", o.URL+"/{{unique}}" }, says: []string{"a new {{unique}} got an id of its own"}},
		"no id, and 409 for a duplicate": {api: &api{
			work:   func(c *apiCall) reply { c.write(); return reply{status: http.StatusNoContent} },
			replay: func(reply) reply { return reply{status: http.StatusConflict} },
		}, counted: true, flags: func(_ *testing.T, o *Options) {
			o.Patience, o.Skip = time.Second, []string{"changed-body", "reordered-json", "concurrent", "stored-refusal"}
		},
			want: verdicts{"repeat": Warn, "hang-up": Warn, "other-user": Pass, "changed-body": Skipped, "reordered-json": Skipped, "concurrent": Skipped, "stored-refusal": Skipped}},
		"PUT of one resource": {api: &api{slot: noKeys, work: func(*apiCall) reply { return reply{status: http.StatusNoContent} }},
			flags: method("PUT", "/1"), want: withoutOthers(verdicts{"changed-body": Warn})},
		"DELETE, replayed":      {api: deletesOnce(nil), flags: method("DELETE", "/1"), want: stopsAfter(Pass, Pass)},
		"DELETE, and then gone": {api: deletesOnce(noKeys), flags: method("DELETE", "/1"), want: stopsAfter(Warn, Pass)},

		"as Stripe: a form, and refusals that are stored": {api: &api{
			slot: func(c *apiCall) string { c.body += c.URL.Path; return c.user + c.key }, storesRefusals: true,
			mismatch: &reply{status: http.StatusBadRequest, body: `{"error":{"type":"idempotency_error"}}`},
			replay:   func(first reply) reply { first.header = map[string]string{"Idempotent-Replayed": "true"}; return first },
		}, body: "line_items[0][quantity]=2&mode=payment\n", counted: true,
			want: verdicts{"reordered-json": Skipped, "stored-refusal": Warn}, says: []string{`"line_items.0.quantity" raised`, "uses up its key"}},
		"as Adyen: 422 during the work": {api: &api{
			busy: &reply{status: http.StatusUnprocessableEntity, body: `{"errorCode":"704","message":"request already processed or in progress"}`},
			work: func(c *apiCall) reply {
				return reply{status: http.StatusOK, body: fmt.Sprintf(`{"pspReference":"P%d"}`, c.write())}
			},
		}, body: `{"amount":{"currency":"EUR","value":1000},"reference":"{{unique}}"}`, counted: true,
			flags: func(_ *testing.T, o *Options) { o.IDPath = "pspReference" }, says: []string{`"amount.value" raised`}},
		"as Square: the key in the body": {api: &api{slot: keyInBody("idempotency_key"), mismatch: &reply{status: http.StatusBadRequest}},
			body: `{"idempotency_key":"sample","amount_money":{"amount":100,"currency":"USD"}}`, flags: keyPath("idempotency_key"), counted: true},
		"as Square, with no --key-path": {api: &api{slot: keyInBody("idempotency_key")}, body: `{"idempotency_key":"sample","amount":100}`,
			want: stopsAfter(Inconclusive, Inconclusive), says: []string{"name it with --key-path"}},
		"a nested key that the body lacks": {api: &api{slot: keyInBody("meta.key")}, flags: keyPath("$.meta.key")},
		"as PayPal: 200 with the latest state": {api: &api{
			slot: func(c *apiCall) string { return c.user + c.URL.Path + c.Header.Get("PayPal-Request-Id") },
			work: func(c *apiCall) reply {
				return reply{http.StatusCreated, fmt.Sprintf(`{"id":"%d","status":"CREATED","links":[{"rel":"approve"}]}`, c.write()), map[string]string{"Paypal-Debug-Id": "1"}}
			},
			replay: func(first reply) reply {
				return reply{status: http.StatusOK, body: strings.NewReplacer("CREATED", "COMPLETED", `{"rel":"approve"}`, "").Replace(first.body)}
			},
		}, body: `{"purchase_units":[{"amount":{"currency_code":"USD","value":"10.99"}}]}`,
			flags: func(_ *testing.T, o *Options) { o.KeyHeader = "PayPal-Request-Id" }, says: []string{`"purchase_units.0.amount.value" raised`}},
		"as AWS: a token in a form, and XML": {api: &api{
			slot: func(c *apiCall) string {
				form, _ := url.ParseQuery(c.body)
				return c.user + c.URL.Path + form.Get("ClientToken")
			},
			work: func(c *apiCall) reply {
				return reply{status: http.StatusOK, body: fmt.Sprintf("<id>%d</id>", c.write())}
			},
			busy: &reply{status: http.StatusBadRequest, body: "TransactionInProgressException"}, mismatch: &reply{status: http.StatusBadRequest},
		}, body: "Action=Run&Count=1", counted: true, flags: func(t *testing.T, o *Options) {
			o.KeyPath, o.ChangedBodyFile, o.InvalidBodyFile = "ClientToken", writeFile(t, "Action=Run&Count=2"), writeFile(t, "Action=invalid")
		}, want: verdicts{"reordered-json": Skipped}},
	}, func(t *testing.T, s shape) {
		if s.check(t).Failed() {
			t.Error("it failed")
		}
	})
}

func deletesOnce(slot func(*apiCall) string) *api {
	return &api{slot: slot, work: func(c *apiCall) reply {
		if c.next("deleted") > 1 || c.body != "" {
			return reply{status: http.StatusNotFound}
		}
		return reply{status: http.StatusNoContent}
	}}
}

func TestASubtleFlawIsFoundAndNamed(t *testing.T) {
	t.Parallel()
	everyUser := func(c *apiCall) string { return c.URL.Path + c.key }
	sharedOneID, repeatsWork := oneID(), oneID()
	sharedOneID.slot = everyUser
	repeatsWork.replay = func(first reply) reply { repeatsWork.effects.effect(); return first }
	together(t, map[string]shape{
		"a nested amount is not compared": {api: &api{ignoresBodies: true}, body: `{"amount":{"value":"12.00"}}`,
			want: verdicts{"changed-body": Fail}, says: []string{"bodies are not compared"}},
		"keys are shared by operations": {api: &api{slot: func(c *apiCall) string { return c.user + c.key }},
			want: verdicts{"other-operation": Fail}, says: []string{"first operation's answer"}},
		"keys are shared by users, and bodies not compared": {api: &api{slot: everyUser, ignoresBodies: true},
			want: verdicts{"changed-body": Fail, "other-user": Fail}},
		"keys are shared by users, under one id": {api: sharedOneID, counted: true, want: verdicts{"other-user": Fail}},
		"a replay works again, under one id": {api: repeatsWork, counted: true, flags: func(_ *testing.T, o *Options) { o.Skip = []string{"concurrent", "hang-up"} },
			want: verdicts{"repeat": Fail, "changed-body": Fail, "reordered-json": Fail, "concurrent": Skipped, "hang-up": Skipped}},
		"keys are shared by users, and the replay is a job's result": {api: jobThenResult(everyUser), want: verdicts{"other-user": Fail}},
		"a used key overwrites its write": {api: func() *api {
			var ids sync.Map
			return &api{slot: noKeys, work: func(c *apiCall) reply {
				id, _ := ids.LoadOrStore(c.user+c.URL.Path+c.key, c.next("id"))
				return reply{status: http.StatusOK, body: fmt.Sprintf(`{"id":%d,"order":%s}`, id, c.body)}
			}}
		}(), want: verdicts{"changed-body": Fail}, says: []string{"with the second body's values"}},
		"equal bodies are merged": {api: &api{slot: func(c *apiCall) string { return c.body }},
			want: stopsAfter(Inconclusive, Fail), says: []string{"gets it once"}},
		"a replay lacks a header and a field": {api: &api{
			work: func(c *apiCall) reply {
				return reply{http.StatusCreated, fmt.Sprintf(`{"id":%d,"action":{"secret":"s"},"note":null}`, c.write()), map[string]string{"Etag": "1", "X-Request-Id": "1"}}
			},
			replay: func(first reply) reply { return created(fields.Path("id").Get(first.body)) },
		}, want: verdicts{"repeat": Warn}, says: []string{"lacks the header Etag, the field action. "}},
		"a refusal is replayed to a good body": {api: &api{storesRefusals: true, ignoresBodies: true},
			want: verdicts{"changed-body": Fail, "stored-refusal": Warn}},
		"a PUT is replayed for another body": {api: &api{ignoresBodies: true, work: func(c *apiCall) reply { return reply{status: http.StatusOK, body: c.body} }},
			flags: method("PUT", "/1"), want: withoutOthers(verdicts{"changed-body": Fail}), says: []string{"still shows the first body"}},
	}, func(t *testing.T, s shape) { s.check(t) })
}

// playOnly checks an api with one probe after the two that learn its shape.
func playOnly(t *testing.T, name string, opts Options) Result {
	t.Helper()
	for _, other := range probeNames() {
		if other != name {
			opts.Skip = append(opts.Skip, other)
		}
	}
	result := run(t, opts).probe(name)
	t.Log(result.Verdict, result.Detail)
	return result
}

func wantResult(t *testing.T, got Result, verdict Verdict, says string) {
	t.Helper()
	if got.Verdict != verdict || !strings.Contains(got.Detail, says) {
		t.Errorf("got %s: %s\nwant %s with %q", got.Verdict, got.Detail, verdict, says)
	}
}

func TestA202ThatLastsAllOfThePatienceIsAStuckKey(t *testing.T) {
	t.Parallel()
	a := &api{work: func(c *apiCall) reply {
		select {
		case <-c.Context().Done():
			return reply{status: http.StatusAccepted}
		case <-time.After(time.Second):
			return created(c.write())
		}
	}}
	opts, _ := a.open(t)
	impatient(t, &opts)
	wantResult(t, playOnly(t, "hang-up", opts), Fail, "The key is stuck")
}

func TestADeleteMayLowerTheCount(t *testing.T) {
	t.Parallel()
	needPrograms(t, "sh")
	opts, countCmd := (&api{work: func(c *apiCall) reply { return created(c.write()) }}).open(t)
	opts.Method, opts.CountCmd = "DELETE", fmt.Sprintf("echo $((100 - $(%s)))", countCmd)
	if result := playOnly(t, "repeat", opts); result.Verdict != Pass || *result.Effects != 1 {
		t.Errorf("got %+v", result)
	}
}

func TestTwoIDsWithOneEffectAreNoDuplicate(t *testing.T) {
	t.Parallel()
	opts, countCmd := (&api{replay: func(reply) reply { return created("this answer's own") }}).open(t)
	opts.CountCmd = countCmd
	impatient(t, &opts)
	wantResult(t, playOnly(t, "repeat", opts), Inconclusive, "--id-path")
}

func TestAnEffectThatComesAfterThePatienceFailsNoProbe(t *testing.T) {
	t.Parallel()
	// The third write has its effect only when the fourth is made, in the next probe.
	a := &api{work: func(c *apiCall) reply {
		n := c.next("write")
		for range map[int]int{1: 1, 2: 1, 4: 2, 5: 1}[n] {
			c.write()
		}
		return reply{status: http.StatusAccepted, body: created(n).body}
	}}
	opts, countCmd := a.open(t)
	opts.CountCmd, opts.Skip = countCmd, probeNames()[3:]
	impatient(t, &opts)
	report := run(t, opts)
	wantResult(t, report.probe("new-key"), Inconclusive, "raise --patience")
	wantResult(t, report.probe("changed-body"), Pass, "refused")
}
