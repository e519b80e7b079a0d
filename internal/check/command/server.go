package command

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/retrylab/retrylab/internal/proxy"
)

// server is the address that the program calls.
type server struct {
	*Check
	url  string
	stop func()

	mu      sync.Mutex
	current *run
	open    map[*proxy.Exchange]func(*proxy.Exchange)
	// probed has the run in which each key that the program drew was probed.
	probed map[string]*run
}

func (c *Check) startServer(ctx context.Context) (s *server, err error) {
	s = &server{Check: c, open: map[*proxy.Exchange]func(*proxy.Exchange){}, probed: map[string]*run{}}
	p := &proxy.Proxy{Next: c.Next, Keys: c.Keys, ReadAhead: true, Treat: s.treat, Done: s.done}
	s.url, s.stop, err = p.Start(ctx, c.Listen)
	return s, err
}

func (s *server) begin(ctx context.Context, r *run) {
	r.began = time.Now()
	r.active, r.stop = context.WithTimeout(ctx, s.MaxWait)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = r
}

// finish waits until the client is done or the time is up, and then for the run's last records.
func (s *server) finish(r *run, outlives func() bool) {
	ended := time.Since(r.began)
	for r.active.Err() == nil && !r.idle(outlives(), ended) {
		time.Sleep(pollEvery)
	}
	s.mu.Lock()
	s.current = nil
	s.mu.Unlock()
	r.mu.Lock()
	if errors.Is(r.active.Err(), context.DeadlineExceeded) {
		r.cutAt, r.timedOut = s.MaxWait, true
	}
	r.mu.Unlock()
	r.stop()
	for !r.idle(false, ended) {
		time.Sleep(pollEvery)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range r.attempts() {
		if a.Key != "" && !slices.ContainsFunc(r.call.operations, func(usual *request) bool { return usual.Key == a.Key }) {
			s.probed[a.Key] = r
		}
	}
}

func (s *server) treat(e *proxy.Exchange, incoming *http.Request) proxy.Treatment {
	q := newRequest(e, s.Matches.Has(incoming))
	s.mu.Lock()
	r, earlier := s.current, s.probed[q.Key]
	if earlier != nil {
		earlier.late = true
	}
	if r == nil || earlier != nil || r.active.Err() != nil {
		s.mu.Unlock()
		return proxy.Treatment{}
	}
	n, first := r.add(q, e.Began, incoming)
	s.open[e] = func(e *proxy.Exchange) { r.complete(q, e) }
	s.mu.Unlock()

	var t proxy.Treatment
	if n >= 0 {
		t = r.treatment(n, s.MaxWait)
	}
	if n > 0 && r.probe.holds {
		r.awaitEnd(first)
	}
	t.Until = r.active
	return t
}

func (s *server) done(e *proxy.Exchange) {
	s.mu.Lock()
	complete := s.open[e]
	delete(s.open, e)
	s.mu.Unlock()
	if complete != nil {
		complete(e)
	}
}
