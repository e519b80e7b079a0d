package server_test

import (
	"compress/gzip"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/server/servertest"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
)

// sendAndLeave sends a request of intent 7, and hangs up once it has arrived.
func sendAndLeave(t *testing.T, c servertest.Caller) {
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	go func() { _, _ = c.Try(ctx, post, "", shop.HeaderAttempt, "7/1") }()
	c.Await(`retrylab_arrivals_total\{.*lane="test".*\} 1`)
}

func TestTheEndOfARoundWaitsForWorkOrCountsWhatItCutsOff(t *testing.T) {
	const short, long = 500 * time.Millisecond, time.Hour
	for name, want := range map[string]struct {
		onCancel    lane.OnCancel
		delay, work time.Duration
		drain       string
		created     int
		unfinished  map[string]int
	}{
		"a single round waits for a delay": {lane.Finish, short, 0, server.DrainRound, 1, nil},
		"the lab cuts a delay off":         {lane.Finish, long, 0, server.DrainWork, 0, map[string]int{"7/1": 1}},
		"the lab waits for work":           {lane.Finish, 0, short, server.DrainWork, 1, nil},
		"the seal cuts work off":           {lane.Finish, 0, long, server.ReadTally, 0, map[string]int{"7/1": 1}},
		"abandoned work is not unfinished": {lane.Abandon, long, 0, server.DrainWork, 0, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := start(t, "")
			c.Claims.Orders.OnCancel, c.Claims.Orders.Work = want.onCancel, exactly(want.work)
			c.Claims.Faults = []lane.Fault{faultOf(fault.Delay, fault.DelayAction{For: exactly(want.delay)})}
			sendAndLeave(t, c)
			control(t, c, want.drain)
			if counts := control(t, c, server.SealRound); counts.Counts["created"] != want.created || !maps.Equal(counts.Unfinished, want.unfinished) {
				t.Errorf("created %d, unfinished %v", counts.Counts["created"], counts.Unfinished)
			}
			c.Want(http.StatusServiceUnavailable, post, "")
		})
	}
}

func TestARequestThatComesTooLateToFinishIsUnfinished(t *testing.T) {
	t.Parallel()
	c := start(t, "")
	c.Claims.Orders.OnCancel = lane.Finish
	control(t, c, server.DrainRound)
	c.Want(http.StatusServiceUnavailable, post, "", shop.HeaderAttempt, "7/1.1")
	if counts := control(t, c, server.SealRound); counts.Unfinished["7/1.1"] != 1 {
		t.Errorf("%+v", counts)
	}
}

func TestAnAnswerThatAFaultHoldsBackIsNeitherAwaitedNorUnfinished(t *testing.T) {
	t.Parallel()
	c := start(t, "")
	c.Claims.Faults = []lane.Fault{lane.NewFault(shop.Orders, fault.DropResponse)}
	go func() { _, _ = c.Try(t.Context(), post, "") }()
	c.Await(`retrylab_arrivals_total\{.*lane="test".*\} 1`)
	if counts := control(t, c, server.DrainRound); counts.Counts["created"] != 1 || len(counts.Unfinished) != 0 {
		t.Errorf("%+v", counts)
	}
}

func TestTheSpansOfAnUnfinishedRequestSaySealed(t *testing.T) {
	t.Parallel()
	causes := make(chan string, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Content-Encoding") == "gzip" {
			r.Body, _ = gzip.NewReader(r.Body)
		}
		body, _ := io.ReadAll(r.Body)
		traces, _ := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)
		for _, scope := range traces.ResourceSpans().At(0).ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				if cause, found := span.Attributes().Get(string(tracing.CancelCause)); found && span.Events().Len() == 0 {
					causes <- cause.Str()
				}
			}
		}
	}))
	t.Cleanup(receiver.Close)
	c := start(t, receiver.URL)
	c.Claims.Orders.OnCancel = lane.Finish
	c.Claims.Faults = []lane.Fault{faultOf(fault.Delay, fault.DelayAction{For: exactly(time.Hour)})}
	sendAndLeave(t, c)
	control(t, c, server.SealRound)
	if len(causes) != 2 || <-causes != "sealed" || <-causes != "sealed" {
		t.Error("the SERVER span and the delay's must both say sealed")
	}
}
