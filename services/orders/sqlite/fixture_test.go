package sqlite

import (
	"slices"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/services/orders/storetest"
)

// The fixture stands for the files that users have: never write it again. Its keys last 200 years.
func TestFileOfFormat1OpensWhole(t *testing.T) {
	db := opened(t, storetest.Copy(t, "testdata/format-1.db"))
	usual := storetest.Placement("acme", "").Draft
	large := shop.Draft{Tenant: "acme", AmountCents: 10_000_000_000, Book: "红楼梦\x00📚", Quantity: 3, Reference: "17"}
	stored := storetest.Audit(t, db, "acme")
	want := []shop.Order{
		{ID: 1, Draft: usual, Intent: 17, Status: shop.Placed},
		{ID: 2, Draft: large, Intent: 17, Status: shop.Pending},
		{ID: 3, Draft: usual, Intent: 17, Status: shop.Paid},
	}
	if !slices.EqualFunc(stored, want, func(got, want shop.Order) bool {
		want.CreatedAt = got.CreatedAt
		return got == want && got.CreatedAt.Format(time.DateOnly) == "2027-01-02"
	}) {
		t.Fatalf("stored %+v, want %+v", stored, want)
	}
	for _, order := range stored {
		p := storetest.Placement("acme", string(order.Status))
		p.Draft = order.Draft
		placed, err := db.Place(t.Context(), p)
		if err != nil || placed.Outcome != shop.Replayed || placed.Order != order || !placed.Origin.Equal(storetest.Span(1)) {
			t.Errorf("the repeat of %s gave %+v, %v", order.ID, placed, err)
		}
	}
	before := len(storetest.Audit(t, db, "round"))
	storetest.Must(t, db.Prune(t.Context(), "round"))
	if after := len(storetest.Audit(t, db, "round")); before != 1 || after != 0 {
		t.Errorf("the round had %d orders, and %d once pruned", before, after)
	}
	if id := create(t, db, storetest.Placement("acme", "new")).ID; id != 6 {
		t.Errorf("the next order is %s, though O5 was used and pruned", id)
	}
}
