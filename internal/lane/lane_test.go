package lane_test

import (
	"encoding/base64"
	"math"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
)

func TestDrawsAreUniformAndIndependent(t *testing.T) {
	const n = 20_000
	first := func(intent int) shop.Path { return shop.Path{Intent: intent}.Attempt(1) }
	for name, neighbour := range map[string]func(intent int) float64{
		"the next intent":  func(i int) float64 { return lane.Seed(1).Draw(first(i+1), lane.ForWork) },
		"the next attempt": func(i int) float64 { return lane.Seed(1).Draw(shop.Path{Intent: i}.Attempt(2), lane.ForWork) },
		"the next hop":     func(i int) float64 { return lane.Seed(1).Draw(first(i).Attempt(1), lane.ForWork) },
		"a resend":         func(i int) float64 { return lane.Seed(1).Draw(first(i).Resend(1), lane.ForWork) },
		"another purpose":  func(i int) float64 { return lane.Seed(1).Draw(first(i), lane.ForJitter) },
		"the next seed":    func(i int) float64 { return lane.Seed(2).Draw(first(i), lane.ForWork) },
	} {
		var cells [4][4]float64
		for i := 1; i <= n; i++ {
			cells[int(4*lane.Seed(1).Draw(first(i), lane.ForWork))][int(4*neighbour(i))]++
		}
		for _, row := range cells {
			for _, count := range row {
				if math.Abs(count-n/16) > 5*math.Sqrt(n/16) {
					t.Fatalf("against %s: %v", name, cells)
				}
			}
		}
	}
}

func TestALatencyHasItsMedianAndItsTail(t *testing.T) {
	l := lane.Latency{P50: lane.Duration(120 * time.Millisecond), P99: lane.Duration(1800 * time.Millisecond)}
	for q, want := range map[float64]time.Duration{0: 0, 0.5: 120 * time.Millisecond, 0.99: 1800 * time.Millisecond} {
		if got := l.Quantile(q).Round(time.Microsecond); got != want {
			t.Errorf("quantile %v: %v", q, got)
		}
	}
}

func TestATokenCarriesALanesSettings(t *testing.T) {
	claims := lane.OrdinaryClaims("round:1", time.Unix(4e9, 0))
	claims.LaneID, claims.Seed, claims.Start = "id", math.MaxUint64, time.Unix(1, 2).UTC()
	claims.Orders.Payment, claims.Orders.Queue, claims.Gateway.Deadline = new(lane.DefaultPayment()), 0, 0
	claims.Faults = []lane.Fault{lane.NewFault(shop.Orders, fault.Reset)}
	got, err := lane.NewSigner([]byte("secret")).Verify(lane.NewSigner([]byte("secret")).Sign(claims))
	if err != nil || !reflect.DeepEqual(got, claims) {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestForgedUnsignedAndExpiredTokensAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		signer, claims := lane.NewSigner([]byte("secret")), lane.OrdinaryClaims("demo", time.Now().Add(time.Hour))
		token := signer.Sign(claims)
		if _, err := signer.Verify(token); err != nil {
			t.Fatal(err)
		}
		parts, encode := strings.Split(token, "."), base64.RawURLEncoding.EncodeToString
		for name, bad := range map[string]string{
			"another secret": lane.NewSigner([]byte("other")).Sign(claims),
			"alg none":       encode([]byte(`{"alg":"none"}`)) + "." + parts[1] + ".",
			"another tenant": parts[0] + "." + encode([]byte(`{"sub":"other","exp":9999999999}`)) + "." + parts[2],
		} {
			if _, err := signer.Verify(bad); err == nil {
				t.Errorf("%s was accepted", name)
			}
		}
		time.Sleep(time.Hour)
		if _, err := signer.Verify(token); err == nil {
			t.Error("a token that had been seen before outlived its expiry")
		}
	})
}

func TestAPartIsRebuiltOnlyWhenItsOwnSettingsChange(t *testing.T) {
	retired := 0
	parts := lane.NewCache(func(size int) *int { return &size }, func(*int) { retired++ })
	first := parts.For("a", new(1))
	if parts.For("a", new(1)) != first || parts.For("b", new(1)) == first || retired != 0 {
		t.Error("a lane lost its part, or shares it")
	}
	if *parts.For("a", new(2)) != 2 || parts.For("a", nil) != nil || retired != 2 {
		t.Errorf("changes retired %d parts", retired)
	}
}
