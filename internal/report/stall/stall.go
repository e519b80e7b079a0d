// Package stall keeps a bounded record of the times that something took far longer than it should.
package stall

import (
	"slices"
	"sync"
	"time"
)

const (
	// Shortest is the least that counts as a stall. Any machine pauses for less now and then.
	Shortest = 50 * time.Millisecond
	maxKept  = 256
)

// Stall is one such time.
type Stall struct {
	End    time.Time     `json:"end"`
	Length time.Duration `json:"length_ns"`
}

// Log keeps the longest of the stalls that end close together. When it is full, it keeps the longer of each two
// neighbours. It is safe for concurrent use.
type Log struct {
	mu     sync.Mutex
	stalls []Stall
}

// Record notes that something which should have happened at due has only happened now.
func (l *Log) Record(due time.Time) {
	now := time.Now()
	if length := lateness(now.Sub(due), now.Round(0).Sub(due.Round(0))); length >= Shortest {
		l.add(Stall{now, length})
	}
}

// lateness goes by both clocks, since on most systems the monotonic one stops while the machine
// sleeps. A wall clock that was set counts too: tokens and the times of faults go by it.
func lateness(monotonic, wall time.Duration) time.Duration {
	return monotonic + (wall - monotonic).Abs()
}

func (l *Log) add(s Stall) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if last := len(l.stalls) - 1; last >= 0 && l.stalls[last].End.Truncate(2*Shortest).Equal(s.End.Truncate(2*Shortest)) {
		l.stalls[last] = longer(l.stalls[last], s)
		return
	}
	if len(l.stalls) == maxKept {
		for i := range maxKept / 2 {
			l.stalls[i] = longer(l.stalls[2*i], l.stalls[2*i+1])
		}
		l.stalls = l.stalls[:maxKept/2]
	}
	l.stalls = append(l.stalls, s)
}

func longer(a, b Stall) Stall {
	if b.Length > a.Length {
		return b
	}
	return a
}

// All returns the stalls that are kept, oldest first.
func (l *Log) All() []Stall {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.stalls)
}

// TotalSince is the time after from for which at least one of the stalls lasted. A pause of the whole
// machine shows in every process, and counts once.
func TotalSince(stalls []Stall, from time.Time) (total time.Duration) {
	start := func(s Stall) time.Time { return s.End.Add(-s.Length) }
	for _, s := range slices.SortedFunc(slices.Values(stalls), func(a, b Stall) int { return start(a).Compare(start(b)) }) {
		if part := min(s.Length, s.End.Sub(from)); part > 0 {
			total, from = total+part, s.End
		}
	}
	return total
}
