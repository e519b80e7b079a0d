package flawed_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/services/orders"
	"github.com/retrylab/retrylab/services/orders/flawed"
	"github.com/retrylab/retrylab/services/orders/sqlite"
	"github.com/retrylab/retrylab/services/orders/storetest"
)

// eventsOf places an order, and lists the events of its span. A "+" joins commits of one moment.
func eventsOf(t *testing.T, store orders.Store, haltAt fault.Point) string {
	ctx, span := sdktrace.NewTracerProvider().Tracer("").Start(t.Context(), "store")
	p := storetest.Placement("acme", "k")
	p.HaltAt, p.Work = haltAt, func(context.Context) error { span.AddEvent("work"); return nil }
	_, err := store.Place(ctx, p)
	storetest.Must(t, err)
	events := span.(sdktrace.ReadOnlySpan).Events()
	var text strings.Builder
	for i, event := range events {
		if event.Name == "key.commit" && event.Time.Equal(events[i-1].Time) {
			text.WriteString(" +")
		}
		text.WriteString(" " + event.Name)
		for _, a := range event.Attributes {
			text.WriteString("(" + string(a.Key) + "=" + a.Value.String() + ")")
		}
	}
	return strings.TrimSpace(text.String())
}

func TestEventsTellTheStoresApart(t *testing.T) {
	atomic := func(db *sqlite.DB) orders.Store { return db }
	const unseen, seen = "key.lookup(found=false)", "key.lookup(found=true)"
	for name, c := range map[string]struct {
		store        func(*sqlite.DB) orders.Store
		haltAt       fault.Point
		first, retry string
	}{
		"none":                  {flawed.None, "", "work order.commit", "work order.commit"},
		"atomic":                {atomic, "", "work " + unseen + " order.commit + key.commit", "work " + seen},
		"check-then-insert":     {flawed.CheckThenInsert, "", unseen + " work order.commit + key.commit", seen + " work"},
		"key-after-order":       {flawed.KeyAfterOrder, "", unseen + " work order.commit key.commit", seen + " work"},
		"crash before commit":   {atomic, fault.BeforeCommit, "work " + unseen, "work " + unseen + " order.commit + key.commit"},
		"crash after both":      {atomic, fault.AfterOrder, "work " + unseen + " order.commit + key.commit", "work " + seen},
		"crash between the two": {flawed.KeyAfterOrder, fault.AfterOrder, unseen + " work order.commit", unseen + " work order.commit key.commit"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "orders.db")
			for i, want := range []string{c.first, c.retry} {
				db, err := sqlite.Open(t.Context(), path)
				storetest.Must(t, err)
				if got := eventsOf(t, c.store(db), []fault.Point{c.haltAt, ""}[i]); got != want {
					t.Errorf("attempt %d has the events %q, want %q", i+1, got, want)
				}
				storetest.Must(t, db.Close())
			}
		})
	}
}
