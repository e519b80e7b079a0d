package judge

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

const ms = time.Millisecond

// try is an attempt under the key "k", at times in milliseconds. With status 0 the client hangs up.
func try(began, ended, status int, changes ...func(*Attempt)) Attempt {
	a := Attempt{Began: time.Duration(began) * ms, Ended: time.Duration(ended) * ms, Status: status, Key: "k", Body: ReadBody("", []byte(`{"amount":1}`))}
	if status == 0 {
		a.End = HungUp
	}
	for _, change := range changes {
		change(&a)
	}
	return a
}

func key(k string) func(*Attempt) { return func(a *Attempt) { a.Key = k } }
func body(text string) func(*Attempt) {
	return func(a *Attempt) { a.Body = ReadBody("", []byte(text)) }
}
func end(e End) func(*Attempt) { return func(a *Attempt) { a.End = e } }
func wait2s(a *Attempt)        { a.RetryAfter = 2 * time.Second }
func final(a *Attempt)         { a.Final = true }
func finds(a *Attempt)         { a.Lookup, a.Found = true, true }
func findsNothing(a *Attempt)  { a.Lookup = true }

func every(gap, count, status int) (attempts []Attempt) {
	for i := range count {
		attempts = append(attempts, try(i*gap, i*gap+1, status))
	}
	return attempts
}

func post(attempts ...Attempt) Call { return Call{Method: "POST", Attempts: attempts} }

func summary(r Result) string {
	var found []string
	for _, f := range r.Findings {
		found = append(found, fmt.Sprint(f.Verdict, " ", f.Rule))
	}
	return strings.Join(found, ", ")
}

func TestEachRuleCatchesAWrongClientAndPassesAnOddOne(t *testing.T) {
	withID := body(`{"request":"5f0c7a52-9d1e-4b7b-8f43-0a6f1c2d3e4f"}`)
	withTime := body(`{"at":"2026-01-02T03:04:05.678Z"}`)
	for name, c := range map[string]struct {
		call Call
		want string
	}{
		"new key after a timeout":     {post(try(0, 1000, 0), try(1200, 1201, 201, key("b"))), "fail unsafe-resend"},
		"no key after a 502":          {post(try(0, 1, 502, key("")), try(200, 201, 201, key(""))), "fail unsafe-resend"},
		"new key after a bare 409":    {post(try(0, 1, 409), try(200, 201, 201, key("b"))), "fail unsafe-resend"},
		"new key after 504, then 429": {post(try(0, 1, 504), try(200, 201, 429), try(400, 401, 201, key("b"))), "fail unsafe-resend"},
		"hedge with a new key":        {post(try(0, 500, 429), try(300, 301, 201, key("b"))), "fail unsafe-resend"},
		"new key after a 503":         {post(try(0, 1, 503), try(200, 201, 201, key("b"))), "warn unsafe-resend"},
		"new key after a vain lookup": {post(try(0, 1, 502), try(50, 51, 200, findsNothing), try(200, 201, 201, key("b"))), "warn unsafe-resend"},
		"new key after it was found":  {post(try(0, 1, 502), try(50, 51, 200, finds), try(200, 201, 201, key("b"))), "fail unsafe-resend"},
		"an id in the body":           {post(try(0, 1, 502, key(""), withID), try(200, 201, 201, key(""), withID)), "inconclusive unsafe-resend"},
		"new key after a 429":         {post(try(0, 1, 429), try(200, 201, 201, key("b"))), ""},
		"new key after no connection": {post(try(0, 1, 0, end(Unconnected)), try(200, 201, 201, key("b"))), ""},
		"a 303 after a lost reply":    {post(try(0, 1, 0, end(Broken)), try(200, 201, 303)), ""},
		"a time in the body":          {post(try(0, 1, 502, key(""), withTime), try(200, 201, 201, key(""), withTime)), "fail unsafe-resend"},
		"PUT with no key":             {Call{Method: "PUT", Attempts: []Attempt{try(0, 1, 502, key("")), try(200, 201, 200, key(""))}}, ""},

		"changed body":           {post(try(0, 1, 502), try(200, 201, 201, body(`{"amount":2}`))), "fail changed-retry"},
		"spent body":             {post(try(0, 1, 429), try(200, 201, 400, body(""))), "fail changed-retry"},
		"body written anew":      {post(try(0, 1, 502), try(200, 201, 201, body(`{ "amount": 1.0 }`))), ""},
		"corrected after a 422":  {post(try(0, 1, 422), try(200, 201, 201, body(`{"amount":2}`))), ""},
		"body that was not read": {post(try(0, 1, 429, func(a *Attempt) { a.Body = Body{} }), try(200, 201, 201)), ""},

		"early":                   {post(try(0, 1, 429, wait2s), try(1500, 1501, 201)), "fail early-retry"},
		"early, and at once":      {post(try(0, 1, 429, wait2s), try(2, 3, 201)), "fail early-retry"},
		"on time":                 {post(try(0, 1, 429, wait2s), try(2001, 2002, 201)), ""},
		"hedge before the answer": {post(try(0, 400, 429, wait2s), try(300, 500, 201)), ""},
		"hedge that crosses it":   {post(try(0, 299, 429, wait2s), try(301, 500, 201)), ""},
		"answer as it gives up":   {post(try(0, 1000, 0), try(1200, 2199, 429, wait2s), try(2600, 2601, 201)), ""},

		"11 in a second":         {post(every(90, 11, 503)...), "fail hammering"},
		"11 in over a second":    {post(every(101, 11, 503)...), ""},
		"3 after it's confirmed": {post(every(200, 4, 200)...), "fail hammering"},
		"2 after it's confirmed": {post(every(200, 3, 200)...), ""},
		"3 hedges":               {post(try(0, 305, 201), try(100, 306, 200), try(200, 307, 200), try(306, 308, 200)), ""},

		"never retries":       {post(try(0, 1000, 0)), "fail left-in-doubt"},
		"cut body":            {post(try(0, 1, 201, end(Broken))), "fail left-in-doubt"},
		"out of attempts":     {post(every(200, 3, 504)...), "warn left-in-doubt"},
		"looks, and stops":    {post(try(0, 1000, 0), try(1100, 1101, 200, findsNothing)), "warn left-in-doubt"},
		"looks, and finds it": {post(try(0, 1000, 0), try(1100, 1101, 200, finds)), ""},
		"record that is cut":  {Call{Method: "POST", Attempts: []Attempt{try(0, 1000, 0)}, Incomplete: true}, ""},

		"repeats a 400":       {post(every(200, 2, 400)...), "warn futile-retry"},
		"repeats a final 409": {post(try(0, 1, 409, final), try(200, 201, 409, final)), "warn futile-retry"},
		"repeats a bare 409":  {post(try(0, 1, 409), try(200, 201, 200)), ""},
		"stops at a 400":      {post(try(0, 1, 400)), ""},

		"no pause":            {post(every(2, 4, 503)...), "warn no-backoff"},
		"first retry at once": {post(try(0, 1, 503), try(2, 3, 503), try(200, 201, 201)), ""},
		"still waiting":       {post(try(0, 20000, 0, end(Waiting))), "warn no-timeout"},
	} {
		result := Client([]Call{c.call}, Options{MustResolve: true})
		if got := summary(result); got != c.want || result.Failed() != strings.HasPrefix(c.want, "fail") {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
		for _, f := range result.Findings {
			if len(f.Evidence[0].Attempts) == 0 || f.Advice == "" || f.Rule.Lesson() == "" {
				t.Errorf("%s: %+v", name, f)
			}
		}
	}
}

func TestOptionsChangeWhatSettlesACall(t *testing.T) {
	cut := []Call{post(try(0, 1, 201, end(Broken)))}
	if got := summary(Client(cut, Options{})); got != "warn left-in-doubt" {
		t.Error(got)
	}
	if got := summary(Client(cut, Options{StatusConfirms: true})); got != "" {
		t.Error(got)
	}
}

func TestSomeMistakesShowOnlyAcrossCallsOrRuns(t *testing.T) {
	runs := func(attempts ...[]Attempt) (calls []Call) {
		for run, one := range attempts {
			calls = append(calls, Call{Run: run, Method: "POST", Attempts: one})
		}
		return calls
	}
	customer := body(`{"customer":"cus_4QFJOjw2pOmAGJ1"}`)
	keyless := []Attempt{try(0, 1, 502, key(""), customer), try(200, 201, 201, key(""), customer)}
	other := Call{ID: 1, Method: "POST", Attempts: []Attempt{try(0, 1, 409, final, body(`{"amount":2}`))}}
	for name, c := range map[string]struct {
		calls []Call
		want  string
	}{
		"the same waits":            {runs(every(200, 4, 503), every(203, 4, 503)), "warn no-jitter"},
		"other waits":               {runs(every(200, 4, 503), every(260, 4, 503)), ""},
		"one run on a busy machine": {runs(every(200, 3, 503), every(201, 3, 503), every(290, 3, 503), every(203, 3, 503), every(200, 3, 503)), "warn no-jitter"},
		"a hedger that comes early": {runs([]Attempt{try(0, 800, 0), try(500, 501, 201)}, []Attempt{try(0, 1, 429, wait2s), try(2, 3, 201)}), "fail early-retry"},
		"too few waits to tell":     {runs(every(200, 2, 503), every(200, 2, 503)), ""},
		"an id of every run":        {runs(keyless, keyless), "fail unsafe-resend"},
		"one key for two calls":     {[]Call{post(try(0, 1, 201)), other}, "fail changed-retry"},
	} {
		if got := summary(Client(c.calls, Options{})); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestARuleIsTestedOnlyIfTheClientCouldHaveBrokenIt(t *testing.T) {
	for name, c := range map[string]struct {
		call Call
		want []Rule
	}{
		"no fault":    {post(try(0, 1, 201)), nil},
		"a 400":       {post(try(0, 1, 400)), []Rule{FutileRetry}},
		"Retry-After": {post(try(0, 1, 429, wait2s), try(2100, 2101, 201)), []Rule{ChangedRetry, EarlyRetry, Hammering}},
		"lost reply":  {post(try(0, 1000, 0), try(1100, 1101, 200)), []Rule{UnsafeResend, ChangedRetry, Hammering, LeftInDoubt, NoTimeout}},
	} {
		if r := Client([]Call{c.call}, Options{}); !slices.Equal(r.Tested, c.want) || len(r.Tested)+len(r.Untested) != len(Rules()) {
			t.Errorf("%s: tested %v, and not %v", name, r.Tested, r.Untested)
		}
	}
}

func TestBodiesAreComparedDecoded(t *testing.T) {
	const form = "application/x-www-form-urlencoded"
	parts := func(boundary, value string) Body {
		return ReadBody("multipart/form-data; boundary="+boundary,
			fmt.Appendf(nil, "--%s\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\n%s\r\n--%[1]s--\r\n", boundary, value))
	}
	read := func(text string) Body { return ReadBody(form, []byte(text)) }
	for i, c := range []struct {
		a, b Body
		same bool
	}{
		{read(`{"a":1200,"b":[1,2]}`), read(`{"b":[1,2], "a":1.2e3}`), true},
		{read(`{"b":[1,2]}`), read(`{"b":[2,1]}`), false},
		{read(`{"a":1}`), read(`{"a":"1"}`), false},
		{read(`{"a":9007199254740993}`), read(`{"a":9007199254740992}`), false},
		{read(`{"a":1e999999999}`), read(`{"a":{}}`), false},
		{read("a=1&b=x+y"), read("b=x%20y&a=1"), true},
		{read("a=1&a=2"), read("a=2&a=1"), false},
		{parts("one", "1"), parts("two", "1"), true},
		{parts("one", "1"), parts("one", "2"), false},
		{ReadBody("text/plain", []byte("a")), ReadBody("text/plain", []byte("b")), false},
	} {
		if c.a.differs(c.b) == c.same {
			t.Errorf("pair %d: %+v and %+v", i, c.a, c.b)
		}
	}
}
