package storetest

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/services/orders"
)

// Placement is a valid order of 1200 cents. Equal arguments give equal placements.
func Placement(tenant, key string) orders.Placement {
	return orders.Placement{
		Draft:  shop.Draft{Tenant: tenant, AmountCents: 1200, Synthetic: true, Book: "Moby-Dick", Quantity: 1},
		Key:    key,
		KeyTTL: time.Hour,
		Intent: 17,
		Status: shop.Placed,
		Origin: Span(1),
		Work:   func(context.Context) error { return nil },
	}
}

// Span is a sampled span context that differs for each n above 0.
func Span(n byte) trace.SpanContext {
	return trace.NewSpanContext(trace.SpanContextConfig{
		TraceID: trace.TraceID{0: n, 15: 0xa}, SpanID: trace.SpanID{0: n, 7: 0xb}, TraceFlags: trace.FlagsSampled,
	})
}

// Must ends the test if err is not nil.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Copy copies a closed database into a temporary folder, and returns the copy's path. The copy is
// synced, so that no later commit pays for it.
func Copy(tb testing.TB, path string) string {
	tb.Helper()
	from, err := os.Open(path)
	Must(tb, err)
	to, err := os.Create(filepath.Join(tb.TempDir(), filepath.Base(path)))
	Must(tb, err)
	_, err = io.Copy(to, from)
	Must(tb, errors.Join(err, to.Sync(), to.Close(), from.Close()))
	return to.Name()
}

// Audit returns all of a tenant's orders, and fails the test unless the ledger equals them.
func Audit(tb testing.TB, records orders.Records, tenant string) []shop.Order {
	tb.Helper()
	var (
		all  []shop.Order
		rows shop.Ledger
	)
	for query := (orders.Query{Tenant: tenant, Limit: 500}); ; {
		page, err := records.List(tb.Context(), query)
		Must(tb, err)
		all = append(all, page.Orders...)
		if query.After = page.Next; page.Next == 0 {
			break
		}
	}
	for _, order := range all {
		rows.Orders++
		rows.TotalCents += order.AmountCents
	}
	ledger, err := records.Ledger(tb.Context(), tenant)
	Must(tb, err)
	if ledger != rows {
		tb.Errorf("the ledger of %q is %+v, but its rows add up to %+v", tenant, ledger, rows)
	}
	return all
}
