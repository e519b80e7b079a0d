package orders

import (
	"context"
	"sync"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/server"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
)

type scopedKey struct{ tenant, key string }

// keyLocks lets one request at a time work under a key. It lives in memory, so a crash leaves no
// key stuck. It is the store, and not this lock, that allows only one order for each key.
type keyLocks struct {
	mu   sync.Mutex
	held map[scopedKey]chan struct{}
}

func newKeyLocks() *keyLocks { return &keyLocks{held: map[scopedKey]chan struct{}{}} }

// lock takes a key, after the request that holds it has finished or been abandoned.
func (k *keyLocks) lock(ctx context.Context, key scopedKey, inFlight lane.InFlight) (unlock func(), err error) {
	done := make(chan struct{})
	unlock = func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.held, key)
		close(done)
	}
	holder := k.take(key, done)
	switch {
	case holder == nil:
		return unlock, nil
	case inFlight == lane.Reject:
		return nil, shop.InProgress.Problem("a request with this key is still at work")
	}
	return unlock, server.Step(ctx, tracing.AwaitKey, func() error {
		for ; holder != nil; holder = k.take(key, done) {
			select {
			case <-holder:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		return nil
	})
}

// take returns the holder's channel, or nil if the key is now the caller's.
func (k *keyLocks) take(key scopedKey, done chan struct{}) <-chan struct{} {
	k.mu.Lock()
	defer k.mu.Unlock()
	holder, taken := k.held[key]
	if !taken {
		k.held[key] = done
	}
	return holder
}
