package server

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"time"

	"github.com/retrylab/retrylab/internal/launch/datadir"
	"github.com/retrylab/retrylab/internal/report/tally"
)

// crashTimeout is the most time that a crashing process takes to save its tallies and spans.
// It needs milliseconds, unless the machine is starved or the receiver of its spans is silent.
const crashTimeout = 2 * time.Second

// crash silences the service, and ends the process once its tallies and spans are safe. The store has
// halted already, so the orders are as a kill at that moment would leave them.
func (s *Server[L]) crash(req *Request) {
	req.cancel(Crashed)
	if s.crashed.Swap(true) {
		return
	}
	faultHost{req}.Fired(req.faults.First.Index)
	s.mu.Lock()
	rounds := maps.Clone(s.rounds)
	s.mu.Unlock()
	for _, r := range rounds {
		r.barrier.close(Crashed)
	}
	go func() {
		defer s.Die()
		ctx, cancel := context.WithTimeout(context.Background(), crashTimeout)
		defer cancel()
		draining, stop := context.WithTimeout(ctx, crashTimeout/2)
		defer stop()
		late := map[string]bool{}
		for tenant, r := range rounds {
			late[tenant] = r.barrier.drain(draining, Crashed) != nil
		}
		_ = s.Tracing.Flush(ctx) // what could not be sent shows in the tallies as dropped
		// A round from before the last restart has only what was saved then.
		tallies := savedTallies{}
		maps.Copy(tallies, s.saved)
		for tenant, r := range rounds {
			counts := s.tallyOf(r)
			counts.Partial = counts.Partial || late[tenant]
			tallies[tenant] = savedTally{Counts: counts, Expires: r.expires}
		}
		s.saveTallies(tallies)
	}()
}

// silenceAfterCrash handles nothing after a crash, and keeps net/http from ending any response.
func (s *Server[L]) silenceAfterCrash(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.blockIfCrashed()
		defer s.blockIfCrashed()
		next.ServeHTTP(w, r)
	})
}

// blockIfCrashed keeps a request's connection open and silent until the process is gone.
func (s *Server[L]) blockIfCrashed() {
	if s.crashed.Load() {
		select {}
	}
}

// savedTallies is what a crash leaves for the restarted process, by tenant.
type savedTallies map[string]savedTally

type savedTally struct {
	Counts  tally.Tally `json:"counts"`
	Expires time.Time   `json:"expires"`
}

func (s *Server[L]) tallyFile() string { return s.Data.File(string(s.service) + "-tallies.json") }

func (s *Server[L]) saveTallies(tallies savedTallies) {
	content, err := json.Marshal(tallies)
	if err == nil {
		err = datadir.WriteFile(s.tallyFile(), content, 0o600)
	}
	if err != nil {
		s.Log.Error("could not save the tallies before the crash", "err", err)
	}
}

// takeSavedTallies reads what a crash left. A round whose tally is missing reports itself partial.
func (s *Server[L]) takeSavedTallies() savedTallies {
	var tallies savedTallies
	content, err := os.ReadFile(s.tallyFile())
	if err == nil {
		err = errors.Join(json.Unmarshal(content, &tallies), os.Remove(s.tallyFile()))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.Log.Error("could not read the tallies saved by a crash", "err", err)
	}
	maps.DeleteFunc(tallies, func(_ string, saved savedTally) bool { return time.Now().After(saved.Expires) })
	return tallies
}
