package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/internal/shop"
)

const anOrder = `{"amount_cents":1200}`

func TestOverTLSARepeatReplaysAndAChangedBodyIsRefused(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	certificate, err := os.ReadFile(filepath.Join(s.data, "cert.pem"))
	roots := x509.NewCertPool()
	if err != nil || !roots.AppendCertsFromPEM(certificate) {
		t.Fatal("no certificate: ", err)
	}
	for _, http2 := range []bool{false, true} {
		tenant := "demo-" + strconv.FormatBool(http2)
		c := s.caller(t, tenant)
		c.url, c.client.Transport = s.gateway.tlsURL, &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: http2}
		body := `{"tenant":"` + tenant + `","amount_cents":1200,"synthetic":true}`

		first := c.place("k", body)
		created := decode[shop.Order](t, first, http.StatusCreated)
		if first.Location != "/orders/"+created.ID.String() || first.Replayed || created.Quantity != 1 || created.Status != shop.Placed {
			t.Errorf("created: %+v %s", first, first.Body)
		}
		repeat := c.place(`"k"`, "\ufeff{ \"synthetic\" : true,\r\n \"quantity\": 1, \"amount_cents\":1200.0 }")
		if decode[shop.Order](t, repeat, http.StatusOK) != created || !repeat.Replayed {
			t.Errorf("the repeat gave %s, not %s", repeat.Body, first.Body)
		}
		wantProblem(t, c.place("k", strings.Replace(body, "1200", "1201", 1)), http.StatusConflict, shop.KeyReused, created.ID.String())
		if stored := decode[shop.Order](t, c.call("GET "+first.Location, ""), http.StatusOK); stored != created {
			t.Errorf("the order became %+v", stored)
		}
		if ledger := c.ledger(); ledger != (shop.Ledger{Orders: 1, TotalCents: 1200}) {
			t.Errorf("ledger: %+v", ledger)
		}
	}
}

func TestAWrongRequestGetsItsProblemAndStoresNothing(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	key := []string{shop.HeaderKey, "k"}
	cases := []struct {
		route, body string
		headers     []string
		status      int
		code        shop.Code
		mentions    string
	}{
		{shop.PlaceOrder, anOrder, nil, 400, shop.KeyMissing, "Idempotency-Key"},
		{shop.PlaceOrder, anOrder, []string{shop.HeaderKey, ""}, 400, shop.KeyInvalid, "1 to 255"},
		{shop.PlaceOrder, anOrder, []string{shop.HeaderKey, strings.Repeat("k", 256)}, 400, shop.KeyInvalid, "1 to 255"},
		{shop.PlaceOrder, anOrder, []string{shop.HeaderKey, "a", shop.HeaderKey, "b"}, 400, shop.KeyInvalid, "more than once"},
		{shop.PlaceOrder, "", key, 400, shop.BadJSON, "not JSON"},
		{shop.PlaceOrder, anOrder + anOrder, key, 400, shop.BadJSON, "not JSON"},
		{shop.PlaceOrder, strings.Repeat("[", 60_000), key, 400, shop.BadJSON, "not JSON"},
		{shop.PlaceOrder, `{"amount_cents":1,"tenant":"other"}`, key, 403, shop.WrongTenant, "tenant"},
		{shop.PlaceOrder, `{"amount_cents":1,"book":"` + strings.Repeat("x", shop.MaxBody) + `"}`, key, 413, shop.TooLarge, "65536"},
		{shop.PlaceOrder, `{}`, key, 422, shop.InvalidOrder, "amount_cents"},
		{shop.PlaceOrder, `{"amount_cents":12.5}`, key, 422, shop.InvalidOrder, "amount_cents"},
		{shop.PlaceOrder, `{"amount_cents":1,"qty":2}`, key, 422, shop.InvalidOrder, "qty"},
		{shop.PlaceOrder, anOrder, append([]string{shop.HeaderTimeout, "soon"}, key...), 400, shop.BadRequest, shop.HeaderTimeout},
		{shop.PlaceOrder, anOrder, append([]string{shop.HeaderAttempt, "x"}, key...), 400, shop.BadRequest, shop.HeaderAttempt},
		{shop.PlaceOrder, anOrder, append([]string{shop.HeaderTimeout, "0"}, key...), 504, shop.Timeout, "deadline"},
		{"GET /orders?limit=0", "", nil, 400, shop.BadRequest, "limit"},
		{"GET /orders?after=7", "", nil, 400, shop.BadRequest, "after"},
		{"GET /orders?ref=7", "", nil, 400, shop.BadRequest, `"ref"`},
		{"GET /orders/7", "", nil, 404, shop.NotFound, "O204"},
		{"GET /nothing", "", nil, 404, shop.NotFound, "path"},
		{"DELETE /orders", "", nil, 405, shop.BadMethod, "POST, GET"},
		{"POST /round/seal", "", nil, 403, shop.Forbidden, "load generator"},
	}
	for name, url := range map[string]string{"gateway": s.gateway.url, "orders": s.orders.url} {
		t.Run(name, func(t *testing.T) {
			c := s.caller(t, name)
			c.url = url
			for _, wrong := range cases {
				wantProblem(t, c.call(wrong.route, wrong.body, wrong.headers...), wrong.status, wrong.code, wrong.mentions)
			}
			stranger := c
			for _, stranger.token = range []string{"", "nonsense", services{data: t.TempDir()}.token(t, name)} {
				wantProblem(t, stranger.place("k", anOrder), http.StatusUnauthorized, shop.Unauthorized, "retrylab token")
			}
			if ledger := c.ledger(); ledger.Orders != 0 {
				t.Errorf("stored: %+v", ledger)
			}
			decode[shop.Order](t, c.place("k", anOrder), http.StatusCreated)
		})
	}
}

func TestOrdersAndKeysSurviveAKill(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	c := s.caller(t, "demo")
	created := decode[shop.Order](t, c.place("k", anOrder), http.StatusCreated)
	s.orders.kill()
	eventually(t, "the gateway has dropped its dead connection", func() bool { return c.place("k", anOrder).Status == http.StatusServiceUnavailable })
	startService(t, "orders", s.data, "--listen", strings.TrimPrefix(s.orders.url, "http://"))
	if replayed := decode[shop.Order](t, c.place("k", anOrder), http.StatusOK); replayed != created {
		t.Errorf("%+v became %+v", created, replayed)
	}
}
