package proxy

import (
	"net/http"
	"sync/atomic"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/server/serve"
	"github.com/retrylab/retrylab/internal/shop"
)

// Draw returns a Treat that draws faults as a lane does. The nth request that matches stands for
// the nth intent, so a seed repeats which of them are hit. From and until count from now.
func Draw(faults []lane.Fault, matches Matches, seed lane.Seed) func(*Exchange, *http.Request) Treatment {
	claims := &lane.Claims{Seed: seed, Start: time.Now()}
	claims.Faults = faults
	var kinds []fault.Kind
	for _, f := range faults {
		kinds = append(kinds, f.Kind)
	}
	var matched atomic.Int64
	return func(_ *Exchange, r *http.Request) Treatment {
		if len(faults) == 0 || !matches.Has(r) {
			return Treatment{}
		}
		path := shop.Path{Intent: int(matched.Add(1))}
		return Treatment{Plan: claims.Plan(faults[0].At, path, serve.ConnectionOf(r).Idle()), Kinds: kinds}
	}
}
