package sqlite

import (
	"os"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/shop"
)

func copyOf(t *testing.T, fixture string) string {
	content, err := os.ReadFile(fixture)
	must(t, err)
	path := newPath(t)
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

// The fixture stands for the files that users have: never write it again. Its keys last 200 years.
func TestFileOfFormat1OpensWhole(t *testing.T) {
	db := opened(t, copyOf(t, "testdata/format-1.db"))
	for tenant, id := range map[string]shop.ChargeID{"acme": 1, "round": 2} {
		r := request(tenant, "key")
		got := charge(t, db, r, shop.Replayed)
		want := shop.Charge{ID: id, ChargeDraft: r.Draft, Intent: r.Intent, CreatedAt: got.Charge.CreatedAt}
		if got.Charge != want || want.CreatedAt.Format(time.DateOnly) != "2027-01-02" || !got.Origin.Equal(r.Origin) {
			t.Errorf("%s has %+v, want %+v", tenant, got, want)
		}
		must(t, db.Prune(t.Context(), tenant))
	}
	if ordinary, round := all(t, db, "acme"), all(t, db, "round"); len(ordinary) != 1 || len(round) != 0 {
		t.Errorf("pruning left %+v and %+v", ordinary, round)
	}
	if id := charge(t, db, request("acme", "new"), shop.Created).Charge.ID; id != 4 {
		t.Errorf("the next charge is %s, though C3 was used and pruned", id)
	}
}
