package main

import (
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/failsafe-go/failsafe-go/failsafehttp"
	"github.com/failsafe-go/failsafe-go/hedgepolicy"
	"github.com/hashicorp/go-retryablehttp"

	"github.com/retrylab/retrylab/retry"
)

// BenchmarkRetry sends one order that succeeds at once, through each library's
// RoundTripper with three attempts and no deadline. What a library adds is its
// figure less that of with=nothing.
func BenchmarkRetry(b *testing.B) {
	hashicorp := retryablehttp.NewClient()
	hashicorp.HTTPClient.Transport, hashicorp.Logger, hashicorp.RetryMax = created{}, nil, 2
	failsafe := failsafehttp.NewRetryPolicyBuilder().WithMaxAttempts(3).Build() //nolint:bodyclose // a policy, not a response

	b.Run("with=nothing", postOrders(created{}))
	b.Run("with=retryablehttp", postOrders(&retryablehttp.RoundTripper{Client: hashicorp}))
	b.Run("with=failsafe", postOrders(failsafehttp.NewRoundTripper(created{}, failsafe)))
	b.Run("with=retry", postOrders(&retry.Transport{Base: created{}, Policy: retry.Policy{Attempts: 3}}))
}

// BenchmarkHedge is BenchmarkRetry with a hedge that is never needed.
func BenchmarkHedge(b *testing.B) {
	failsafe := hedgepolicy.NewWithDelay[*http.Response](time.Second) //nolint:bodyclose // a policy, not a response

	b.Run("with=nothing", postOrders(created{}))
	b.Run("with=failsafe", postOrders(failsafehttp.NewRoundTripper(created{}, failsafe)))
	b.Run("with=retry", postOrders(&retry.Transport{Base: created{}, Policy: retry.Policy{Attempts: 2, HedgeAfter: time.Second}}))
}

type created struct{}

func (created) RoundTrip(req *http.Request) (*http.Response, error) {
	defer req.Body.Close()
	_, err := io.Copy(io.Discard, req.Body)
	return &http.Response{StatusCode: http.StatusCreated, Body: http.NoBody, Request: req}, err
}
