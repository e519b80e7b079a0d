package scenario

import (
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario/rule"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/retry"
)

// readKey reads one key, which is named by its struct and its yaml tag. inherited is what the field
// holds so far. A switch or plain text needs no case here, nor does a nested block, for which it returns nil.
func readKey(key string, v value, inherited any) any {
	const ms = time.Millisecond
	switch key {
	case "Scenario.name":
		return v.name(maxName)
	case "Scenario.title":
		return v.oneLine(maxTitle)
	case "Scenario.seed":
		return readSeed(v)
	case "Scenario.spotlight":
		return v.whole(0, MaxIntents, "17")
	case "Scenario.figures", "Lesson.figures":
		return readFigures(v)
	case "Guest.expect":
		return readRules(v, rule.ForLane)

	case "Lesson.chapter", "Lesson.topic", "Control.label",
		"Labels.client", "Labels.gateway", "Labels.orders", "Labels.database", "Labels.payments":
		return v.oneLine(maxPhrase)
	case "Lesson.setup", "Lesson.question", "Lesson.takeaway", "LaneNote.note", "Task.text":
		return v.oneLine(maxSentences)
	case "Lesson.place":
		return v.whole(1, 9999, "150")
	case "Lesson.answers":
		return readAnswers(v)
	case "Lesson.correct":
		return v.whole(1, maxAnswers, "2")
	case "Lesson.picture":
		return oneOf(v, report.Pictures()...)
	case "Lesson.loop":
		return oneOf(v, LoopAll, LoopLoad, LoopNone)
	case "LaneNote.role":
		return oneOf(v, report.Mistake, report.Remedy, report.TradeOff, report.Case)
	case "Code.wrong", "Code.right":
		return readCode(v)

	case "Load.rate":
		return v.number(0.001, MaxRate, "50")
	case "Load.duration":
		return v.duration(ms, "2s")
	case "Load.arrivals":
		return oneOf(v, Even, Poisson, Burst)
	case "Load.repeat", "Load.invalid", "Fault.probability":
		return v.number(0, 1, "0.3")

	case "Policy.attempts":
		return v.whole(1, 100, "3")
	case "Policy.deadline", "Orders.deadline", "Fault.until":
		return v.durationOrNone(ms, "2s")
	case "Timeouts.attempt", "Timeouts.pool-wait", "Timeouts.connect", "Timeouts.server", "Timeouts.body-read", "Timeouts.body-idle":
		return v.durationOrNone(ms, "300ms")
	case "Backoff.kind":
		return oneOf(v, retry.BackoffKinds()...)
	case "Backoff.base", "Backoff.cap":
		return v.duration(ms, "100ms")
	case "Policy.hedge":
		return readHedge(v, inherited.(*lane.Hedge))
	case "Hedge.after":
		return v.duration(ms, "300ms")
	case "Policy.budget":
		return optional(v, inherited.(*lane.Budget), lane.Budget{Tokens: 10, Refill: 0.1})
	case "Budget.tokens":
		return v.whole(1, MaxIntents, "10")
	case "Budget.refill":
		return readRefill(v)
	case "Policy.breaker":
		return optional(v, inherited.(*lane.Breaker), lane.Breaker{FailureRatio: 0.5, Window: lane.Duration(10 * time.Second), OpenFor: lane.Duration(5 * time.Second)})
	case "Breaker.failure-ratio":
		return v.number(0.001, 1, "0.5")
	case "Breaker.window", "Breaker.open-for", "Pool.idle", "Orders.key-ttl":
		return v.duration(ms, "5s")
	case "Policy.retry-on":
		return readRetryOn(v)
	case "Policy.retry-after":
		return oneOf(v, lane.Honor, lane.Ignore)
	case "Pool.size":
		return v.whole(1, 10_000, "100")
	case "Pool.warm":
		return v.whole(0, 1000, "10")
	case "Policy.protocol":
		return oneOf(v, lane.HTTP1, lane.HTTP2, lane.HTTP3)

	case "Client.key":
		return oneOf(v, lane.KeyPerIntent, lane.KeyPerAttempt, lane.KeyContentHash, lane.KeyNone)
	case "Client.via":
		return readVia(v)
	case "Client.transport":
		return oneOf(v, lane.TransportRetrylab, lane.TransportGoDefault, lane.TransportKeeping)
	case "Gateway.on-cancel", "Orders.on-cancel", "Payments.on-cancel":
		return oneOf(v, lane.Abandon, lane.Finish)
	case "Orders.idempotency":
		return oneOf(v, lane.Atomic, lane.NoIdempotency, lane.CheckThenInsert, lane.KeyAfterOrder)
	case "Orders.answer":
		return oneOf(v, lane.AfterCommit, lane.BeforeCommit)
	case "Orders.in-flight":
		return oneOf(v, lane.Wait, lane.Reject)
	case "Orders.work", "Payments.work":
		return readLatency(v)
	case "Orders.workers":
		return v.wholeOrUnlimited(1, 10_000, "4")
	case "Orders.queue":
		return v.wholeOrUnlimited(0, 100_000, "20")
	case "Orders.payment":
		return optional(v, inherited.(*lane.Payment), lane.DefaultPayment())
	case "Payment.key":
		return oneOf(v, lane.KeyDerived, lane.KeyPerAttempt)
	case "Services.faults":
		return readFaults(v, inherited.([]lane.Fault))

	case "Fault.at":
		return oneOf(v, shop.Gateway, shop.Orders, shop.Payments)
	case "Fault.kind":
		return oneOf(v, faultKinds()...)
	case "Fault.first":
		return v.whole(1, 100, "1")
	case "Fault.intent":
		return v.whole(1, MaxIntents, "17")
	case "Fault.from":
		return v.duration(0, "1s")
	}
	switch inherited.(type) {
	case bool:
		return v.boolean()
	case string:
		return v.plainText()
	default:
		return nil
	}
}
