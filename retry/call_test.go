package retry_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/retry"
)

func firstDecision(policy retry.Policy, asked, left time.Duration, random float64) retry.Decision {
	call, now := retry.NewCall(&policy), retry.Moment{Left: left}
	attempt, _ := call.Begin(now)
	return call.Next(attempt, retry.Outcome{Err: errBusy, Retryable: true, RetryAfter: asked}, now, random)
}

func TestJitterIsAddedToRetryAfter(t *testing.T) {
	policy := retry.Policy{Attempts: 2}
	equal(t, "a low draw", firstDecision(policy, time.Second, retry.NoDeadline, 0.25), retry.Decision{Wait: 1025 * ms, RetryAfter: true})
	equal(t, "a high draw", firstDecision(policy, time.Second, retry.NoDeadline, 0.75).Wait, 1075*ms)
	equal(t, "close to the deadline", firstDecision(policy, time.Second, 1040*ms, 0.75).Wait, 1015*ms)
}

func TestAWaitIsNeverShorterThanAskedNorPastTheDeadline(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		duration := func(name string) time.Duration { return time.Duration(rapid.Int64Min(1).Draw(t, name)) }
		policy := retry.Policy{Attempts: 2, Backoff: retry.Backoff{Kind: rapid.SampledFrom(retry.BackoffKinds()).Draw(t, "kind"), Base: duration("base")}}
		asked, left := duration("asked"), duration("left")
		next := firstDecision(policy, asked, left, rapid.Float64Range(0, 0.999).Draw(t, "random"))
		if next.Stop == "" && (next.Wait < asked || next.Wait >= left && left != retry.NoDeadline) {
			t.Fatalf("it waits %v", next.Wait)
		}
	})
}

func TestACallAllocatesNothing(t *testing.T) {
	policy := retry.Policy{Attempts: 4, Budget: retry.NewBudget(1000, 0.1)}
	equal(t, "allocations", testing.AllocsPerRun(100, func() {
		call, now := retry.NewCall(&policy), retry.Moment{Left: time.Minute}
		for next := (retry.Decision{}); next.Stop == ""; {
			attempt, _ := call.Begin(now)
			next = call.Next(attempt, busy, now, 0.5)
		}
		equal(t, "attempts", call.Attempts(), 4)
	}), 0)
}
