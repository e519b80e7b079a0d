package sqlite

import (
	"context"
	"crypto/rand"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/shop/database"
	"github.com/retrylab/retrylab/services/orders"
	"github.com/retrylab/retrylab/services/orders/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func fresh(tb testing.TB) *DB { return opened(tb, filepath.Join(tb.TempDir(), "orders.db")) }

func create(t *testing.T, db *DB, p orders.Placement) shop.Order {
	t.Helper()
	placed, err := db.Place(t.Context(), p)
	if err != nil || placed.Outcome != shop.Created {
		t.Fatalf("Place = %q, %v; want it created", placed.Outcome, err)
	}
	return placed.Order
}

func TestAtomicStoreKeepsEveryPromise(t *testing.T) {
	storetest.Run(t, func(t *testing.T, path string) (orders.Store, storetest.Database) {
		db := opened(t, path)
		return db, db
	})
}

func TestAnyPlacementsAndQueriesAgreeWithAModel(t *testing.T) {
	db := fresh(t)
	text := rapid.OneOf(rapid.SampledFrom([]string{"", "a", "A", "a\x00", "a\x00b", "1", "01"}), rapid.String())
	rapid.Check(t, func(r *rapid.T) {
		tenant := rand.Text()
		var stored []shop.Order
		byKey := map[string]shop.Order{}
		for range rapid.IntRange(0, 8).Draw(r, "placements") {
			p := storetest.Placement(tenant, text.Draw(r, "key"))
			p.Draft.Book, p.Draft.Reference = text.Draw(r, "book"), text.Draw(r, "reference")
			p.Status = rapid.SampledFrom([]shop.Status{shop.Placed, shop.Pending}).Draw(r, "status")
			p.UniqueReference = rapid.Bool().Draw(r, "unique")
			got, err := db.Place(t.Context(), p)

			holder, held := byKey[p.Key]
			known := slices.IndexFunc(stored, func(o shop.Order) bool { return o.Reference == p.Draft.Reference })
			outcome, order := shop.Replayed, holder
			switch {
			case held && holder.Draft != p.Draft:
				outcome = shop.Refused
			case held:
			case p.UniqueReference && p.Draft.Reference != "" && known >= 0:
				order = stored[known]
			default:
				outcome, order = shop.Created, got.Order
				order.Draft, order.Status = p.Draft, p.Status
				byKey[p.Key], stored = order, append(stored, order)
			}
			if err != nil || got.Outcome != outcome || got.Order != order {
				r.Fatalf("Place = %+v, %v; want %s %+v", got, err, outcome, order)
			}
		}

		q := orders.Query{
			Tenant:    tenant,
			Reference: text.Draw(r, "wanted reference"),
			Status:    rapid.SampledFrom([]shop.Status{"", shop.Placed, shop.Pending}).Draw(r, "wanted status"),
			Limit:     rapid.IntRange(1, 4).Draw(r, "limit"),
		}
		want := slices.DeleteFunc(stored, func(o shop.Order) bool {
			return (q.Reference != "" && o.Reference != q.Reference) || (q.Status != "" && o.Status != q.Status)
		})
		for more := true; more; {
			page, err := db.List(t.Context(), q)
			size := min(q.Limit, len(want))
			more = size < len(want)
			if err != nil || page.Orders == nil || !slices.Equal(page.Orders, want[:size]) || more != (page.Next != 0) {
				r.Fatalf("List(%+v) = %+v, %v; want the first page of %+v", q, page, err, want)
			}
			q.After, want = page.Next, want[size:]
		}
	})
}

func TestReplaysUseUpNoIDs(t *testing.T) {
	db := fresh(t)
	create(t, db, storetest.Placement("acme", "a"))
	_, err := db.Place(t.Context(), storetest.Placement("acme", "a"))
	storetest.Must(t, err)
	if id := create(t, db, storetest.Placement("acme", "b")).ID; id != 2 {
		t.Errorf("the second order is %s", id)
	}
}

func TestOrderIsUndoneWhenItsLedgerCannotTakeIt(t *testing.T) {
	db := fresh(t)
	p := storetest.Placement("acme", "a")
	p.Draft.AmountCents = math.MaxInt64
	create(t, db, p)
	if placed, err := db.Place(t.Context(), storetest.Placement("acme", "b")); err == nil || placed.Outcome != "" {
		t.Errorf("with the total overflowing, Place = %q, %v", placed.Outcome, err)
	}
	if stored := storetest.Audit(t, db, "acme"); len(stored) != 1 {
		t.Errorf("stored %+v", stored)
	}
}

func TestPaidOrderReplaysAsPaidAndIsNoLongerPending(t *testing.T) {
	db := fresh(t)
	p := storetest.Placement("acme", "a")
	p.Status = shop.Pending
	id := create(t, db, p).ID
	left, leave := context.WithCancel(t.Context())
	leave()
	storetest.Must(t, db.MarkPaid(left, "acme", id))
	placed, placeErr := db.Place(t.Context(), p)
	pending, listErr := db.List(t.Context(), orders.Query{Tenant: "acme", Status: shop.Pending, Limit: 1})
	storetest.Must(t, errors.Join(placeErr, listErr))
	if placed.Order.Status != shop.Paid || len(pending.Orders) != 0 {
		t.Errorf("replayed %+v with %+v pending", placed.Order, pending.Orders)
	}
}

func TestPageOfLargeOrdersEndsAtAboutAMebibyte(t *testing.T) {
	db := fresh(t)
	for i := range 20 {
		p := storetest.Placement("acme", strconv.Itoa(i))
		p.Draft.Book = strings.Repeat("x", shop.MaxBody)
		create(t, db, p)
	}
	page, err := db.List(t.Context(), orders.Query{Tenant: "acme", Limit: 100})
	if err != nil || len(page.Orders) != 16 || page.Next != 16 {
		t.Errorf("the page has %d orders and next %s, %v", len(page.Orders), page.Next, err)
	}
	if all := storetest.Audit(t, db, "acme"); len(all) != 20 {
		t.Errorf("the pages have %d orders", len(all))
	}
}

func TestEveryPageSeeksToItsStartAndNeedsNoSort(t *testing.T) {
	db := fresh(t)
	for q, want := range map[orders.Query]string{
		{}:                                      "orders_by_tenant (tenant=? AND rowid>?)",
		{Status: shop.Pending}:                  "orders_pending (tenant=? AND rowid>?)",
		{Reference: "17"}:                       "orders_by_reference (tenant=? AND reference=? AND rowid>?)",
		{Reference: "17", Status: shop.Pending}: "orders_by_reference (tenant=? AND reference=? AND rowid>?)",
	} {
		query, args := listQuery(q)
		plan, _, err := database.Page(t.Context(), db.DB, 10, func(row database.Row) (step string, _ int, err error) {
			err = row.Scan(new(int), new(int), new(int), &step)
			return step, 0, err
		}, "EXPLAIN QUERY PLAN "+query, args...)
		storetest.Must(t, err)
		if len(plan) != 1 || !strings.HasSuffix(plan[0], want) {
			t.Errorf("the plan of %+v is %q, want a search of %s", q, plan, want)
		}
	}
}

func TestPruningTakesOnlyRoundsAndReusesNoID(t *testing.T) {
	path := filepath.Join(t.TempDir(), "orders.db")
	db := opened(t, path)
	past, future := time.Now().Add(-time.Second), time.Now().Add(time.Hour)
	tenants := []struct {
		name    string
		pruneAt []time.Time
		kept    int
	}{
		{"ordinary", []time.Time{{}, {}}, 2},
		{"once ordinary", []time.Time{past, {}, past}, 3},
		{"playing", []time.Time{future, past}, 2},
		{"pruned", []time.Time{future, future}, 0},
		{"past", []time.Time{past, past}, 0},
	}
	var last shop.OrderID
	for _, tenant := range tenants {
		for i, at := range tenant.pruneAt {
			p := storetest.Placement(tenant.name, strconv.Itoa(i))
			p.PruneAt = at
			last = create(t, db, p).ID
		}
	}
	for _, tenant := range []string{"ordinary", "once ordinary", "pruned", "unknown"} {
		storetest.Must(t, db.Prune(t.Context(), tenant))
	}
	storetest.Must(t, errors.Join(db.Sweep(t.Context()), db.Close()))

	db = opened(t, path)
	for _, tenant := range tenants {
		if left := len(storetest.Audit(t, db, tenant.name)); left != tenant.kept {
			t.Errorf("%s has %d orders, want %d", tenant.name, left, tenant.kept)
		}
	}
	if id := create(t, db, storetest.Placement("past", "0")).ID; id != last+1 {
		t.Errorf("the order after %s is %s", last, id)
	}
}
