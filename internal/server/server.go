// Package server is what the gateway, orders and payments run behind: a chain of small middlewares,
// which Server.Handle lists, and the routes with which the load generator runs a round.
package server

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/launch/datadir"
	"github.com/retrylab/retrylab/internal/report/metrics"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/server/serve"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/internal/tracing/export"
)

// Process is what a service is given by the program that runs it.
type Process struct {
	Data    datadir.Dir
	Signer  *lane.Signer
	Tracing *export.Tracing
	Log     *slog.Logger
	// Interference returns what the machine has done to the process since it started.
	Interference func() tally.Interference
	// Die ends the process at once, for a crash fault.
	Die func()
}

// Lane is a service's own state for one lane in one round, or for all ordinary tokens.
type Lane interface {
	// OnCancel says whether a POST goes on after its caller has hung up.
	OnCancel() lane.OnCancel
	// Open prepares for the round's load.
	Open(ctx context.Context) error
	// Settle runs once, when the round is sealed and no request is in flight. Orders recovers pending payments in it.
	Settle(ctx context.Context, claims *lane.Claims)
	// Release gives up what the round stored.
	Release(ctx context.Context, tenant string) error
}

// Handler answers a request. ctx ends when the service should give the request up.
type Handler[L Lane] func(l L, ctx context.Context, r *Request) shop.Answer

// Server is a service's HTTP handler.
type Server[L Lane] struct {
	Process
	service shop.Service
	newLane func(*lane.Claims, *tally.Recorder) L
	metrics *metrics.Metrics
	mux     *http.ServeMux
	allowed map[string][]string // the methods of each path

	requests, largeBodies *semaphore.Weighted

	resends resendCounter
	crashed atomic.Bool

	ordinary *round
	mu       sync.Mutex
	rounds   map[string]*round // by tenant
	saved    savedTallies
}

// New makes the server of a service. newLane is called once for each lane of each round.
func New[L Lane](service shop.Service, process Process, newLane func(*lane.Claims, *tally.Recorder) L) *Server[L] {
	s := &Server[L]{
		Process: process, service: service, newLane: newLane, metrics: metrics.New(service),
		requests: semaphore.NewWeighted(maxRequests), largeBodies: semaphore.NewWeighted(maxLargeBodies),
		mux: http.NewServeMux(), allowed: map[string][]string{}, rounds: map[string]*round{},
	}
	s.saved = s.takeSavedTallies()
	s.ordinary = s.newRound(&lane.Claims{Services: lane.Defaults().Services}, tally.Tally{})
	s.route("GET /health", http.HandlerFunc(serve.Health))
	s.route("GET /metrics", s.metrics.Handler())
	s.routeControl()
	s.mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		shop.NotFound.Problem("this service has no such path").Answer().Write(w)
	})
	return s
}

// Handle adds a route that needs a token. A request passes the middlewares from the top down.
func (s *Server[L]) Handle(pattern string, handler Handler[L]) {
	s.route(pattern, chain(respond(handler),
		s.authenticate,
		s.joinRound, // outside the span, so that a seal which has waited for a request has its spans too
		guestQuota,
		s.trace,
		readHeaders,
		s.limitRequests,
		s.readBody,
		limitPages,
		recordGuest,
		countArrival,
		observeAnswer,
		watchCaller,
		s.injectFaults,
		applyDeadline,
	))
}

// Public adds a traced route that needs no token. If the handler reports that its answer is not
// whole, the response is aborted.
func (s *Server[L]) Public(pattern string, handler func(http.ResponseWriter, *http.Request) (whole bool)) {
	s.route(pattern, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		whole := true
		s.trace(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { whole = handler(w, r) })).ServeHTTP(w, r)
		if !whole {
			panic(http.ErrAbortHandler)
		}
	}))
}

func (s *Server[L]) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer serve.ConnectionOf(r).Used()
	s.mux.ServeHTTP(w, r)
}

func (s *Server[L]) route(pattern string, handler http.Handler) {
	s.mux.Handle(pattern, s.silenceAfterCrash(handler))
	method, path, _ := strings.Cut(pattern, " ")
	if s.allowed[path] = append(s.allowed[path], method); len(s.allowed[path]) > 1 {
		return
	}
	s.mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		methods := strings.Join(s.allowed[path], ", ")
		w.Header().Set("Allow", methods)
		shop.BadMethod.Problem(path + " takes " + methods).Answer().Write(w)
	})
}

func (s *Server[L]) trace(next http.Handler) http.Handler {
	return tracing.Server(s.Tracing.Provider(), next)
}

func chain(handler http.Handler, middlewares ...func(http.Handler) http.Handler) http.Handler {
	for _, wrap := range slices.Backward(middlewares) {
		handler = wrap(handler)
	}
	return handler
}
