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
	held sync.Map // from a scopedKey to a channel, which its holder closes when it is done
}

// lock takes a key, after the request that holds it has finished or been abandoned.
func (k *keyLocks) lock(ctx context.Context, key scopedKey, inFlight lane.InFlight) (unlock func(), err error) {
	done := make(chan struct{})
	unlock = func() {
		k.held.Delete(key)
		close(done)
	}
	holder, taken := k.held.LoadOrStore(key, done)
	switch {
	case !taken:
		return unlock, nil
	case inFlight == lane.Reject:
		return nil, shop.InProgress.Problem("a request with this key is still at work")
	}
	return unlock, server.Step(ctx, tracing.AwaitKey, func() error {
		for ; taken; holder, taken = k.held.LoadOrStore(key, done) {
			select {
			case <-holder.(chan struct{}):
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		return nil
	})
}
