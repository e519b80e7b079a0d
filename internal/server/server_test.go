package server_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/server/servertest"
	"github.com/retrylab/retrylab/internal/shop"
)

const post = "POST /work"

// worker is a service that spends the lane's work, and answers with the attempt's path.
type worker struct{ settings lane.Orders }

func (w worker) OnCancel() lane.OnCancel             { return w.settings.OnCancel }
func (worker) Open(context.Context) error            { return nil }
func (worker) Settle(context.Context, *lane.Claims)  {}
func (worker) Release(context.Context, string) error { return nil }

func (w worker) work(ctx context.Context, r *server.Request) shop.Answer {
	if answer, givenUp := server.GivenUp(r.Work(ctx, w.settings.Work)); givenUp {
		return answer
	}
	r.Tally.Stored(shop.Created)
	return shop.Answer{Status: http.StatusOK, Body: []byte(r.Path.String())}
}

func start(t *testing.T, otlp string) servertest.Caller {
	process := servertest.Process(t, otlp)
	s := server.New(shop.Orders, process, func(claims *lane.Claims, _ *tally.Recorder) worker { return worker{claims.Orders} })
	s.Handle(post, worker.work)
	return servertest.Serve(t, process, s)
}

func control(t *testing.T, c servertest.Caller, route string) tally.Tally {
	t.Helper()
	return servertest.Decode[tally.Tally](t, c.Auditor().Want(http.StatusOK, route, ""))
}

func exactly(d time.Duration) lane.Latency {
	return lane.Latency{P50: lane.Duration(d), P99: lane.Duration(d)}
}

func faultOf(kind fault.Kind, action fault.Action) lane.Fault {
	f := lane.NewFault(shop.Orders, kind)
	f.Action = action
	return f
}

func TestARefusedRequestCountsAsAnArrivalUnlessItsTokenIsBad(t *testing.T) {
	t.Parallel()
	c := start(t, "")
	c.Want(http.StatusBadRequest, post, "", shop.HeaderAttempt, "1/1r")
	c.Want(http.StatusBadRequest, post, "", shop.HeaderTimeout, "soon")
	c.Want(http.StatusRequestEntityTooLarge, post, strings.Repeat("x", shop.MaxBody+1))
	c.Want(http.StatusForbidden, server.DrainRound, "")
	expired := c
	expired.Claims.Expires = time.Now().Add(-time.Minute)
	expired.Want(http.StatusUnauthorized, post, "")
	if counts := control(t, c, server.ReadTally); counts.Counts["arrivals.orders"] != 3 || counts.Counts["created"] != 0 {
		t.Errorf("%+v", counts)
	}
}

func TestTheCallersDeadlineEndsTheWorkEvenUnderFinish(t *testing.T) {
	t.Parallel()
	c := start(t, "")
	c.Claims.Orders.Work, c.Claims.Orders.OnCancel = exactly(time.Hour), lane.Finish
	if problem := c.Want(http.StatusGatewayTimeout, post, "", shop.HeaderTimeout, "20").Problem(); !strings.Contains(problem.Detail, string(server.InheritedDeadline)) {
		t.Error(problem)
	}
}

func TestAResendCarriesItsOrdinalAndAFirstArrivalNone(t *testing.T) {
	t.Parallel()
	c := start(t, "")
	another := c
	another.Claims.Tenant = "round:another"
	for _, step := range []struct {
		caller     servertest.Caller
		sent, seen string
	}{{c, "7/1", "7/1"}, {c, "7/1", "7/1r1"}, {c, "7/1", "7/1r2"}, {c, "7/2", "7/2"}, {c, "7/1r1.1", "7/1r1.1"}, {another, "7/1", "7/1"}} {
		if seen := step.caller.Want(http.StatusOK, post, "", shop.HeaderAttempt, step.sent).Body; string(seen) != step.seen {
			t.Errorf("%s arrived as %s, not %s", step.sent, seen, step.seen)
		}
	}
}

func TestAResendDrawsItsOwnFaults(t *testing.T) {
	t.Parallel()
	c := start(t, "")
	c.Claims.Faults = []lane.Fault{faultOf(fault.Status, fault.StatusAction{Status: http.StatusServiceUnavailable})}
	c.Claims.Faults[0].Probability = 0.3
	confirmed := 0
	for intent := 1; intent <= 200; intent++ {
		for range 2 {
			if answer, _ := c.Try(t.Context(), post, "", shop.HeaderAttempt, fmt.Sprintf("%d/1", intent)); answer.OK() {
				confirmed++
				break
			}
		}
	}
	if confirmed < 172 || confirmed > 192 {
		t.Errorf("two tries confirmed %d of 200, and not about 91%%", confirmed)
	}
}
