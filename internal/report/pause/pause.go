// Package pause notices when this process stood still: it was suspended, its machine slept, or it
// got no CPU. Timeouts and latencies from such a time say nothing about a policy.
package pause

import (
	"sync"
	"time"
)

const (
	beat = 200 * time.Millisecond
	// shortest is the least that counts as standing still.
	shortest = time.Second
)

// Watch adds up the time for which the process has stood still. It is safe for concurrent use.
type Watch struct {
	mu    sync.Mutex
	timer *time.Timer // nil once stopped
	last  time.Time
	total time.Duration
}

// Start begins to watch.
func Start() *Watch {
	w := &Watch{last: time.Now()}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(beat, func() { w.Total() })
	return w
}

// Total is the time so far. It includes a pause that has only just ended.
func (w *Watch) Total() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		now := time.Now()
		w.total += stoodStill(now.Sub(w.last), now.Round(0).Sub(w.last.Round(0)))
		w.last = now
		w.timer.Reset(beat)
	}
	return w.total
}

// stoodStill judges the time between two beats by both clocks, since on most systems the monotonic
// one stops while the machine sleeps. A wall clock that was set counts too: tokens and the times
// of faults go by it.
func stoodStill(monotonic, wall time.Duration) time.Duration {
	if gap := max(monotonic, wall.Abs()); gap >= shortest+beat {
		return gap
	}
	return 0
}

// Stop ends the watch.
func (w *Watch) Stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
		w.timer = nil
	}
}
