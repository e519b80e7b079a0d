package scenario

import (
	"fmt"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/retry"
)

// conflict is settings that are each valid, but cannot work together.
type conflict struct {
	found          bool
	fields         fields
	reason, remedy string
}

// fields are the keys under which places knows the settings. The error points at the one set last.
type fields []any

func conflicts(s *lane.Settings, load Load) []conflict {
	c, o := &s.Client, &s.Orders
	const noReference = "an intent that repeats a purchase has no reference"
	all := []conflict{
		{
			c.Reconcile && load.Repeat > 0, fields{&c.Reconcile},
			"reconcile looks an order up by its reference, and " + noReference, "Remove reconcile or load.repeat.",
		}, {
			o.UniqueReference && load.Repeat > 0, fields{&o.UniqueReference},
			"unique-reference needs a reference, and " + noReference, "Remove unique-reference or load.repeat.",
		}, {
			c.Transport == lane.TransportGoDefault && c.Protocol == lane.HTTP2, fields{&c.Transport, &c.Protocol},
			"go-default shows the hidden resend of HTTP/1.1, and cannot use http2", "Write `protocol: http1` or `transport: retrylab`.",
		}, {
			c.ChangeOnRetry && c.Key != lane.KeyPerIntent, fields{&c.ChangeOnRetry, &c.Key},
			fmt.Sprintf("change-on-retry sends another order under the old key, which `key: %s` does not keep", c.Key),
			"Write `key: per-intent` or `change-on-retry: false`.",
		}, {
			o.InFlight == lane.Reject && o.Idempotency != lane.Atomic, fields{&o.InFlight, &o.Idempotency},
			fmt.Sprintf("`in-flight: reject` needs a store that knows which keys are at work, and %s does not", o.Idempotency),
			"Write `idempotency: atomic` or `in-flight: wait`.",
		}, {
			time.Duration(o.KeyTTL) != shop.KeyTTL && o.Idempotency == lane.NoIdempotency, fields{&o.KeyTTL, &o.Idempotency},
			"key-ttl has no effect under `idempotency: none`, which keeps no keys", "Set key-ttl only in lanes with another store.",
		}, {
			o.Queue != lane.Unlimited && o.Workers == lane.Unlimited, fields{&o.Queue, &o.Workers},
			"a queue needs a number of workers: with unlimited workers nothing waits", "Add, for example, `workers: 4`, or write `queue: unlimited`.",
		},
	}
	for _, p := range policies(s) {
		all = append(all, policyConflicts(p)...)
	}
	for i, f := range s.Faults {
		if p := policyToward(s, f.At); p != nil && f.Kind == fault.StaleConnection {
			all = append(all, staleConflicts(faultIndex(i), f.At, p)...)
		}
	}
	return all
}

func policyConflicts(p *lane.Policy) []conflict {
	b, pool := &p.Backoff, &p.Pool
	grows := b.Kind != retry.None && b.Kind != retry.Constant
	return []conflict{
		{
			grows && b.Cap < b.Base, fields{&b.Cap, &b.Base},
			fmt.Sprintf("the backoff's cap, %s, is below its base, %s", b.Cap, b.Base), "Raise cap or lower base.",
		}, {
			p.Hedge != nil && p.Attempts == 1, fields{&p.Hedge, &p.Attempts},
			"a hedge is a second attempt, and the policy allows only one", "Write `attempts: 2` or `hedge: none`.",
		}, {
			pool.Warm > pool.Size, fields{&pool.Warm, &pool.Size},
			fmt.Sprintf("%d warm connections do not fit a pool of %d", pool.Warm, pool.Size), "Raise size or lower warm.",
		}, {
			pool.Warm > 0 && !pool.Reuse, fields{&pool.Warm, &pool.Reuse},
			"warm connections are never used under `reuse: false`", "Write `warm: 0` or `reuse: true`.",
		},
	}
}

func staleConflicts(i faultIndex, at shop.Service, caller *lane.Policy) []conflict {
	return []conflict{
		{
			caller.Protocol == lane.HTTP2, fields{i, &caller.Protocol},
			fmt.Sprintf("stale-connection at %s cannot work over http2, whose one connection carries many requests at once", at),
			"Write `protocol: http1` for that hop, or give the fault to the other lanes only.",
		}, {
			!caller.Pool.Reuse, fields{i, &caller.Pool.Reuse},
			fmt.Sprintf("stale-connection at %s cannot work under `reuse: false`, where no connection lies idle", at),
			"Write `reuse: true` for that hop, or give the fault to the other lanes only.",
		},
	}
}

// policyToward is the policy of the hop that calls a service, or nil if the lane never calls it.
func policyToward(s *lane.Settings, callee shop.Service) *lane.Policy {
	switch {
	case callee == shop.Gateway:
		return &s.Client.Policy
	case callee == shop.Orders:
		return &s.Gateway.Policy
	case s.Orders.Payment != nil:
		return &s.Orders.Payment.Policy
	default:
		return nil
	}
}

// policies lists those of the hops that a lane uses.
func policies(s *lane.Settings) (all []*lane.Policy) {
	for _, callee := range []shop.Service{shop.Gateway, shop.Orders, shop.Payments} {
		if p := policyToward(s, callee); p != nil {
			all = append(all, p)
		}
	}
	return all
}
