package server

import (
	"hash/maphash"
	"testing"

	"github.com/retrylab/retrylab/internal/shop"
)

func TestTheResendCounterRemembersRecentAttemptsInBoundedMemory(t *testing.T) {
	var c resendCounter
	round := maphash.MakeSeed()
	const last = 3*keptArrivals + 10
	for intent := 1; intent <= last; intent++ {
		if c.count(round, shop.Path{Intent: intent}) != 0 {
			t.Fatalf("intent %d was taken for a resend", intent)
		}
	}
	if c.count(round, shop.Path{Intent: last - keptArrivals}) != 1 || len(c.recent)+len(c.older) > 2*keptArrivals {
		t.Errorf("it forgot too soon, or keeps too many: %d and %d", len(c.recent), len(c.older))
	}
}
