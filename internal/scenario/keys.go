package scenario

import (
	"reflect"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/retry"
)

// readerOf says how the key of a struct is read. The keys themselves come from the structs' yaml
// tags; a switch, a plain string or a nested block needs no line here, and for those it returns nil.
func readerOf(owner reflect.Type, key string) reader {
	const ms = time.Millisecond
	switch owner.Name() + "." + key {
	case "Scenario.name":
		return name(maxName)
	case "Scenario.title":
		return line(maxTitle)
	case "Scenario.seed":
		return readSeed
	case "Scenario.spotlight":
		return whole(0, MaxIntents, "17")
	case "Scenario.figures", "Lesson.figures":
		return readFigures
	case "Guest.expect":
		return readLaneRules

	case "Lesson.chapter", "Lesson.topic", "Control.label",
		"Labels.client", "Labels.gateway", "Labels.orders", "Labels.database", "Labels.payments":
		return line(maxPhrase)
	case "Lesson.setup", "Lesson.question", "Lesson.takeaway", "LaneNote.note", "Task.text":
		return line(maxSentences)
	case "Lesson.place":
		return whole(1, 9999, "150")
	case "Lesson.answers":
		return readAnswers
	case "Lesson.correct":
		return whole(1, maxAnswers, "2")
	case "Lesson.picture":
		return oneOf(report.Pictures()...)
	case "Lesson.loop":
		return oneOf(LoopAll, LoopLoad, LoopNone)
	case "LaneNote.role":
		return oneOf(report.Mistake, report.Remedy, report.TradeOff, report.Case)
	case "Code.wrong", "Code.right":
		return readCode

	case "Load.rate":
		return number(0.001, MaxRate, "50")
	case "Load.duration":
		return duration(ms, "2s")
	case "Load.arrivals":
		return oneOf(Even, Poisson, Burst)
	case "Load.repeat", "Load.invalid", "Fault.probability":
		return number(0, 1, "0.3")

	case "Policy.attempts":
		return whole(1, 100, "3")
	case "Policy.deadline", "Orders.deadline", "Fault.until":
		return orWord("none", 0, duration(ms, "2s"))
	case "Timeouts.attempt", "Timeouts.pool-wait", "Timeouts.connect", "Timeouts.server", "Timeouts.body-read", "Timeouts.body-idle":
		return orWord("none", 0, duration(ms, "300ms"))
	case "Backoff.kind":
		return oneOf(retry.BackoffKinds()...)
	case "Backoff.base", "Backoff.cap":
		return duration(ms, "100ms")
	case "Policy.hedge":
		return readHedge
	case "Hedge.after":
		return duration(ms, "300ms")
	case "Policy.budget":
		return optional(lane.Budget{Tokens: 10, Refill: 0.1})
	case "Budget.tokens":
		return whole(1, MaxIntents, "10")
	case "Budget.refill":
		return thousandths(number(0, 100, "0.1"))
	case "Policy.breaker":
		return optional(lane.Breaker{FailureRatio: 0.5, Window: lane.Duration(10 * time.Second), OpenFor: lane.Duration(5 * time.Second)})
	case "Breaker.failure-ratio":
		return number(0.001, 1, "0.5")
	case "Breaker.window", "Breaker.open-for", "Pool.idle", "Orders.key-ttl":
		return duration(ms, "5s")
	case "Policy.retry-on":
		return readRetryOn
	case "Policy.retry-after":
		return oneOf(lane.Honor, lane.Ignore)
	case "Pool.size":
		return whole(1, 10_000, "100")
	case "Pool.warm":
		return whole(0, 1000, "10")
	case "Policy.protocol":
		return oneOf(lane.HTTP1, lane.HTTP2, lane.HTTP3)

	case "Client.key":
		return oneOf(lane.KeyPerIntent, lane.KeyPerAttempt, lane.KeyContentHash, lane.KeyNone)
	case "Client.via":
		return readVia
	case "Client.transport":
		return oneOf(lane.TransportRetrylab, lane.TransportGoDefault, lane.TransportKeeping)
	case "Gateway.on-cancel", "Orders.on-cancel", "Payments.on-cancel":
		return oneOf(lane.Abandon, lane.Finish)
	case "Orders.idempotency":
		return oneOf(lane.Atomic, lane.NoIdempotency, lane.CheckThenInsert, lane.KeyAfterOrder)
	case "Orders.answer":
		return oneOf(lane.AfterCommit, lane.BeforeCommit)
	case "Orders.in-flight":
		return oneOf(lane.Wait, lane.Reject)
	case "Orders.work", "Payments.work":
		return readLatency
	case "Orders.workers":
		return orWord("unlimited", int64(lane.Unlimited), whole(1, 10_000, "4"))
	case "Orders.queue":
		return orWord("unlimited", int64(lane.Unlimited), whole(0, 100_000, "20"))
	case "Orders.payment":
		return optional(lane.DefaultPayment())
	case "Payment.key":
		return oneOf(lane.KeyDerived, lane.KeyPerAttempt)
	case "Services.faults":
		return readFaults

	case "Fault.at":
		return oneOf(shop.Gateway, shop.Orders, shop.Payments)
	case "Fault.kind":
		return oneOf(faultKinds()...)
	case "Fault.first":
		return whole(1, 100, "1")
	case "Fault.intent":
		return whole(1, MaxIntents, "17")
	case "Fault.from":
		return duration(0, "1s")
	default:
		return nil
	}
}
