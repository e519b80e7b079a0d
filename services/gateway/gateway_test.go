package gateway

import (
	"net/http"
	"testing"

	"github.com/retrylab/retrylab/internal/client"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/phase"
)

func TestTheGatewayClaimsNoEffectOnlyIfNoAttemptCanHaveHadOne(t *testing.T) {
	var (
		none       client.Attempt
		created    = client.Attempt{Answer: shop.Answer{Status: http.StatusCreated}}
		overloaded = client.Attempt{Answer: shop.Overloaded.Problem("").Answer()}
		failed     = client.Attempt{Answer: shop.Internal.Problem("").Answer(), Doubtful: true}
		unsent     = client.Attempt{Err: &phase.Error{Phase: phase.Connect}}
		reset      = client.Attempt{Err: &phase.Error{Phase: phase.Server, Sent: true}, Doubtful: true}
		timedOut   = client.Attempt{Err: &phase.Error{Phase: phase.Server, Sent: true, Clock: phase.ClockPhase}, Doubtful: true}
	)
	for name, c := range map[string]struct {
		doubtful, last client.Attempt
		status         int
	}{
		"a success settles a doubt":     {reset, created, http.StatusCreated},
		"a refusal is passed on":        {none, overloaded, http.StatusTooManyRequests},
		"a doubtful answer is too":      {failed, failed, http.StatusInternalServerError},
		"nothing was sent":              {none, unsent, http.StatusServiceUnavailable},
		"a refusal after a reset":       {reset, overloaded, http.StatusBadGateway},
		"no connection after a timeout": {timedOut, unsent, http.StatusGatewayTimeout},
	} {
		if got := honestAnswer(client.Result{Last: c.last, LastDoubtful: c.doubtful}).Status; got != c.status {
			t.Errorf("%s: status %d, want %d", name, got, c.status)
		}
	}
}
