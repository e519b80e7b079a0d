package stall

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestALogStaysBoundedAndKeepsItsLongestStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log Log
		take := func(d time.Duration) {
			due := time.Now()
			time.Sleep(d)
			log.Record(due)
		}
		if take(Shortest - 1); len(log.All()) > 0 {
			t.Fatalf("a short pause was kept: %v", log.All())
		}
		take(700 * time.Millisecond)
		for range 100 * maxKept {
			take(100 * time.Millisecond)
		}
		if all := log.All(); len(all) > maxKept || !slices.ContainsFunc(all, func(s Stall) bool { return s.Length == 700*time.Millisecond }) {
			t.Errorf("%d stalls are kept, beginning with %v", len(all), all[0])
		}
	})
}

func TestEitherClockShowsAStall(t *testing.T) {
	for name, c := range map[string]struct{ monotonic, wall, want time.Duration }{
		"a suspended process": {time.Minute, time.Minute, time.Minute},
		"a sleeping machine":  {0, time.Hour, time.Hour},
		"a clock set back":    {0, -time.Hour, time.Hour},
	} {
		if got := lateness(c.monotonic, c.wall); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
