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
			c.Transport == lane.TransportGoDefault && c.Protocol != lane.HTTP1, fields{&c.Transport, &c.Protocol},
			"go-default shows the hidden resend of HTTP/1.1, and cannot use " + string(c.Protocol), "Write `protocol: http1` or `transport: retrylab`.",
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
	all = append(all, http3Conflicts(s)...)
	if c.Transport == lane.TransportKeeping {
		all = append(all, keepingConflicts(c, load)...)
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
			caller.Protocol != lane.HTTP1, fields{i, &caller.Protocol},
			fmt.Sprintf("stale-connection at %s cannot work over %s, whose one connection carries many requests at once", at, caller.Protocol),
			"Write `protocol: http1` for that hop, or give the fault to the other lanes only.",
		}, {
			!caller.Pool.Reuse, fields{i, &caller.Pool.Reuse},
			fmt.Sprintf("stale-connection at %s cannot work under `reuse: false`, where no connection lies idle", at),
			"Write `reuse: true` for that hop, or give the fault to the other lanes only.",
		},
	}
}

func http3Conflicts(s *lane.Settings) []conflict {
	c := &s.Client
	all := []conflict{{
		c.Protocol == lane.HTTP3 && c.Via != "", fields{&c.Protocol, &c.Via},
		"via reaches its proxy over TCP, and cannot use http3", "Remove via, or write `protocol: http1`.",
	}}
	for _, p := range policies(s)[1:] {
		all = append(all, conflict{
			p.Protocol == lane.HTTP3, fields{&p.Protocol},
			"only the gateway serves http3, so only the client can speak it", "Write `protocol: http2` here, or move `protocol: http3` under `client`.",
		})
	}
	for i, f := range s.Faults {
		if !f.InSocket() {
			continue
		}
		all = append(all, conflict{
			f.At != shop.Gateway, fields{faultIndex(i)},
			fmt.Sprintf("%s needs UDP, and only the gateway is reached over it", f.Kind), "Write `at: gateway`.",
		}, conflict{
			c.Protocol != lane.HTTP3, fields{faultIndex(i), &c.Protocol},
			fmt.Sprintf("%s needs UDP, and %s runs over TCP", f.Kind, c.Protocol), "Write `client: {protocol: http3}`, or give the fault to the other lanes only.",
		}, conflict{
			f.First > 0 || f.Intent > 0, fields{faultIndex(i)},
			fmt.Sprintf("%s cannot take first or intent, since one datagram can carry parts of many attempts", f.Kind), "Limit it with probability, from and until.",
		})
	}
	return all
}

func keepingConflicts(c *lane.Client, load Load) []conflict {
	const flaw, remedy = "keep-after-timeout ", ", or write `transport: retrylab`."
	return []conflict{
		{
			c.Protocol != lane.HTTP1, fields{&c.Transport, &c.Protocol},
			flaw + "is a flaw of HTTP/1.1; " + string(c.Protocol) + " tells answers apart by their streams", "Write `protocol: http1`" + remedy,
		},
		{!c.Pool.Reuse, fields{&c.Transport, &c.Pool.Reuse}, flaw + "keeps connections, and `reuse: false` keeps none", "Write `reuse: true`" + remedy},
		{!c.ReadBody, fields{&c.Transport, &c.ReadBody}, flaw + "needs the body, which shows whose order came back", "Write `read-body: true`" + remedy},
		{c.Reconcile, fields{&c.Transport, &c.Reconcile}, flaw + "would mix up the answers to lookups and orders, which the audit cannot follow", "Remove reconcile" + remedy},
		{load.Repeat > 0, fields{&c.Transport}, flaw + "needs orders that differ, and load.repeat makes some the same", "Remove load.repeat" + remedy},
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
