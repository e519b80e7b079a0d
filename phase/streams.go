package phase

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// streamsPerConn is the least that RFC 9113 recommends a server to allow.
const streamsPerConn = 100

// A streamLimiter bounds the multiplexed attempts to each host. Without it, net/http
// opens one more connection whenever all are full, whatever MaxConnsPerHost says.
type streamLimiter struct {
	mu    sync.Mutex
	hosts map[string]*hostStreams // only hosts with an attempt under way
}

type hostStreams struct {
	free     *semaphore.Weighted
	attempts int // those that have a stream, or wait for one
}

// acquire waits for one of a host's streams, and holds it until ctx ends.
func (l *streamLimiter) acquire(ctx context.Context, host string, poolSize int) error {
	l.mu.Lock()
	streams := l.hosts[host]
	if streams == nil {
		streams = &hostStreams{free: semaphore.NewWeighted(int64(min(poolSize, 1<<24)) * streamsPerConn)}
		l.hosts[host] = streams
	}
	streams.attempts++
	l.mu.Unlock()

	err := streams.free.Acquire(ctx, 1)
	context.AfterFunc(ctx, func() {
		if err == nil {
			streams.free.Release(1)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		if streams.attempts--; streams.attempts == 0 {
			delete(l.hosts, host)
		}
	})
	return err
}
