// Package server is the one server middleware of the gateway, orders and payments. It checks the
// token, keeps each round's tally, applies deadlines, plays faults, and seals rounds.
package server

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/launch/datadir"
	"github.com/retrylab/retrylab/internal/report/metrics"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/server/serve"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/spans"
	"github.com/retrylab/retrylab/internal/tracing/telemetry"
)

// Process is what a service is given by the program that runs it.
type Process struct {
	Data    datadir.Dir
	Signer  *lane.Signer
	Tracing *telemetry.Tracing
	Log     *slog.Logger
	// Interference returns what the machine has done to the process since it started.
	Interference func() tally.Interference
	// Die ends the process at once, for a crash fault.
	Die func()
}

// Lane is a service as one lane meets it in one round, or as all ordinary tokens do.
type Lane interface {
	// OnCancel says whether a POST goes on after its caller has hung up.
	OnCancel() lane.OnCancel
	// Open prepares for the round's load.
	Open(ctx context.Context) error
	// Settle does the lane's last work of the round, once no request is at work.
	Settle(ctx context.Context, claims *lane.Claims)
	// Release gives up what the round stored.
	Release(ctx context.Context, tenant string) error
}

// Handler answers a request. ctx ends when the service should give the request up.
type Handler[L Lane] func(l L, ctx context.Context, r *Request) shop.Answer

// Door is a service's HTTP handler. L is the service's own state for a lane.
type Door[L Lane] struct {
	Process
	service shop.Service
	newLane func(*lane.Claims, *tally.Recorder) L
	metrics *metrics.Metrics
	mux     *http.ServeMux
	allowed map[string][]string // the methods of each path
	// frozen is set by a crash: from then on nothing is handled and nothing is answered.
	frozen atomic.Bool
	room   *room

	ordinary *round[L]
	mu       sync.RWMutex
	rounds   map[string]*round[L] // by tenant
	saved    savedTallies
}

// New makes the door of a service. newLane is called once for each lane of each round.
func New[L Lane](service shop.Service, process Process, newLane func(*lane.Claims, *tally.Recorder) L) *Door[L] {
	d := &Door[L]{
		Process: process, service: service, newLane: newLane, metrics: metrics.New(service), room: newRoom(),
		mux: http.NewServeMux(), allowed: map[string][]string{}, rounds: map[string]*round[L]{},
	}
	d.saved = d.takeSavedTallies()
	d.ordinary = d.newRound(&lane.Claims{Services: lane.Defaults().Services}, tally.Tally{})
	d.route("GET /health", http.HandlerFunc(serve.Health))
	d.route("GET /metrics", d.metrics.Handler())
	d.routeControl()
	d.mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		shop.NotFound.Problem("this service has no such path").Answer().Write(w)
	})
	return d
}

// Handle adds a route that needs a token. A POST is an arrival, and meets the lane's faults.
func (d *Door[L]) Handle(pattern string, handler Handler[L]) {
	traced := spans.Server(d.Tracing.Provider(), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		visitOf(r).serve(w, r)
	}))
	d.route(pattern, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.admit(w, r, traced, handler)
	}))
}

// Public adds a traced route that needs no token. If the handler reports that its answer is not
// whole, the response is aborted.
func (d *Door[L]) Public(pattern string, handler func(http.ResponseWriter, *http.Request) (whole bool)) {
	d.route(pattern, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		whole := true
		spans.Server(d.Tracing.Provider(), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { whole = handler(w, r) })).ServeHTTP(w, r)
		if !whole {
			panic(http.ErrAbortHandler)
		}
	}))
}

func (d *Door[L]) route(pattern string, handler http.Handler) {
	d.mux.Handle(pattern, handler)
	method, path, _ := strings.Cut(pattern, " ")
	if d.allowed[path] = append(d.allowed[path], method); len(d.allowed[path]) > 1 {
		return
	}
	d.mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		methods := strings.Join(d.allowed[path], ", ")
		w.Header().Set("Allow", methods)
		shop.BadMethod.Problem(path + " takes " + methods).Answer().Write(w)
	})
}

func (d *Door[L]) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.holdIfFrozen()
	defer serve.ConnectionOf(r).Used()
	d.mux.ServeHTTP(w, r)
}

// verify returns the pass of a request's bearer token.
func (d *Door[L]) verify(r *http.Request) (*lane.Claims, *shop.Problem) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil, shop.Unauthorized.Problem("send Authorization: Bearer TOKEN; `retrylab token TENANT` prints one")
	}
	claims, err := d.Signer.Verify(strings.TrimSpace(token))
	if err != nil {
		return nil, shop.Unauthorized.Problem("the token is expired, damaged, or from another data folder; `retrylab token TENANT` prints a new one")
	}
	return claims, nil
}

// admit wraps the whole of a request, its span included, so that a seal that has waited for the
// round's requests has waited for their spans too.
func (d *Door[L]) admit(w http.ResponseWriter, r *http.Request, traced http.Handler, handler Handler[L]) {
	v := &visit{service: d.service, frozen: &d.frozen, crash: d.crash, gate: d.ordinary.gate}
	v.Claims, v.refusal = d.verify(r)
	round := d.ordinary
	if v.refusal == nil {
		round = d.roundOf(v.Claims, false)
	}
	if v.guest = guestAt(d.service, v.Claims); v.guest != nil && round.quota != nil {
		refusal, entered := round.quota.enter()
		if !entered {
			round.recorder.TurnedAway()
			refusal.Write(w)
			return
		}
		defer round.quota.leave()
		r = apart(r)
	}
	v.room, v.pages = d.room, round.pages
	v.Tally, v.onCancel = round.recorder, round.lane.OnCancel()
	v.handle = func(ctx context.Context) shop.Answer { return handler(round.lane, ctx, &v.Request) }
	if v.post = r.Method == http.MethodPost; v.post {
		v.gate = round.gate
	}
	v.work, v.cancel = context.WithCancelCause(context.WithoutCancel(r.Context()))
	defer v.cancel(nil)
	if !v.gate.admit(v, func() { traced.ServeHTTP(w, withVisit(r, v)) }) {
		d.holdIfFrozen()
		shop.Unavailable.Problem("the token's round is over").Answer().Write(w)
		return
	}
	d.holdIfFrozen()
	if v.aborted {
		panic(http.ErrAbortHandler)
	}
}
