package traces

import (
	"slices"
	"testing"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
)

func TestAPinnedTraceOutlastsEvictionUntilItsOwnSetIsFull(t *testing.T) {
	t.Parallel()
	store := NewStore(Options{MaxSpans: 10})
	one, other := store.NewPins(2), store.NewPins(2)
	add := func(from, to int) {
		for n := from; n <= to; n++ {
			if err := store.Add(export(n, span{id: 1, service: shop.Loadgen, name: tracing.PlaceOrder})); err != nil {
				t.Fatal(err)
			}
		}
	}
	add(1, 4)
	one.Pin(traceID(1), traceID(2), traceID(999))
	other.Pin(traceID(4))
	one.Pin(traceID(1), traceID(3)) // 1 is pinned anew, so 2 goes
	add(5, 50)
	one.Pin(traceID(2)) // too late
	for n, want := range map[int]bool{1: true, 2: false, 3: true, 4: true, 5: false, 50: true, 999: false} {
		listed := slices.ContainsFunc(store.Summaries(), func(s Summary) bool { return s.TraceID == traceID(n) })
		if _, drawn := store.Waterfall(traceID(n)); drawn != want || listed != want {
			t.Errorf("trace %d: drawn %v, listed %v, want %v", n, drawn, listed, want)
		}
	}
}
