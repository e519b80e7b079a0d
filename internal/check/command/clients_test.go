package command

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/timing"
)

// client is a program's way of calling. The zero client makes one attempt with no key and no timeout.
type client struct {
	ctx  context.Context
	base string

	retries int
	timeout time.Duration
	// key and body give those of each attempt.
	key, body        func() string
	header           string // of the key; Idempotency-Key if empty
	wait             func() time.Duration
	ignoreRetryAfter bool
	retry400         bool
}

// program runs work as if it were a process, which fails if work returns false.
func program(work func(c client) bool) Program {
	return func(ctx context.Context, url string) (Ending, error) {
		ending := Ending{Lingers: func() bool { return false }, Close: func() string { return "" }}
		if !work(client{ctx: ctx, base: url}) {
			ending.Failure = "exit status 1"
		}
		return ending, nil
	}
}

func always[T any](value T) func() T { return func() T { return value } }

// careful does everything right, but for jitter.
func (c client) careful() client {
	c.retries, c.timeout, c.key, c.wait = 2, time.Second, always(rand.Text()), always(20*time.Millisecond)
	return c
}

func (c client) with(body string) client {
	c.body = always(body)
	return c
}

// send makes one attempt, and gives 0 for no whole answer.
func (c client) send(method, path string) (status int, retryAfter time.Duration) {
	body := `{"amount":1200}`
	if c.body != nil {
		body = c.body()
	}
	request, _ := http.NewRequestWithContext(c.ctx, method, c.base+path, strings.NewReader(body))
	if c.key != nil && c.header == "" {
		request.Header.Set("Idempotency-Key", c.key())
	} else if c.key != nil {
		request.Header.Set(c.header, c.key())
	}
	response, err := (&http.Client{Timeout: c.timeout, Transport: &http.Transport{DisableKeepAlives: true}}).Do(request)
	if err != nil {
		return 0, 0
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil {
		return 0, 0
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	return response.StatusCode, time.Duration(seconds) * time.Second
}

func (c client) do(method, path string) bool {
	for attempt := 0; ; attempt++ {
		status, wait := c.send(method, path)
		final := status/100 == 4 && status != http.StatusConflict && status != http.StatusTooManyRequests && !c.retry400
		if status/100 == 2 || final || attempt == c.retries {
			return status/100 == 2
		}
		if c.ignoreRetryAfter {
			wait = 0
		}
		if c.wait != nil {
			wait += c.wait()
		}
		if timing.Sleep(c.ctx, wait) != nil {
			return false
		}
	}
}

func (c client) post(path string) bool { return c.do(http.MethodPost, path) }

// hedged begins a second attempt if the first has not ended in time, and takes the first success.
func (c client) hedged(path string, after time.Duration) bool {
	var cancel context.CancelFunc
	c.ctx, cancel = context.WithCancel(c.ctx)
	defer cancel()
	results := make(chan bool, 2)
	go func() { results <- c.post(path) }()
	select {
	case ok := <-results:
		return ok
	case <-time.After(after):
		go func() { results <- c.post(path) }()
		if <-results {
			return true
		}
		return <-results
	}
}

// repeat does n pieces of work, whatever becomes of each.
func repeat(n int, work func(i int) bool) bool {
	var results []bool
	for i := range n {
		results = append(results, work(i))
	}
	return !slices.Contains(results, false)
}

func withID(format string) string { return fmt.Sprintf(format, "id_0"+rand.Text()) }
