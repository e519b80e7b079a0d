package flawed_test

import (
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/shop/database"
	"github.com/retrylab/retrylab/services/orders"
	"github.com/retrylab/retrylab/services/orders/flawed"
	"github.com/retrylab/retrylab/services/orders/sqlite"
	"github.com/retrylab/retrylab/services/orders/storetest"
)

func TestNoneDuplicatesEveryRepeat(t *testing.T) {
	storetest.Run(t, opener(flawed.None),
		storetest.ReplaysARepeat, storetest.RefusesAChangedOrder, storetest.KeyOutranksReference, storetest.RenewsAnExpiredKey,
		storetest.MakesOneOrderOfOverlap, storetest.SurvivesCrashAtOrder, storetest.SurvivesCrashAtCommit)
}

func TestCheckThenInsertDuplicatesOnlyOnOverlap(t *testing.T) {
	storetest.Run(t, opener(flawed.CheckThenInsert), storetest.MakesOneOrderOfOverlap)
}

func TestKeyAfterOrderDuplicatesOnlyBeforeItsKeyIsStored(t *testing.T) {
	storetest.Run(t, opener(flawed.KeyAfterOrder), storetest.MakesOneOrderOfOverlap, storetest.SurvivesCrashAtOrder)
}

func TestKeyAfterOrderOwnsUpToAnOrderWhoseKeyANeighboursCrashCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "orders.db"))
		storetest.Must(t, err)
		defer db.Close()
		// While the writer is held, the order queues up, and the crash behind it.
		held := make(chan struct{})
		go func() { _ = db.Write(t.Context(), func(*database.Tx) error { <-held; return nil }) }()
		synctest.Wait()
		var placed orders.Placed
		go func() { placed, err = flawed.KeyAfterOrder(db).Place(t.Context(), storetest.Placement("acme", "k")) }()
		synctest.Wait()
		go func() {
			_ = db.WriteAndHalt(t.Context(), fault.AfterCommit, func(*database.Tx) error { return nil })
		}()
		synctest.Wait()
		close(held)
		synctest.Wait()
		if !errors.Is(err, fault.ErrHalted) || placed.Outcome != shop.Created {
			t.Fatalf("Place = %q, %v; want the created order, and the halt", placed.Outcome, err)
		}
		_, err = db.Get(t.Context(), "acme", placed.Order.ID)
		storetest.Must(t, err)
	})
}

func opener(store func(*sqlite.DB) orders.Store) storetest.Opener {
	return func(t *testing.T, path string) (orders.Store, storetest.Database) {
		db, err := sqlite.Open(t.Context(), path)
		storetest.Must(t, err)
		return store(db), db
	}
}
