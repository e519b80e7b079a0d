package loadgen

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/export"
)

// fakeShop stands in for all three services, since the real ones never break their own ledger.
// It does its damage at the first seal, when the load is over.
type fakeShop struct {
	damage func(*fakeShop)

	mu          sync.Mutex
	orders      []shop.Order
	charges     []shop.Charge
	ledger      shop.Ledger
	tally       tally.Tally
	refusesSeal bool
}

func (f *fakeShop) add(intent int, draft shop.Draft) shop.Order {
	order := shop.Order{ID: shop.OrderID(len(f.orders) + 1), Intent: intent, Draft: draft, Status: shop.Paid}
	f.orders = append(f.orders, order)
	f.charges = append(f.charges, shop.Charge{ID: shop.ChargeID(order.ID), Intent: intent, Order: order.ID, AmountCents: draft.AmountCents})
	f.ledger = shop.Ledger{Orders: f.ledger.Orders + 1, TotalCents: f.ledger.TotalCents + draft.AmountCents}
	return order
}

func (f *fakeShop) answer(r *http.Request, signer *lane.Signer) shop.Answer {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch r.Method + " " + r.URL.Path {
	case shop.PlaceOrder:
		claims, _ := signer.Verify(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		path, _ := shop.ParsePath(r.Header.Get(shop.HeaderAttempt))
		body, _ := io.ReadAll(r.Body)
		draft, _ := shop.DecodeDraft(body, claims.Tenant)
		f.tally.Counts = report.Counts{"arrivals.gateway": 1}
		return shop.Stored(shop.Created, f.add(path.Intent, draft))
	case shop.ListOrders:
		return shop.JSON(http.StatusOK, shop.OrderPage{Orders: f.orders})
	case shop.ListCharges:
		return shop.JSON(http.StatusOK, shop.ChargePage{Charges: f.charges})
	case shop.GetLedger:
		return shop.JSON(http.StatusOK, f.ledger)
	case server.SealRound:
		f.damage(f)
		f.damage = func(*fakeShop) {}
		if f.refusesSeal {
			return shop.Internal.Problem("broken").Answer()
		}
	}
	return shop.JSON(http.StatusOK, f.tally)
}

// auditDamaged plays three paid orders, directly or as if through a proxy.
func auditDamaged(t *testing.T, proxied bool, damage func(*fakeShop)) *report.Report {
	t.Helper()
	signer, fake := lane.NewSigner([]byte("secret")), &fakeShop{damage: damage}
	services := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fake.answer(r, signer).Write(w) }))
	defer services.Close()
	s, err := scenario.Parse("test.yaml", []byte("load: {rate: 100, duration: 30ms}\nlanes: [{name: a, orders: {payment: {}}}]"), scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if proxied {
		s.Lanes[0].Settings.Client.Via = services.URL
	}
	tracing, err := export.Start(t.Context(), export.Options{Service: shop.Loadgen})
	if err != nil {
		t.Fatal(err)
	}
	g := New(URLs{Gateway: services.URL, Orders: services.URL, Payments: services.URL}, signer, tracing)
	defer g.Close()
	round, err := g.Start(t.Context(), s, Options{Number: 1})
	if err != nil {
		t.Fatal(err)
	}
	result, err := round.Audit(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result.Report
}

func mentions(lines []string, text string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, text) })
}

func TestAnUndamagedRoundRaisesNoAlarm(t *testing.T) {
	t.Parallel()
	r := auditDamaged(t, false, func(*fakeShop) {})
	if l := r.Lanes[0]; !r.Passed || r.Spoiled == nil || len(r.Spoiled) > 0 || l.Orders != 3 || l.Charges != 3 || l.Lost > 0 {
		t.Errorf("%+v", r)
	}
}

func TestAnOrderThatTwoIntentsPaidForIsADoubleCharge(t *testing.T) {
	t.Parallel()
	l := auditDamaged(t, false, func(f *fakeShop) { f.charges[1].Order = f.charges[0].Order }).Lanes[0]
	if l.DoubleCharges != 1 || l.Unpaid != 1 {
		t.Errorf("%d double charges, %d unpaid", l.DoubleCharges, l.Unpaid)
	}
}

func TestEachOfTheAuditsAlarmsSpoilsTheRound(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		damage func(*fakeShop)
		reason string
	}{
		"a ledger with an order too many": {func(f *fakeShop) { f.ledger.Orders++ }, "/ledger says 4 orders"},
		"a ledger that is a cent off":     {func(f *fakeShop) { f.ledger.TotalCents++ }, "3604 cents, but the rows are 3 orders and 3603 cents"},
		"an order of no intent":           {func(f *fakeShop) { f.add(0, f.orders[0].Draft) }, "asked for 1 of the orders"},
		"an order of an intent not sent":  {func(f *fakeShop) { f.add(4, f.orders[0].Draft) }, "asked for 1 of the orders"},
		"an order for another book":       {func(f *fakeShop) { f.orders[1].Book = "Emma" }, "asked for 1 of the orders"},
		"a charge of another amount":      {func(f *fakeShop) { f.charges[1].AmountCents++ }, "asked for 1 of the charges"},
		"a charge of no intent":           {func(f *fakeShop) { f.charges[1].Intent = 0 }, "asked for 1 of the charges"},
		"a seal that fails":               {func(f *fakeShop) { f.refusesSeal = true }, "orders could not be sealed"},
		"a service that was killed":       {func(f *fakeShop) { f.tally.Partial = true }, "orders was restarted"},
		"a service with no sockets":       {func(f *fakeShop) { f.tally.Unserved = 1 }, "ulimit -n"},
		"a connection that was refused":   {func(f *fakeShop) { f.tally.Refused = 1 }, "could not take more connections"},
		"a disk that fails":               {func(f *fakeShop) { f.tally.FailedWrites, f.tally.WriteError = 1, "no space" }, "could not write to its database (no space;"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if r := auditDamaged(t, false, c.damage); r.Passed || !mentions(r.Spoiled, c.reason) {
				t.Errorf("passed %v, spoiled %q", r.Passed, r.Spoiled)
			}
		})
	}
}

func TestAnOrderThatAProxyChangedIsTheProxysFailure(t *testing.T) {
	t.Parallel()
	r := auditDamaged(t, true, func(f *fakeShop) { f.orders[1].Book = "Emma" })
	if r.Passed || len(r.Spoiled) > 0 || !mentions(r.Warnings, "a proxy must pass on the body") || r.Lanes[0].Lost != 1 {
		t.Errorf("passed %v, spoiled %q, warnings %q, %d lost", r.Passed, r.Spoiled, r.Warnings, r.Lanes[0].Lost)
	}
}
