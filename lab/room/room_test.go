package room

import (
	"slices"
	"testing"
	"time"
)

func TestARefreshReportsASeatThatHasExpiredOnce(t *testing.T) {
	seat := &Seat{Secret: "secret", expires: time.Now().Add(-time.Second)}
	r := &Room{seats: []*Seat{seat}}
	if r.Find(seat.Secret) != nil {
		t.Error("the seat can still be found")
	}
	for _, want := range [][]*Seat{{seat}, nil} {
		if changed, err := r.Refresh(t.Context()); err != nil || !slices.Equal(changed, want) {
			t.Errorf("Refresh = %v, %v; want %v", changed, err, want)
		}
	}
}
