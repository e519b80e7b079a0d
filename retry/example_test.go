package retry_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"github.com/retrylab/retrylab/retry"
)

func ExampleNewClient() {
	var arrivals atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if arrivals.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()

	client := retry.NewClient(retry.ClientConfig{Policy: retry.Policy{Attempts: 3, Deadline: time.Minute}})
	defer client.CloseIdleConnections()
	req, _ := http.NewRequest(http.MethodPost, server.URL, strings.NewReader(`{"amount_cents":1200}`))
	req.Header.Set("Idempotency-Key", "order-17") // without it, the 503 would be final
	resp, err := client.Do(req)
	if err != nil {
		log.Print(err)
		return
	}
	defer resp.Body.Close()
	fmt.Println(resp.Status, "after", arrivals.Load(), "attempts")
	// Output: 200 OK after 2 attempts
}

func ExampleDo() {
	policy := retry.Policy{Attempts: 5, Budget: retry.NewBudget(1, 0.1)}
	result := retry.Do(context.Background(), policy, func(context.Context, int) retry.Outcome {
		return retry.Outcome{Err: errors.New("no reply"), Retryable: true, Doubtful: true}
	})
	fmt.Println(result.Err)
	// Output: stopped (budget, attempts: 2, effect unknown): no reply
}

// This API takes its key in the query, and answers 423 while an order is locked.
func ExampleTransport() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusLocked)
	}))
	defer server.Close()

	client := &http.Client{Transport: &retry.Transport{
		Key: func(req *http.Request) string { return req.URL.Query().Get("request_id") },
		ShouldRetry: func(_ *http.Request, resp *http.Response, _ error, byDefault bool) bool {
			return byDefault || resp != nil && resp.StatusCode == http.StatusLocked
		},
		Done: func(_ *http.Request, result retry.Result) { fmt.Println(result.Err) },
	}}
	if resp, err := client.Post(server.URL+"?request_id=17", "application/json", nil); err == nil {
		resp.Body.Close()
	}
	// Output: stopped (attempts, attempts: 3): HTTP status 423
}

// A call in virtual time, to a server that takes 300 ms to fail.
func ExampleCall() {
	const deadline = 1500 * time.Millisecond
	call := retry.NewCall(&retry.Policy{Attempts: 10, Backoff: retry.Backoff{Kind: retry.FullJitter}})
	for now := time.Duration(0); ; {
		attempt, stop := call.Begin(retry.Moment{Left: deadline - now})
		if stop != "" {
			fmt.Println("stop:", stop)
			return
		}
		fmt.Println("attempt", attempt.Number, "at", now)
		now += 300 * time.Millisecond
		failure := retry.Outcome{Err: errors.New("busy"), Retryable: true}
		next := call.Next(attempt, failure, retry.Moment{Left: deadline - now}, 0.5)
		if next.Stop != "" {
			fmt.Println("stop:", next.Stop)
			return
		}
		now += next.Wait
	}
	// Output:
	// attempt 1 at 0s
	// attempt 2 at 350ms
	// attempt 3 at 750ms
	// attempt 4 at 1.25s
	// stop: deadline
}
