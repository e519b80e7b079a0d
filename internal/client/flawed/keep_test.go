package flawed_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/client/flawed"
	"github.com/retrylab/retrylab/phase"
)

func TestAKeptConnectionGivesEachCallerTheLastOnesAnswer(t *testing.T) {
	t.Parallel()
	timedOut := make(chan struct{})
	var answered atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, _ := io.ReadAll(r.Body)
		if string(name) == "slow" {
			<-timedOut
		}
		answered.Add(1)
		_, _ = w.Write(name)
	}))
	defer server.Close()
	var pool *flawed.KeepingPool
	transport := phase.NewTransport(phase.Config{Wrap: func(base *http.Transport) http.RoundTripper {
		pool = flawed.NewKeepingPool(base)
		return pool
	}})
	post := func(name string, limit time.Duration) string {
		ctx := phase.WithCall(t.Context(), &phase.Call{Limits: &phase.Limits{Server: limit}})
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, server.URL, strings.NewReader(name))
		response, err := transport.RoundTrip(request)
		if failure, failed := errors.AsType[*phase.Error](err); failed {
			return failure.ErrorType()
		}
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		return string(answer)
	}
	got := []string{post("first", 0), post("slow", 300*time.Millisecond)}
	close(timedOut)
	got = append(got, post("third", 0), post("fourth", 0))
	if want := "first timeout slow third"; strings.Join(got, " ") != want {
		t.Errorf("the callers got %q, want %q", got, want)
	}
	pool.Drain(t.Context())
	if stats := transport.Stats(); answered.Load() != 4 || stats != (phase.Stats{Opened: 1}) {
		t.Errorf("after the drain, %d were answered and the pool is %+v", answered.Load(), stats)
	}
}
