package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/launch/datadir"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/retry"
)

func TestSlowFileAnswers200AndThenTakesItsTimeWhileHealthAnswers(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	began := time.Now()
	response := must(http.Get(s.gateway.url + "/slow.bin"))(t) //nolint:bodyclose // closed on the next line
	defer response.Body.Close()
	if health := (caller{t: t, url: s.gateway.url, client: http.DefaultClient}).call("GET /health", ""); health.Status != http.StatusOK {
		t.Errorf("/health: %d", health.Status)
	}
	_, err := io.ReadFull(response.Body, make([]byte, 2<<10))
	took := time.Since(began)
	if response.StatusCode != http.StatusOK || response.ContentLength != 65536 || err != nil || took < 2*time.Second || took > 30*time.Second {
		t.Errorf("status %d, and 2 KiB of %d bytes took %s: %v", response.StatusCode, response.ContentLength, took, err)
	}
}

// scriptedOrders starts a gateway in front of an order service that does one step for each
// request, and returns a caller whose lane lets the gateway make an attempt for each step.
func scriptedOrders(t *testing.T, steps ...http.HandlerFunc) (caller, *atomic.Int32) {
	t.Helper()
	var calls atomic.Int32
	orders := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		steps[calls.Add(1)-1](w, r)
	}))
	t.Cleanup(orders.Close)
	data := datadir.Dir(t.TempDir())
	gateway := startService(t, "gateway", string(data), "--orders", orders.URL)
	signer, err := data.Signer()
	if err != nil {
		t.Fatal(err)
	}
	claims := lane.OrdinaryClaims("round:test", time.Now().Add(time.Hour))
	claims.LaneID, claims.Gateway.Attempts, claims.Gateway.Backoff.Kind = "test", len(steps), retry.None
	claims.Gateway.Timeouts.Server = lane.Limit(time.Second)
	return caller{t, gateway.url, signer.Sign(claims), &http.Client{}}, &calls
}

func refuse(code shop.Code) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { code.Problem("scripted").Answer().Write(w) }
}

func hangUp(http.ResponseWriter, *http.Request)         { panic(http.ErrAbortHandler) }
func staySilent(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func cutShort(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", "100")
	w.WriteHeader(http.StatusCreated)
	_, _ = io.WriteString(w, `{"id":"O1"`)
}

func TestTheGatewayNeverHidesADoubtBehindARefusal(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		steps  []http.HandlerFunc
		status int
		code   shop.Code
	}{
		"refusals alone":          {[]http.HandlerFunc{refuse(shop.Overloaded), refuse(shop.Unavailable)}, 503, shop.Unavailable},
		"a reset, then a refusal": {[]http.HandlerFunc{hangUp, refuse(shop.Unavailable)}, 502, shop.BadUpstream},
		"silence, then a refusal": {[]http.HandlerFunc{staySilent, refuse(shop.KeyReused)}, 504, shop.Timeout},
		"a 500, then a refusal":   {[]http.HandlerFunc{refuse(shop.Internal), refuse(shop.Overloaded)}, 502, shop.BadUpstream},
		"a cut body":              {[]http.HandlerFunc{cutShort}, 502, shop.BadUpstream},
		"a doubtful code":         {[]http.HandlerFunc{refuse(shop.PaymentPending)}, 502, shop.PaymentPending},
	} {
		t.Run(name, func(t *testing.T) {
			client, calls := scriptedOrders(t, c.steps...)
			wantProblem(t, client.place("k", anOrder), c.status, c.code, "")
			if int(calls.Load()) != len(c.steps) {
				t.Errorf("%d attempts, want %d", calls.Load(), len(c.steps))
			}
		})
	}
}

func TestTheGatewayDoesNotRepeatADoubtfulPostWithoutAKey(t *testing.T) {
	t.Parallel()
	client, calls := scriptedOrders(t, hangUp, hangUp)
	wantProblem(t, client.call(shop.PlaceOrder, anOrder), http.StatusBadGateway, shop.BadUpstream, "")
	if calls.Load() != 1 {
		t.Errorf("%d attempts", calls.Load())
	}
}

func TestTheGatewayPassesOnTheLesserDeadlineAndTheAttemptPath(t *testing.T) {
	t.Parallel()
	echo := func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Header.Get(shop.HeaderTimeout)+" "+r.Header.Get(shop.HeaderAttempt))
	}
	client, _ := scriptedOrders(t, echo, echo)
	paths := []string{"17/2.1", "17/2r1.1"} // the second request is a resend of the first
	for i, sent := range []string{"3000", "99999999999999999999"} {
		most := []int{3000, 5000}[i]
		answer := client.call(shop.PlaceOrder, anOrder, shop.HeaderTimeout, sent, shop.HeaderAttempt, "17/2")
		text, path, _ := strings.Cut(string(answer.Body), " ")
		if left, _ := strconv.Atoi(text); left > most || left < most-1900 || path != paths[i] {
			t.Errorf("sent %s; orders saw %s", sent, answer.Body)
		}
	}
}

func TestATakenPortNamesItsFlag(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	taken := strings.TrimPrefix(s.gateway.url, "http://")
	for flag, args := range map[string][]string{
		"--listen":         {"orders", "--listen", taken},
		"--tls-listen":     {"gateway", "--listen", "127.0.0.1:0", "--tls-listen", taken},
		"--gateway-listen": {"run", "lost-response", "--gateway-listen", taken},
	} {
		if ended := retrylab(t, args...); ended.status != 3 || !strings.Contains(ended.stderr, "with "+flag) {
			t.Errorf("%v: exit status %d: %s", args, ended.status, ended.stderr)
		}
	}
}
