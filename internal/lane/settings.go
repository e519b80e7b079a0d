// Package lane holds a lane's settings, the token that carries them to the services, and the
// seeded draws that make lanes comparable.
package lane

import (
	"time"

	"github.com/retrylab/retrylab/internal/shop"
)

// Settings is all that a lane sets.
type Settings struct {
	Client   Client `json:"client" yaml:"client"`
	Services `yaml:",inline"`
}

// Services is the part of the settings that travels in the token.
type Services struct {
	Gateway  Gateway  `json:"gateway" yaml:"gateway"`
	Orders   Orders   `json:"orders" yaml:"orders"`
	Payments Payments `json:"payments" yaml:"payments"`
	// Faults has the scenario's first, so that they draw alike in every lane.
	Faults []Fault `json:"faults" yaml:"faults"`
}

// Client is how the load generator calls the gateway.
type Client struct {
	Policy        `yaml:",inline"`
	Key           Key       `json:"key" yaml:"key"`
	Reconcile     bool      `json:"reconcile" yaml:"reconcile"`
	Via           string    `json:"via" yaml:"via"`
	ChangeOnRetry bool      `json:"change_on_retry" yaml:"change-on-retry"`
	ReadBody      bool      `json:"read_body" yaml:"read-body"`
	Transport     Transport `json:"transport" yaml:"transport"`
}

// Gateway is how the gateway calls orders.
type Gateway struct {
	Policy   `yaml:",inline"`
	OnCancel OnCancel `json:"on_cancel" yaml:"on-cancel"`
}

// Orders is how the order service works.
type Orders struct {
	Deadline        Limit       `json:"deadline" yaml:"deadline"`
	Idempotency     Idempotency `json:"idempotency" yaml:"idempotency"`
	InFlight        InFlight    `json:"in_flight" yaml:"in-flight"`
	Answer          Answer      `json:"answer" yaml:"answer"`
	KeyTTL          Duration    `json:"key_ttl" yaml:"key-ttl"`
	UniqueReference bool        `json:"unique_reference" yaml:"unique-reference"`
	Work            Latency     `json:"work" yaml:"work"`
	Workers         Count       `json:"workers" yaml:"workers"`
	Queue           Count       `json:"queue" yaml:"queue"`
	OnCancel        OnCancel    `json:"on_cancel" yaml:"on-cancel"`
	// Payment is nil in a lane whose orders need no charge.
	Payment *Payment `json:"payment" yaml:"payment"`
}

// Payment is how orders calls payments.
type Payment struct {
	Policy  `yaml:",inline"`
	Key     Key  `json:"key" yaml:"key"`
	Recover bool `json:"recover" yaml:"recover"`
}

// Payments is how the payment service works.
type Payments struct {
	Work     Latency  `json:"work" yaml:"work"`
	OnCancel OnCancel `json:"on_cancel" yaml:"on-cancel"`
}

// Key says how a caller chooses its idempotency key.
type Key string

const (
	KeyPerIntent   Key = "per-intent"
	KeyPerAttempt  Key = "per-attempt"
	KeyContentHash Key = "content-hash"
	KeyNone        Key = "none"
	KeyDerived     Key = "derived" // from the order; payments only
)

// Transport names the client's HTTP library. All but the first have a flaw.
type Transport string

const (
	TransportRetrylab  Transport = "retrylab"
	TransportGoDefault Transport = "go-default"         // resends by itself
	TransportKeeping   Transport = "keep-after-timeout" // reuses a connection that has an answer unread
)

// OnCancel says what a service does when its caller hangs up.
type OnCancel string

const (
	Abandon OnCancel = "abandon"
	Finish  OnCancel = "finish"
)

// Idempotency names a store.
type Idempotency string

const (
	Atomic          Idempotency = "atomic"
	NoIdempotency   Idempotency = "none"
	CheckThenInsert Idempotency = "check-then-insert"
	KeyAfterOrder   Idempotency = "key-after-order"
)

// InFlight says what happens to a repeat while the first request is at work.
type InFlight string

const (
	Wait   InFlight = "wait"
	Reject InFlight = "reject"
)

// Answer says when the order service answers.
type Answer string

const (
	AfterCommit  Answer = "after-commit"
	BeforeCommit Answer = "before-commit"
)

// Defaults are the settings of a lane that sets nothing, and of every ordinary token.
func Defaults() Settings {
	return Settings{
		Client:  Client{Policy: defaultPolicy(6 * time.Second), Key: KeyPerIntent, ReadBody: true, Transport: TransportRetrylab},
		Gateway: Gateway{Policy: defaultPolicy(5 * time.Second), OnCancel: Abandon},
		Orders: Orders{
			Deadline: Limit(4 * time.Second), Idempotency: Atomic, InFlight: Wait, Answer: AfterCommit, KeyTTL: Duration(shop.KeyTTL),
			Workers: Unlimited, Queue: Unlimited, OnCancel: Abandon,
		},
		Payments: Payments{OnCancel: Abandon},
		Faults:   []Fault{},
	}
}

// DefaultPayment is what `payment: {}` means.
func DefaultPayment() Payment {
	return Payment{Policy: defaultPolicy(2 * time.Second), Key: KeyDerived}
}
