package sqlite

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"
	"go.uber.org/goleak"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/shop/database"
	"github.com/retrylab/retrylab/services/payments"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "payments.db") }

func opened(t *testing.T, path string) *DB {
	t.Helper()
	db, err := Open(t.Context(), path)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func request(tenant, key string) payments.Request {
	origin := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{2}, TraceFlags: trace.FlagsSampled})
	return payments.Request{Tenant: tenant, Key: key, Draft: shop.ChargeDraft{Order: 204, AmountCents: 1200}, Intent: 17, Origin: origin}
}

func charge(t *testing.T, db *DB, r payments.Request, want shop.Outcome) payments.Charged {
	t.Helper()
	charged, err := db.Charge(t.Context(), r)
	if err != nil || charged.Outcome != want {
		t.Fatalf("Charge = %q, %v; want %q", charged.Outcome, err, want)
	}
	return charged
}

func all(t *testing.T, db *DB, tenant string) []shop.Charge {
	t.Helper()
	page, err := db.List(t.Context(), tenant, 0, 100)
	if err != nil || page.Charges == nil || page.Next != 0 {
		t.Fatalf("List = %+v, %v", page, err)
	}
	return page.Charges
}

func TestRepeatReplaysAndChangeIsRefusedAcrossARestart(t *testing.T) {
	path, r := newPath(t), request("acme", "钥\x00匙")
	db := opened(t, path)
	first := charge(t, db, r, shop.Created)
	must(t, db.Close())
	db = opened(t, path)
	for draft, want := range map[shop.ChargeDraft]shop.Outcome{
		r.Draft: shop.Replayed, {Order: 204, AmountCents: 1201}: shop.Refused, {Order: 205, AmountCents: 1200}: shop.Refused,
	} {
		again := charge(t, db, payments.Request{Tenant: r.Tenant, Key: r.Key, Draft: draft}, want)
		if again.Charge != first.Charge || !again.Origin.Equal(r.Origin) {
			t.Errorf("%+v gave %+v, want %+v", draft, again, first)
		}
	}
	if stored := all(t, db, "acme"); !slices.Equal(stored, []shop.Charge{first.Charge}) {
		t.Errorf("stored %+v", stored)
	}
}

func TestFiftyRequestsThroughTwoWritersMakeOneCharge(t *testing.T) {
	path := newPath(t)
	dbs := []*DB{opened(t, path), opened(t, path)}
	var (
		charging sync.WaitGroup
		charged  [50]payments.Charged
		errs     [50]error
	)
	for i := range charged {
		charging.Go(func() { charged[i], errs[i] = dbs[i%2].Charge(t.Context(), request("acme", "key")) })
	}
	charging.Wait()
	must(t, errors.Join(errs[:]...))
	stored, outcomes := all(t, dbs[0], "acme"), map[shop.Outcome]int{}
	for _, one := range charged {
		if slices.Equal(stored, []shop.Charge{one.Charge}) {
			outcomes[one.Outcome]++
		}
	}
	if outcomes[shop.Created] != 1 || outcomes[shop.Replayed] != 49 {
		t.Errorf("stored %+v, with the answers %v", stored, outcomes)
	}
}

func TestKeyIsKeptForTheAPIsTTLAndThenChargesAgain(t *testing.T) {
	db := opened(t, newPath(t))
	age := func(by time.Duration) {
		must(t, db.Write(t.Context(), func(tx *database.Tx) error {
			_, err := tx.Exec("UPDATE charges SET key_expires_at = key_expires_at - ?", by.Microseconds())
			return err
		}))
	}
	charge(t, db, request("acme", "key"), shop.Created)
	age(shop.KeyTTL - time.Hour)
	charge(t, db, request("acme", "key"), shop.Replayed)
	age(time.Hour)
	charge(t, db, request("acme", "key"), shop.Created)
}

func TestPagesHoldOneTenantsChargesOldestFirst(t *testing.T) {
	db := opened(t, newPath(t))
	var want []shop.Charge
	for i := range 4 {
		want = append(want, charge(t, db, request("acme", strconv.Itoa(i)), shop.Created).Charge)
		charge(t, db, request("other", strconv.Itoa(i)), shop.Created)
	}
	first, err := db.List(t.Context(), "acme", 0, 2)
	must(t, err)
	last, err := db.List(t.Context(), "acme", first.Next, 2)
	must(t, err)
	if !slices.Equal(first.Charges, want[:2]) || !slices.Equal(last.Charges, want[2:]) || last.Next != 0 {
		t.Errorf("the pages are %+v and %+v", first, last)
	}
}

func TestCallerThatHasLeftIsNotCharged(t *testing.T) {
	db, left := opened(t, newPath(t)), errors.New("the caller left")
	ctx, leave := context.WithCancelCause(t.Context())
	leave(left)
	if _, err := db.Charge(ctx, request("acme", "key")); !errors.Is(err, left) {
		t.Errorf("Charge = %v, want the context's cause", err)
	}
	charge(t, db, request("acme", "key"), shop.Created)
}

func TestPruningTakesOnlyRoundsAndReusesNoID(t *testing.T) {
	db, later := opened(t, newPath(t)), time.Now().Add(time.Hour)
	for tenant, at := range map[string]time.Time{"ordinary": {}, "playing": later} {
		r := request(tenant, "key")
		r.PruneAt = at
		charge(t, db, r, shop.Created)
	}
	for tenant, at := range map[string]time.Time{"pruned": later, "past": time.Now()} {
		r := request(tenant, "key")
		r.PruneAt = at
		charge(t, db, r, shop.Created)
	}
	must(t, errors.Join(db.Prune(t.Context(), "ordinary"), db.Prune(t.Context(), "pruned"), db.Sweep(t.Context())))
	for tenant, want := range map[string]int{"ordinary": 1, "playing": 1, "pruned": 0, "past": 0} {
		if left := len(all(t, db, tenant)); left != want {
			t.Errorf("%s has %d charges, want %d", tenant, left, want)
		}
	}
	if id := charge(t, db, request("past", "key"), shop.Created).Charge.ID; id != 5 {
		t.Errorf("the fifth charge is %s", id)
	}
}

func TestOrdersDatabaseIsRefusedByName(t *testing.T) {
	path := copyOf(t, "../../orders/sqlite/testdata/format-1.db")
	if _, err := Open(t.Context(), path); !errors.Is(err, database.ErrForeign) || !strings.Contains(err.Error(), path) {
		t.Errorf("Open = %v", err)
	}
}
