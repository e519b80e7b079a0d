package sqlite

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/shop/database"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/services/orders"
	"github.com/retrylab/retrylab/services/orders/storetest"
)

const (
	callers     = 64
	benchTenant = "round-1-same-key"
)

// BenchmarkPlace pairs commit=group with commit=each. The two differ in the group's size alone:
// the same writer, prepared statements, pragmas and schema. Keys are random, as clients' are.
func BenchmarkPlace(b *testing.B) {
	for _, stored := range []int{0, 500_000} {
		b.Run(fmt.Sprintf("stored=%d", stored), func(b *testing.B) {
			filled := fill(b, stored)
			b.Run("commit=group", func(b *testing.B) { benchmarkPlace(b, filled, config().GroupSize) })
			b.Run("commit=each", func(b *testing.B) { benchmarkPlace(b, filled, 1) })
		})
	}
}

func benchmarkPlace(b *testing.B, filled string, groupSize int) {
	grouped := config()
	grouped.GroupSize = groupSize
	db, err := open(b.Context(), storetest.Copy(b, filled), grouped)
	storetest.Must(b, err)
	b.Cleanup(func() { storetest.Must(b, db.Close()) })
	var (
		next    atomic.Int64
		placing sync.WaitGroup
	)
	b.ReportAllocs()
	b.ResetTimer()
	for range callers {
		placing.Go(func() {
			for n := next.Add(1); n <= int64(b.N); n = next.Add(1) {
				p := storetest.Placement(benchTenant, rand.Text())
				p.Draft.Reference = strconv.FormatInt(1_000_000+n, 10)
				if placed, err := db.Place(b.Context(), p); err != nil || placed.Outcome != shop.Created {
					b.Errorf("Place = %q, %v", placed.Outcome, err)
					return
				}
			}
		})
	}
	placing.Wait()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "orders/s")
}

func BenchmarkRead(b *testing.B) {
	for _, stored := range []int{50_000, 500_000} {
		b.Run(fmt.Sprintf("stored=%d", stored), func(b *testing.B) {
			path, middle := fill(b, stored), shop.OrderID(stored/2)
			db := opened(b, path)
			measure := func(name string, read func() error) {
				b.Run("read="+name, func(b *testing.B) {
					for b.Loop() {
						storetest.Must(b, read())
					}
				})
			}
			list := func(q orders.Query) func() error {
				q.Tenant, q.Limit = benchTenant, 100
				return func() error { _, err := db.List(b.Context(), q); return err }
			}
			measure("get", func() error { _, err := db.Get(b.Context(), benchTenant, middle); return err })
			measure("ledger", func() error { _, err := db.Ledger(b.Context(), benchTenant); return err })
			measure("reference", list(orders.Query{Reference: strconv.Itoa(int(middle))}))
			measure("pending", list(orders.Query{Status: shop.Pending}))
			measure("page", list(orders.Query{After: middle}))
			measure("open", func() error { return opened(b, path).Close() })
		})
	}
}

func BenchmarkOpenEmptyFolder(b *testing.B) {
	for b.Loop() {
		storetest.Must(b, opened(b, filepath.Join(b.TempDir(), "orders.db")).Close())
	}
}

// fill returns the path of a closed database that holds n orders.
func fill(tb testing.TB, n int) string {
	path := filepath.Join(tb.TempDir(), "orders.db")
	db := opened(tb, path)
	storetest.Must(tb, db.Write(tb.Context(), func(tx *database.Tx) error {
		for i := range n {
			p := storetest.Placement(benchTenant, rand.Text())
			p.Draft.Reference = strconv.Itoa(i + 1)
			if _, err := placeOnce(tx, p, new(tracing.Lookup)); err != nil {
				return err
			}
		}
		return nil
	}))
	storetest.Must(tb, db.Close())
	return path
}

func opened(tb testing.TB, path string) *DB {
	tb.Helper()
	db, err := Open(tb.Context(), path)
	storetest.Must(tb, err)
	tb.Cleanup(func() { storetest.Must(tb, db.Close()) })
	return db
}
