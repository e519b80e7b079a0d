package pause

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAProcessThatRunsHasNotStoodStill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := Start()
		defer w.Stop()
		time.Sleep(time.Minute)
		if total := w.Total(); total != 0 {
			t.Errorf("stood still for %v", total)
		}
	})
}

func TestEitherClockShowsAPause(t *testing.T) {
	for name, c := range map[string]struct{ monotonic, wall, want time.Duration }{
		"a late beat":         {3 * beat, 3 * beat, 0},
		"a suspended process": {time.Minute, time.Minute, time.Minute},
		"a sleeping machine":  {beat, time.Hour, time.Hour},
		"a clock set back":    {beat, -time.Hour, time.Hour},
	} {
		if got := stoodStill(c.monotonic, c.wall); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
