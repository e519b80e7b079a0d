// Package servertest runs a service inside a test, on a real socket.
package servertest

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/launch/datadir"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/server/serve"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/export"
)

// Process makes what a service needs. Its spans go to the URL otlp, if that is set.
func Process(t *testing.T, otlp string) server.Process {
	t.Helper()
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	tracing, err := export.Start(t.Context(), export.Options{Service: shop.Orders, OTLP: otlp, Log: log})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = tracing.Shutdown(context.Background()) })
	return server.Process{
		Data: datadir.Dir(t.TempDir()), Signer: lane.NewSigner([]byte("secret")), Tracing: tracing, Log: log,
		Interference: func() tally.Interference { return tally.Interference{} },
	}
}

// Caller calls a service with the token of Claims.
type Caller struct {
	URL    string
	Claims lane.Claims
	t      *testing.T
	signer *lane.Signer
}

// Serve runs handler until the test ends. The caller that it returns has a lane with the default settings.
func Serve(t *testing.T, process server.Process, handler http.Handler) Caller {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	stopped := make(chan error)
	go func() { stopped <- serve.Run(t.Context(), handler, process.Log, listener) }()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	claims := lane.Claims{Tenant: "round:test", LaneID: "test", Lane: "test", Expires: time.Now().Add(time.Hour), Services: lane.Defaults().Services}
	return Caller{URL: "http://" + listener.Addr().String(), Claims: claims, t: t, signer: process.Signer}
}

// Try sends one request on a connection of its own. headers are names and values in turn.
func (c Caller) Try(ctx context.Context, route, body string, headers ...string) (shop.Answer, error) {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return shop.Answer{}, err
	}
	request.Header.Set("Authorization", "Bearer "+c.signer.Sign(&c.Claims))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return shop.Answer{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return shop.AnswerOf(response, content), err
}

// Want is Try for a request that must get that status.
func (c Caller) Want(status int, route, body string, headers ...string) shop.Answer {
	c.t.Helper()
	answer, err := c.Try(c.t.Context(), route, body, headers...)
	if err != nil || answer.Status != status {
		c.t.Fatalf("%s: want %d, got %d %s, %v", route, status, answer.Status, answer.Body, err)
	}
	return answer
}

// Auditor returns the caller that may run the lane's round.
func (c Caller) Auditor() Caller {
	c.Claims.Auditor = true
	return c
}

// Decode reads the JSON of an answer.
func Decode[T any](t *testing.T, answer shop.Answer) (value T) {
	t.Helper()
	if err := json.Unmarshal(answer.Body, &value); err != nil {
		t.Fatalf("%v in %s", err, answer.Body)
	}
	return value
}

// Await returns once the service's metrics have a line that matches pattern.
func (c Caller) Await(pattern string) {
	c.t.Helper()
	line := regexp.MustCompile("(?m)^" + pattern + "$")
	for deadline := time.Now().Add(time.Minute); !line.Match(c.Want(http.StatusOK, "GET /metrics", "").Body); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("no metric matches %s", pattern)
		}
	}
}
