package phase

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

// A script stands in for net/http. Each step takes a set time and ignores cancellation.
type script struct {
	pool, server, gap time.Duration
	bytes             int
	lateTimer         bool
}

func (s *script) RoundTrip(req *http.Request) (*http.Response, error) {
	a := attemptFrom(req.Context())
	if s.lateTimer {
		a.mu.Lock()
		a.timer.Stop() // so that nothing wakes it
		a.timerAt = 0
		a.stopWatching()
		a.mu.Unlock()
	}
	time.Sleep(s.pool)
	unused, _ := net.Pipe()
	httptrace.ContextClientTrace(req.Context()).GotConn(httptrace.GotConnInfo{Conn: &conn{Conn: unused}})
	time.Sleep(s.server)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(s)}, nil
}

func (s *script) Read([]byte) (int, error) {
	time.Sleep(s.gap)
	if s.bytes--; s.bytes <= 0 {
		return 1, io.EOF
	}
	return 1, nil
}

func play(ctx context.Context, s script, limits Limits) (result Result) {
	transport := NewTransport(Config{Wrap: func(*http.Transport) http.RoundTripper { return &s }})
	ctx = WithCall(ctx, &Call{Limits: &limits, Done: func(r Result) { result = r }})
	req, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://localhost", nil)
	if resp, err := transport.RoundTrip(req); err == nil {
		_, _ = io.Copy(io.Discard, resp.Body)
		_ = resp.Body.Close()
	}
	return result
}

func TestTheEarliestLimitIsBlamedWhetherOrNotTheTimerRuns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seconds := func(name string, most int) time.Duration {
			return time.Duration(rapid.IntRange(1, most).Draw(t, name)) * time.Second
		}
		s := script{
			pool: seconds("pool", 9), server: seconds("server", 9), gap: seconds("gap", 9),
			bytes: 3, lateTimer: rapid.Bool().Draw(t, "lateTimer"),
		}
		// The odd nanoseconds rule out ties.
		limits := Limits{
			PoolWait: seconds("PoolWait", 20) + 1, Server: seconds("Server", 20) + 2, BodyRead: seconds("BodyRead", 40) + 3,
			BodyIdle: seconds("BodyIdle", 20) + 4, Attempt: seconds("Attempt", 60) + 5,
		}
		deadline := seconds("deadline", 60) + 6

		headers := s.pool + s.server
		end := headers + 3*s.gap
		want := expiry{at: never}
		consider := func(from, to, limit time.Duration, clock Clock) {
			if at := from + limit; at < to && at < want.at {
				want = expiry{at, clock, limit}
			}
		}
		consider(0, s.pool, limits.PoolWait, ClockPhase)
		consider(s.pool, headers, limits.Server, ClockPhase)
		consider(headers, end, limits.BodyRead, ClockPhase)
		consider(headers, headers+s.gap, limits.BodyIdle, ClockIdle)
		consider(0, end, limits.Attempt, ClockAttempt)
		consider(0, end, deadline, ClockDeadline)

		rapid.SyncTest(t, func(t *rapid.T) {
			ctx, cancel := WithDeadline(context.Background(), deadline)
			defer cancel()
			result := play(ctx, s, limits)
			got := Error{}
			if result.Err != nil {
				got = *result.Err
			}
			if got.Clock != want.clock || got.Limit != want.limit {
				t.Fatalf("got %v, want %+v", result.Err, want)
			}
			d := result.Durations
			if total := d[0] + d[1] + d[2] + d[3]; !s.lateTimer && total != min(want.at, end) {
				t.Fatalf("the phases last %v, want %v", total, min(want.at, end))
			}
		})
	})
}

func TestATrickleNeverTripsTheIdleClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result := play(t.Context(), script{gap: time.Second, bytes: 100}, Limits{BodyIdle: 2 * time.Second})
		if result.Err != nil || result.Durations[bodyRead] != 100*time.Second {
			t.Fatalf("got %+v", result)
		}
	})
}
