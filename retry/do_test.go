package retry_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/retry"
)

const ms = time.Millisecond

var (
	errBusy = errors.New("busy")
	busy    = retry.Outcome{Err: errBusy, Retryable: true}
	second  = retry.Backoff{Kind: retry.Constant, Base: time.Second}
	noWait  = retry.Backoff{Kind: retry.None}
)

func always(outcome retry.Outcome) func(context.Context, int) retry.Outcome {
	return func(context.Context, int) retry.Outcome { return outcome }
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func TestEachStopHasItsReasonAndItsTime(t *testing.T) {
	after := func(d time.Duration) retry.Outcome {
		return retry.Outcome{Err: errBusy, Retryable: true, RetryAfter: d}
	}
	for name, c := range map[string]struct {
		policy   retry.Policy
		outcome  retry.Outcome
		stop     retry.Stop
		attempts int
		took     time.Duration
	}{
		"success":                {retry.Policy{Attempts: 3}, retry.Outcome{}, retry.StopConfirmed, 1, 0},
		"refusal before count":   {retry.Policy{}, retry.Outcome{Err: errBusy}, retry.StopNotRetryable, 1, 0},
		"all attempts":           {retry.Policy{Attempts: 3, Backoff: second}, busy, retry.StopAttempts, 3, 2 * time.Second},
		"an hour does not fit":   {retry.Policy{Attempts: 3, Deadline: 2 * time.Second}, after(time.Hour), retry.StopRetryAfter, 1, 0},
		"forever, no deadline":   {retry.Policy{Attempts: 3}, after(math.MaxInt64), retry.StopRetryAfter, 1, 0},
		"Retry-After is honored": {retry.Policy{Attempts: 2, Backoff: second}, after(3 * time.Second), retry.StopAttempts, 2, 3 * time.Second},
		"or ignored":             {retry.Policy{Attempts: 2, Backoff: second, IgnoreRetryAfter: true}, after(time.Hour), retry.StopAttempts, 2, time.Second},
		"backoff does not fit":   {retry.Policy{Attempts: 9, Backoff: second, Deadline: 1500 * ms}, busy, retry.StopDeadline, 2, time.Second},
		"deadline before budget": {retry.Policy{Attempts: 9, Backoff: second, Deadline: ms, Budget: retry.NewBudget(0, 0)}, busy, retry.StopDeadline, 1, 0},
		"empty budget":           {retry.Policy{Attempts: 9, Backoff: second, Budget: retry.NewBudget(1, 0)}, busy, retry.StopBudget, 2, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				result := retry.Do(t.Context(), c.policy, always(c.outcome))
				equal(t, "stop", result.Stop, c.stop)
				equal(t, "attempts", result.Attempts, c.attempts)
				equal(t, "time", time.Since(start), c.took)
				equal(t, "holds the last error", errors.Is(result.Err, c.outcome.Err), true)
			})
		})
	}
}

func TestSlowAttemptsShareOneDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		policy := retry.Policy{Attempts: 3, Deadline: 2 * time.Second, Backoff: retry.Backoff{Kind: retry.Constant, Base: 200 * ms}}
		result := retry.Do(t.Context(), policy, func(ctx context.Context, attempt int) retry.Outcome {
			select {
			case <-time.After(1300 * ms):
			case <-ctx.Done():
			}
			return retry.Outcome{Err: errBusy, Retryable: true, Doubtful: attempt == 1}
		})
		equal(t, "time", time.Since(start), 2*time.Second)
		equal(t, "stop", result.Stop, retry.StopDeadline)
		equal(t, "the first attempt's doubt remains", result.Doubt, true)
		equal(t, "both errors", errors.Is(result.Err, errBusy) && errors.Is(result.Err, context.DeadlineExceeded), true)
	})
}

func TestLeavingDuringABackoffKeepsTheErrorAndTheToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spans := tracetest.NewSpanRecorder()
		ctx, parent := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)).Tracer("").Start(t.Context(), "call")
		ctx, leave := context.WithCancel(ctx)
		time.AfterFunc(300*ms, leave)
		budget := retry.NewBudget(2, 0)
		result := retry.Do(ctx, retry.Policy{Attempts: 3, Backoff: second, Budget: budget}, always(busy))
		equal(t, "stop", result.Stop, retry.StopCanceled)
		equal(t, "holds the last error", errors.Is(result.Err, errBusy), true)
		equal(t, "tokens", budget.Tokens(), 2)
		wait := spans.Ended()[0]
		equal(t, "span", wait.Name(), "backoff")
		equal(t, "parent", wait.Parent().SpanID(), parent.SpanContext().SpanID())
		equal(t, "length", wait.EndTime().Sub(wait.StartTime()), 300*ms)
	})
}

func TestReconcilingIsNoAttemptAndCostsNoToken(t *testing.T) {
	for name, c := range map[string]struct {
		reconcile func(context.Context) bool
		stop      retry.Stop
		attempts  int
	}{
		"it finds the effect":     {func(context.Context) bool { return true }, retry.StopConfirmed, 1},
		"it finds nothing":        {func(context.Context) bool { return false }, retry.StopAttempts, 2},
		"it uses up the deadline": {func(ctx context.Context) bool { <-ctx.Done(); return false }, retry.StopDeadline, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				policy := retry.Policy{Attempts: 2, Deadline: time.Minute, Budget: retry.NewBudget(1, 0)}
				result := retry.Do(t.Context(), policy, always(retry.Outcome{Err: errBusy, Retryable: true, Reconcile: c.reconcile}))
				equal(t, "stop", result.Stop, c.stop)
				equal(t, "attempts", result.Attempts, c.attempts)
				equal(t, "tokens", policy.Budget.Tokens(), float64(2-c.attempts))
			})
		})
	}
}

func TestEveryAttemptIsReconciledOnceTheLastToo(t *testing.T) {
	for name, policy := range map[string]retry.Policy{
		"no attempt is left": {Attempts: 1},
		"no token is left":   {Attempts: 2, Budget: retry.NewBudget(0, 0)},
		"no wait fits":       {Attempts: 2, Backoff: retry.Backoff{Kind: retry.Constant, Base: time.Hour}, Deadline: time.Minute},
	} {
		lookups := 0
		found := retry.Outcome{Err: errBusy, Retryable: true, Reconcile: func(context.Context) bool { lookups++; return true }}
		equal(t, name, retry.Do(t.Context(), policy, always(found)), retry.Result{Stop: retry.StopConfirmed, Attempts: 1})
		equal(t, name+": lookups", lookups, 1)
	}
}

func TestAnInheritedDeadlineWithItsOwnCauseIsACancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, errors.New("inherited"))
		defer cancel()
		slow := func(context.Context, int) retry.Outcome { time.Sleep(time.Second); return busy }
		equal(t, "stop", retry.Do(ctx, retry.Policy{Attempts: 3}, slow).Stop, retry.StopCanceled)
		equal(t, "attempts once it has ended", retry.Do(ctx, retry.Policy{}, slow).Attempts, 0)
	})
}

func waits(ctx context.Context, backoff retry.Backoff, n int, random float64) (gaps []time.Duration) {
	last := time.Now()
	retry.Do(ctx, retry.Policy{Attempts: n + 1, Backoff: backoff, Rand: func(int) float64 { return random }},
		func(context.Context, int) retry.Outcome {
			gaps, last = append(gaps, time.Since(last)), time.Now()
			return busy
		})
	return gaps[1:]
}

func TestEachBackoffKindFollowsItsFormula(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for kind, want := range map[retry.BackoffKind][]time.Duration{
			retry.None:               {0, 0, 0, 0, 0},
			retry.Constant:           {100 * ms, 100 * ms, 100 * ms, 100 * ms, 100 * ms},
			retry.Exponential:        {100 * ms, 200 * ms, 400 * ms, 800 * ms, 800 * ms},
			retry.FullJitter:         {50 * ms, 100 * ms, 200 * ms, 400 * ms, 400 * ms},
			"":                       {50 * ms, 100 * ms, 200 * ms, 400 * ms, 400 * ms},
			retry.EqualJitter:        {75 * ms, 150 * ms, 300 * ms, 600 * ms, 600 * ms},
			retry.DecorrelatedJitter: {200 * ms, 350 * ms, 575 * ms, 800 * ms, 800 * ms},
		} {
			if got := waits(t.Context(), retry.Backoff{Kind: kind}, 5, 0.5); !slices.Equal(got, want) {
				t.Errorf("%q waits %v, want %v", kind, got, want)
			}
		}
	})
}

func TestGrowingWaitsNeverOverflowOrPassTheCap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		backoff := retry.Backoff{
			Kind: rapid.SampledFrom(retry.BackoffKinds()[2:]).Draw(t, "kind"),
			Base: time.Duration(rapid.Int64Min(100).Draw(t, "base")),
			Cap:  time.Duration(rapid.Int64Range(100, int64(time.Hour)).Draw(t, "cap")),
		}
		random := rapid.Float64Range(0.1, 0.999).Draw(t, "random")
		rapid.SyncTest(t, func(t *rapid.T) {
			if got := waits(context.Background(), backoff, 99, random); slices.Min(got) <= 0 || slices.Max(got) > backoff.Cap {
				t.Fatalf("waits %v", got)
			}
		})
	})
}

func TestAnUnknownBackoffKindIsRefusedBeforeAnyAttempt(t *testing.T) {
	result := retry.Do(t.Context(), retry.Policy{Backoff: retry.Backoff{Kind: "linear"}}, always(retry.Outcome{}))
	if result.Attempts != 0 || result.Err == nil {
		t.Fatalf("got %+v", result)
	}
}

func TestADrainedBudgetAllowsExactlyItsRefill(t *testing.T) {
	policy := retry.Policy{Attempts: 4, Backoff: noWait, Budget: retry.NewBudget(3, 0.1)}
	retry.Do(t.Context(), policy, always(busy))
	attempts := 0
	for range 1000 {
		attempts += retry.Do(t.Context(), policy, always(busy)).Attempts
	}
	equal(t, "attempts", attempts, 1100)
}

func TestTheBreakerOpensOnTransientFailuresAndClosesAfterATrial(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := retry.BreakerConfig{FailureRatio: 0.5, Window: time.Minute, OpenFor: time.Second}
		policy := retry.Policy{Attempts: 100, Backoff: noWait, Breaker: retry.NewBreaker(config)}
		invalid := retry.Outcome{Err: errBusy, Retryable: true, Health: retry.Healthy}
		equal(t, "stop of invalid requests", retry.Do(t.Context(), policy, always(invalid)).Stop, retry.StopAttempts)

		time.Sleep(2 * time.Minute)
		policy.Budget = retry.NewBudget(50, 0)
		result := retry.Do(t.Context(), policy, always(busy))
		equal(t, "stop", result.Stop, retry.StopBreaker)
		equal(t, "attempts", result.Attempts, 10)
		equal(t, "tokens", policy.Budget.Tokens(), 41)

		result = retry.Do(t.Context(), policy, always(retry.Outcome{}))
		equal(t, "a first attempt is refused", result.Attempts == 0 && errors.Is(result.Err, retry.ErrBreakerOpen), true)
		time.Sleep(time.Second + 1)
		equal(t, "stop of the trial", retry.Do(t.Context(), policy, always(retry.Outcome{})).Stop, retry.StopConfirmed)
		equal(t, "open", policy.Breaker.Open(), false)
	})
}

func TestATrialThatHangsGivesItsPlaceToAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		policy := retry.Policy{Breaker: retry.NewBreaker(retry.BreakerConfig{MinAttempts: 1, OpenFor: time.Second})}
		slow := func(d time.Duration, outcome retry.Outcome) {
			retry.Do(t.Context(), policy, func(context.Context, int) retry.Outcome { time.Sleep(d); return outcome })
		}
		slow(0, busy)
		time.Sleep(time.Second + 1)
		go slow(time.Hour, busy)
		time.Sleep(900 * ms)
		equal(t, "open during the trial", policy.Breaker.Open(), true)
		equal(t, "stop during the trial", retry.Do(t.Context(), policy, always(retry.Outcome{})).Stop, retry.StopBreaker)
		time.Sleep(200 * ms)
		equal(t, "open once it is overdue", policy.Breaker.Open(), false)
		slow(time.Minute, retry.Outcome{})
		time.Sleep(time.Hour)
		go slow(time.Second, retry.Outcome{})
		synctest.Wait()
		equal(t, "open after an overdue trial succeeded", policy.Breaker.Open(), false)
		time.Sleep(time.Second)
	})
}
