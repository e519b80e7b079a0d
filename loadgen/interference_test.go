package loadgen

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/report/stall"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/export"
)

// After a machine's long sleep the round's schedule goes on as before, but its tokens have expired.
func TestARoundWhoseTokensHaveExpiredSendsNoMoreAndGivesNoFigures(t *testing.T) {
	services := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method+" "+r.URL.Path == shop.PlaceOrder {
			t.Error("an intent was sent")
		}
		shop.Unauthorized.Problem("expired").Answer().Write(w)
	}))
	defer services.Close()
	s, err := scenario.Parse("test.yaml", []byte("load: {rate: 50, duration: 1s}\nlanes: [{name: a}]"), scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	tracing, err := export.Start(t.Context(), export.Options{Service: shop.Loadgen})
	if err != nil {
		t.Fatal(err)
	}
	g := New(URLs{Gateway: services.URL, Orders: services.URL}, lane.NewSigner([]byte("secret")), tracing)
	defer g.Close()

	r := &Round{Generator: g, scenario: s, played: make(chan struct{})}
	r.lanes = []*laneRound{{Round: r, name: "a", settings: s.Lanes[0].Settings}}
	r.lanes[0].prepare(time.Now().Add(-time.Hour))
	r.arriving, r.stopArrivals = context.WithCancel(t.Context())
	r.sealing, r.stopSealing = context.WithCancel(t.Context())
	r.playTogether(t.Context())
	close(r.played)
	if result, err := r.Audit(t.Context()); result != nil || !errors.Is(err, errExpired) {
		t.Errorf("got %v, %v", result, err)
	}
}

func TestALongStallCountsAfterOneThatIsNearlyAsLong(t *testing.T) {
	tracing, err := export.Start(t.Context(), export.Options{Service: shop.Loadgen})
	if err != nil {
		t.Fatal(err)
	}
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		guest             *lane.Guest
		first, second     time.Duration
		spoiled, warnings int
	}{
		"over 3 s":                {nil, 2500 * ms, 3200 * ms, 1, 0},
		"over 1 s":                {nil, 900 * ms, 1100 * ms, 0, 1},
		"over 500 ms for a guest": {&lane.Guest{}, 400 * ms, 520 * ms, 1, 0},
		"under 1 s":               {nil, 400 * ms, 520 * ms, 0, 0},
	} {
		writes := []stall.Stall{{End: time.Now().Add(-time.Minute), Length: c.first}, {End: time.Now(), Length: c.second}}
		l := &laneRound{claims: &lane.Claims{Guest: c.guest}, sealed: tallies{shop.Orders: {Interference: tally.Interference{SlowWrites: writes}}}}
		whole := &report.Report{Lanes: make([]report.Lane, 1)}
		(&Round{Generator: &Generator{tracing: tracing}}).reportInterference(whole, []*laneRound{l})
		if len(whole.Spoiled) != c.spoiled || len(whole.Warnings) != c.warnings {
			t.Errorf("%s: spoiled %q, warnings %q", name, whole.Spoiled, whole.Warnings)
		}
	}
}
