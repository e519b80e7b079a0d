package retry_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/retry"
)

// timedStep is an attempt that ends with an outcome after so many milliseconds, unless it is canceled.
type timedStep struct {
	ms      int
	outcome retry.Outcome
}

// playHedged returns when each attempt began, and how long the call took, in milliseconds.
func playHedged(policy retry.Policy, steps []timedStep) (result retry.Result, began []int, took int) {
	var mu sync.Mutex
	start := time.Now()
	result = retry.Do(context.Background(), policy, func(ctx context.Context, n int) retry.Outcome {
		mu.Lock()
		began = append(began, int(time.Since(start).Milliseconds()))
		mu.Unlock()
		select {
		case <-time.After(time.Duration(steps[n-1].ms) * time.Millisecond):
			return steps[n-1].outcome
		case <-ctx.Done():
			return retry.Outcome{Err: context.Cause(ctx), Retryable: true, Doubtful: true}
		}
	})
	return result, began, int(time.Since(start).Milliseconds())
}

func TestHedging(t *testing.T) {
	confirms, busy, refused := retry.Outcome{}, retry.Outcome{Err: errors.New("busy"), Retryable: true}, retry.Outcome{Err: errors.New("no")}
	later := retry.Outcome{Err: errors.New("later"), Retryable: true, RetryAfter: time.Second}
	for name, c := range map[string]struct {
		tokens, took, hedges int
		steps                []timedStep
		began                []int
		stop                 retry.Stop
		doubt                bool
	}{
		"a quick answer needs no hedge":        {9, 50, 0, []timedStep{{50, confirms}}, []int{0}, retry.StopConfirmed, false},
		"the loser's doubt is kept":            {9, 120, 1, []timedStep{{900, confirms}, {20, confirms}}, []int{0, 100}, retry.StopConfirmed, true},
		"the first attempt may still win":      {9, 250, 2, []timedStep{{250, confirms}, {900, confirms}, {900, confirms}}, []int{0, 100, 200}, retry.StopConfirmed, true},
		"a hedge needs a token":                {1, 500, 1, []timedStep{{500, confirms}, {900, confirms}}, []int{0, 100}, retry.StopConfirmed, true},
		"a refused hedge ends hedging only":    {9, 500, 1, []timedStep{{500, confirms}, {10, refused}}, []int{0, 100}, retry.StopConfirmed, false},
		"a refusal is remembered":              {9, 500, 1, []timedStep{{500, busy}, {10, refused}}, []int{0, 100}, retry.StopNotRetryable, false},
		"Retry-After holds back every attempt": {9, 1510, 1, []timedStep{{500, busy}, {10, later}, {10, confirms}}, []int{0, 100, 1500}, retry.StopConfirmed, false},
		"a retry is hedged too":                {9, 160, 1, []timedStep{{10, busy}, {900, confirms}, {10, confirms}}, []int{0, 50, 150}, retry.StopConfirmed, true},
		"the deadline ends them all":           {9, 2000, 2, []timedStep{{9000, busy}, {9000, busy}, {9000, busy}}, []int{0, 100, 200}, retry.StopAttempts, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				result, began, took := playHedged(retry.Policy{
					Attempts: 3, Deadline: 2 * time.Second, HedgeAfter: 100 * time.Millisecond, Budget: retry.NewBudget(c.tokens, 0),
					Backoff: retry.Backoff{Kind: retry.Constant, Base: 40 * time.Millisecond},
				}, c.steps)
				if !slices.Equal(began, c.began) || took != c.took || result.Stop != c.stop || result.Doubt != c.doubt || result.Hedges != c.hedges {
					t.Errorf("began at %v, took %d ms, %+v; want %+v", began, took, result, c)
				}
			})
		})
	}
}

func TestEveryAttemptAfterTheFirstCostsOneTokenHedgedOrNot(t *testing.T) {
	outcomes := []retry.Outcome{{}, {Err: io.EOF, Retryable: true}, {Err: io.EOF, Retryable: true, RetryAfter: time.Second}, {Err: io.EOF}}
	rapid.Check(t, func(t *rapid.T) {
		steps := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) timedStep {
			return timedStep{rapid.IntRange(0, 900).Draw(t, "ms"), rapid.SampledFrom(outcomes).Draw(t, "outcome")}
		}), 1, 6).Draw(t, "steps")
		tokens := rapid.IntRange(0, 6).Draw(t, "tokens")
		rapid.SyncTest(t, func(t *rapid.T) {
			budget := retry.NewBudget(tokens, 0)
			result, began, took := playHedged(retry.Policy{Attempts: len(steps), Deadline: 1500 * time.Millisecond, HedgeAfter: 100 * time.Millisecond, Budget: budget}, steps)
			if result.Attempts != len(began) || budget.Tokens() != float64(tokens-len(began)+1) || took > 1500 {
				t.Fatalf("%+v began at %v, took %d ms, and left %v of %d tokens", result, began, took, budget.Tokens(), tokens)
			}
		})
	})
}

// hedgedCall sends a request to a server that gives each arrival to answer, with its number.
func hedgedCall(t *testing.T, method, key string, body io.Reader, answer func(n int32, w http.ResponseWriter, r *http.Request)) (status int, text string, result retry.Result) {
	t.Helper()
	var arrivals atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if sent, _ := io.ReadAll(r.Body); body != nil && string(sent) != "order" {
			t.Errorf("an attempt had the body %q", sent)
		}
		answer(arrivals.Add(1), w, r)
	}))
	defer server.Close()
	transport := &retry.Transport{
		Policy: retry.Policy{Attempts: 2, HedgeAfter: 20 * time.Millisecond},
		Done:   func(_ *http.Request, r retry.Result) { result = r },
	}
	defer transport.CloseIdleConnections()
	req, _ := http.NewRequestWithContext(t.Context(), method, server.URL, body)
	if key != "" {
		req.Header.Set("Idempotency-Key", key)
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	content, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return resp.StatusCode, string(content), result
}

func TestTheWinnersBodyOutlivesTheLoser(t *testing.T) {
	t.Parallel()
	canceled := make(chan struct{})
	_, text, result := hedgedCall(t, "POST", "k", strings.NewReader("order"), func(n int32, w http.ResponseWriter, r *http.Request) {
		if n == 1 {
			<-r.Context().Done()
			close(canceled)
			return
		}
		_ = http.NewResponseController(w).Flush()
		<-canceled
		_, _ = io.WriteString(w, "placed")
	})
	if text != "placed" || result.Hedges != 1 || !result.Doubt {
		t.Errorf("got %q and %+v", text, result)
	}
}

func TestARequestThatMayNotBeRepeatedIsNeverHedged(t *testing.T) {
	t.Parallel()
	slow := func(int32, http.ResponseWriter, *http.Request) { time.Sleep(150 * time.Millisecond) }
	for key, body := range map[string]io.Reader{"": strings.NewReader("order"), "of a stream": io.MultiReader(strings.NewReader("order"))} {
		if _, _, result := hedgedCall(t, "POST", key, body, slow); result.Attempts != 1 {
			t.Errorf("key %q: %+v", key, result)
		}
	}
}

func TestAHedgesConflictWaitsForTheCopyThatHoldsTheKey(t *testing.T) {
	t.Parallel()
	refused := make(chan struct{})
	status, _, _ := hedgedCall(t, "POST", "k", strings.NewReader("order"), func(n int32, w http.ResponseWriter, _ *http.Request) {
		if n == 2 {
			w.WriteHeader(http.StatusConflict)
			close(refused)
			return
		}
		<-refused
		time.Sleep(50 * time.Millisecond)
		w.WriteHeader(http.StatusCreated)
	})
	if status != http.StatusCreated {
		t.Errorf("got %d", status)
	}
}

func TestAReadsFinalAnswerDoesNotWaitForAHungAttempt(t *testing.T) {
	t.Parallel()
	status, _, _ := hedgedCall(t, "GET", "", nil, func(n int32, w http.ResponseWriter, r *http.Request) {
		if n == 1 {
			<-r.Context().Done()
		}
		w.WriteHeader(http.StatusNotFound)
	})
	if status != http.StatusNotFound {
		t.Errorf("got %d", status)
	}
}
