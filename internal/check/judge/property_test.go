package judge

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func span(t *rapid.T, label string, from, to time.Duration) time.Duration {
	return time.Duration(rapid.Int64Range(int64(from), int64(to)).Draw(t, label))
}

// play returns a server's record of a client that backs off, obeys Retry-After, stops at a final
// answer and may hedge, under random faults and random delays on the way back.
func play(t *rapid.T, keyOf func(call, attempt int) string) (calls []Call) {
	timeout, hedge := span(t, "timeout", 200*ms, 2*time.Second), span(t, "hedge", 50*ms, time.Second)
	hedges, limit := rapid.Bool().Draw(t, "hedges"), rapid.IntRange(2, 12).Draw(t, "attempts")
	for id := range rapid.IntRange(1, 4).Draw(t, "calls") {
		c := Call{ID: id, Method: "POST"}
		send := func(at time.Duration) (a Attempt, heardAt time.Duration) {
			a = Attempt{Began: at, Key: keyOf(id, len(c.Attempts)), Body: ReadBody("", fmt.Appendf(nil, `{"secret":%d}`, id))}
			a.Status = rapid.SampledFrom([]int{0, 201, 400, 409, 429, 500, 502, 503, 504}).Draw(t, "status")
			took := span(t, "took", 0, 2*timeout)
			if a.Ended = at + min(took, timeout); took >= timeout {
				a.Status, a.End = 0, HungUp
			} else if a.Status == 0 {
				a.End = Broken
			} else if a.Status == 429 || a.Status == 503 {
				a.RetryAfter = time.Duration(rapid.IntRange(0, 3).Draw(t, "Retry-After")) * time.Second
			}
			c.Attempts = append(c.Attempts, a)
			return a, a.Ended + span(t, "way back", 0, 30*ms)
		}
		for now, done := time.Duration(0), false; !done && len(c.Attempts) < limit; {
			a, heardAt := send(now)
			next := heardAt + a.RetryAfter
			done = a.Status == 201 || a.Status == 400
			if hedges && heardAt > now+hedge {
				b, heardAt := send(now + hedge)
				next, done = max(next, heardAt+b.RetryAfter), done || b.Status == 201 || b.Status == 400
			}
			now = next + span(t, "backoff", 200*ms, time.Second)
		}
		calls = append(calls, c)
	}
	return calls
}

func TestACorrectClientNeverFailsWhateverTheFaults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		calls := play(t, func(call, _ int) string { return strconv.Itoa(call) })
		for i, c := range calls { // nor does any beginning of its record
			if kept := rapid.IntRange(0, 2*len(c.Attempts)).Draw(t, "kept"); kept < len(c.Attempts) {
				calls[i].Attempts, calls[i].Incomplete = c.Attempts[:kept], true
			}
		}
		result := Client(calls, Options{MustResolve: true})
		if slices.ContainsFunc(result.Findings, func(f Finding) bool { return f.Rule != LeftInDoubt || f.Verdict != Warn }) {
			t.Fatalf("%+v\n%+v", result.Findings, calls)
		}
	})
}

func TestAClientWithANewKeyEachTimeFailsJustWhenKeysAreTested(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		result := Client(play(t, func(call, attempt int) string { return fmt.Sprint("secret", call, "-", attempt) }), Options{})
		if result.Failed() != slices.Contains(result.Tested, UnsafeResend) || strings.Contains(fmt.Sprint(result), "secret") {
			t.Fatalf("%+v", result)
		}
	})
}
