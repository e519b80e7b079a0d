// Package tracing names the spans and attributes that retrylab adds to those of OpenTelemetry, and
// makes spans with otelhttp. Those of the phases and their timeouts belong to package phase.
package tracing

import "go.opentelemetry.io/otel/attribute"

// Span names.
const (
	PlaceOrder   = "place order"
	CreateOrder  = "create order"
	ReplayOrder  = "replay order"
	CreateCharge = "create charge"
	ReplayCharge = "replay charge"
	RecoverOrder = "recover order"
	Background   = "background"
	Queue        = "queue"
	Work         = "work"
	AwaitKey     = "await key"
	Delay        = "delay"
	Audit        = "audit"
)

const (
	Scenario attribute.Key = "retrylab.scenario"
	Round    attribute.Key = "retrylab.round"
	Lane     attribute.Key = "retrylab.lane"
	Intent   attribute.Key = "retrylab.intent"
	Belief   attribute.Key = "retrylab.belief"
	Attempt  attribute.Key = "retrylab.attempt" // the attempt path, such as 17/2.1
	Stop     attribute.Key = "retry.stop"

	Outcome     attribute.Key = "idempotency.outcome"
	OrderID     attribute.Key = "order.id"
	ChargeID    attribute.Key = "charge.id"
	ProblemCode attribute.Key = "problem.code"
	FaultKind   attribute.Key = "fault.kind"
	Finding     attribute.Key = "audit.finding"
	AuditOrders attribute.Key = "audit.orders" // the ids of the intent's orders

	AuditDetail attribute.Key = "audit.detail"

	DeadlineRemaining attribute.Key = "deadline.remaining_ms"
	CancelCause       attribute.Key = "cancel.cause"
	Hedge             attribute.Key = "retrylab.hedge"
	HiddenResends     attribute.Key = "retrylab.hidden_resends"
	AnswerTo          attribute.Key = "retrylab.answer_to" // the path of the attempt whose answer was read, if it is another
	Wasted            attribute.Key = "retrylab.wasted_ms"
)
