package main

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-resty/resty/v2"
	"github.com/hashicorp/go-retryablehttp"
	"github.com/stripe/stripe-go/v87"

	"github.com/retrylab/retrylab/internal/server/loopback"
	"github.com/retrylab/retrylab/retry"
)

const (
	path    = "/v1/charges"
	payload = `{"amount":1200}`
	timeout = 5 * time.Second
)

//go:embed requests_client.py
var pythonClient string

// client makes one POST. It is a command, or a function that this program runs.
type client struct {
	id, name, setup string
	command         []string
	post            func(base string) error
}

func clients() []client {
	curl := func(flags ...string) []string {
		return append([]string{"curl", "-q", "-sS", "-d", payload, "{url}" + path}, flags...)
	}
	python := func(setup string) []string { return []string{"python3", "-c", pythonClient, setup} }
	return []client{
		{id: "curl", name: "curl", setup: "default", command: curl()},
		{id: "curl-retry", name: "curl", setup: "`--retry 3 -m 5`", command: curl("--retry", "3", "-m", "5")},
		{id: "curl-key", name: "curl", setup: "the same, and a key", command: curl("--retry", "3", "-m", "5", "-H", "Idempotency-Key: {{unique}}")},
		{id: "requests", name: "requests", setup: "default", command: python("default")},
		{id: "requests-retry", name: "requests", setup: "`timeout=5`, `Retry(3, backoff_factor=0.5)` with a `status_forcelist`", command: python("retry")},
		{id: "requests-post", name: "requests", setup: "the same, and `allowed_methods=None`", command: python("post")},
		{id: "go", name: "net/http", setup: "default", post: func(base string) error { return post(http.DefaultClient, base, "") }},
		{id: "go-reuse", name: "net/http", setup: "`Timeout` 5 s, a key, a connection that was used before", post: postOnUsedConnection},
		{id: "retryablehttp", name: "go-retryablehttp", setup: "default", post: func(base string) error {
			return post(retryablehttp.NewClient().StandardClient(), base, "")
		}},
		{id: "retryablehttp-key", name: "go-retryablehttp", setup: "`RetryMax` 3, `Timeout` 5 s, a key", post: func(base string) error {
			c := retryablehttp.NewClient()
			c.RetryMax, c.HTTPClient.Timeout = 3, timeout
			return post(c.StandardClient(), base, rand.Text())
		}},
		{id: "resty", name: "resty", setup: "default", post: func(base string) error { return postResty(resty.New(), base) }},
		{id: "resty-count", name: "resty", setup: "`SetRetryCount(3)`, `SetTimeout` 5 s", post: func(base string) error {
			return postResty(resty.New().SetRetryCount(3).SetTimeout(timeout), base)
		}},
		{id: "resty-retry", name: "resty", setup: "the same, a key, and a retry condition for 429 and 5xx", post: func(base string) error {
			c := resty.New().SetRetryCount(3).SetTimeout(timeout).SetHeader("Idempotency-Key", rand.Text())
			return postResty(c.AddRetryCondition(func(r *resty.Response, err error) bool {
				return err != nil || r.StatusCode() == http.StatusTooManyRequests || r.StatusCode() >= http.StatusInternalServerError
			}), base)
		}},
		{id: "stripe", name: "stripe-go", setup: "default", post: func(base string) error { return postStripe(nil, base) }},
		{id: "stripe-timeout", name: "stripe-go", setup: "an `HTTPClient` with `Timeout` 5 s", post: func(base string) error {
			return postStripe(&http.Client{Timeout: timeout}, base)
		}},
		{id: "retry", name: "[`retry`](production.md#the-go-packages)", setup: "`NewClient`'s defaults, a key", post: func(base string) error {
			return post(retry.NewClient(retry.ClientConfig{}), base, rand.Text())
		}},
	}
}

func clientByID(id string) (client, error) {
	for _, c := range clients() {
		if c.id == id {
			return c, nil
		}
	}
	return client{}, fmt.Errorf("no client is named %q", id)
}

// actAs insists on a local URL, since an SDK that is given none calls its maker's servers.
func actAs(id string) error {
	c, err := clientByID(id)
	if err != nil {
		return err
	}
	base := os.Getenv("RETRYLAB_URL")
	if address, err := url.Parse(base); err != nil || !loopback.Is(address.Hostname()) || c.post == nil {
		return fmt.Errorf("%s must be a Go client, and be run by `retrylab check`", id)
	}
	return c.post(base)
}

func post(c *http.Client, base, key string) error {
	request, err := http.NewRequest(http.MethodPost, base+path, strings.NewReader(payload))
	if err != nil {
		return err
	}
	if request.Header.Set("Content-Type", "application/json"); key != "" {
		request.Header.Set("Idempotency-Key", key)
	}
	return drain(c.Do(request))
}

func drain(response *http.Response, err error) error {
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

func postOnUsedConnection(base string) error {
	c := &http.Client{Timeout: timeout}
	if err := drain(c.Get(base + "/health")); err != nil {
		return err
	}
	return post(c, base, rand.Text())
}

func postResty(c *resty.Client, base string) error {
	_, err := c.R().SetHeader("Content-Type", "application/json").SetBody(payload).Post(base + path)
	return err
}

// postStripe changes only the SDK's address and its telemetry, unless it is given an HTTP client.
func postStripe(c *http.Client, base string) error {
	backends := stripe.NewBackendsWithConfig(&stripe.BackendConfig{URL: &base, EnableTelemetry: new(false), HTTPClient: c})
	_, err := stripe.NewClient("sk_test_none", stripe.WithBackends(backends)).V1Charges.Create(context.Background(),
		&stripe.ChargeCreateParams{Amount: new(int64(1200)), Currency: new("usd")})
	return err
}
