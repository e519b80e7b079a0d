package loadgen

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"time"
	"uuid"

	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/client"
	"github.com/retrylab/retrylab/internal/client/flawed"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/phase"
)

// place plays one intent to its end, and fills in its record.
func (l *laneRound) place(ctx context.Context, a arrival, intent *Intent) {
	due := l.claims.Start.Add(a.due)
	intent.due, intent.lag = a.due, time.Since(due)
	l.lags.Record(due)
	ctx, span := l.startTrace(ctx, a.number, due)
	customer := customer{laneRound: l, intent: intent, draft: draft(l.scenario.Load, l.scenario.Seed, a)}
	post := client.Post{
		Route: shop.PlaceOrder, Authorization: l.authorization, Claims: l.claims, Path: shop.Path{Intent: a.number},
		Build: customer.build, Accept: customer.accept, Observe: customer.observe,
	}
	if l.settings.Client.Reconcile {
		post.Reconcile = customer.reconcile
	}
	result := l.client.Post(ctx, post)

	intent.Latency = time.Since(due)
	intent.Belief, intent.Stop = report.Failed, result.Stop
	if result.Confirmed() {
		intent.Belief = report.Confirmed
	} else if result.Doubt {
		intent.Belief = report.Unknown
	}
	if span.IsRecording() {
		intent.span = new(span.SpanContext())
		span.SetAttributes(tracing.Belief.String(string(intent.Belief)), tracing.Stop.String(string(result.Stop)))
		if intent.ConfirmedID != 0 {
			span.SetAttributes(tracing.OrderID.String(intent.ConfirmedID.String()))
		} else if !result.Confirmed() && ctx.Err() == nil {
			span.SetStatus(codes.Error, result.Err.Error())
		}
	}
	span.End(trace.WithTimestamp(due.Add(intent.Latency)))
	l.countEnded(intent, a.due+intent.Latency, span.SpanContext())
	if observe := l.options.OnIntent; observe != nil {
		observe(l.index, *intent)
	}
}

func (l *laneRound) countEnded(intent *Intent, elapsed time.Duration, span trace.SpanContext) {
	l.recorder.Count(report.BeliefName(intent.Belief))
	l.recorder.Count(report.StopName(intent.Stop))
	l.recorder.Metrics.IntentDuration.Observe(intent.Latency, span)
	l.timeline.count(elapsed, func(s *report.Second) {
		if intent.Belief == report.Confirmed {
			s.Confirmed++
		}
	})
}

// startTrace begins an intent's trace at its scheduled arrival, from which latency counts.
// Whether an intent is traced is a draw, and so the same in every lane.
func (l *laneRound) startTrace(ctx context.Context, number int, due time.Time) (context.Context, trace.Span) {
	if l.scenario.Seed.Draw(shop.Path{Intent: number}, lane.ForSample) >= l.sample {
		ctx = trace.ContextWithSpanContext(ctx, tracing.Untraced())
		return ctx, trace.SpanFromContext(ctx)
	}
	return l.tracer.Start(ctx, tracing.PlaceOrder, trace.WithNewRoot(), trace.WithTimestamp(due), trace.WithAttributes(
		tracing.Scenario.String(l.claims.Scenario), tracing.Round.Int(l.claims.Round), tracing.Lane.String(l.claims.Lane), tracing.Intent.Int(number)))
}

// customer is the client's side of one intent.
type customer struct {
	*laneRound
	intent *Intent
	draft  shop.Draft
	key    string
	body   []byte
}

func (c *customer) build(n int) (key []string, body []byte) {
	client := c.settings.Client
	if client.ChangeOnRetry {
		c.body = shop.JSON(http.StatusOK, flawed.ChangeOnRetry(c.draft, n)).Body
	} else if c.body == nil {
		c.body = shop.JSON(http.StatusOK, c.draft).Body
	}
	switch {
	case client.Key == lane.KeyNone:
		return nil, c.body
	case client.Key == lane.KeyContentHash:
		sum := sha256.Sum256(c.body)
		c.key = hex.EncodeToString(sum[:])
	case client.Key == lane.KeyPerAttempt || c.key == "":
		// Keys that rise with time share the pages of the store's index, where random ones dirty a page each.
		c.key = uuid.NewV7().String()
	}
	return []string{c.key}, c.body
}

// accept takes the order from a 2xx answer. A client that reads no body has only Location to go by.
func (c *customer) accept(answer shop.Answer) error {
	if answer.Accepted() {
		c.intent.accepted = true
		return nil
	}
	if !c.settings.Client.ReadBody {
		return c.intent.ConfirmedID.UnmarshalText([]byte(path.Base(answer.Location)))
	}
	var order shop.Order
	if err := json.Unmarshal(answer.Body, &order); err != nil {
		return fmt.Errorf("the answer is not an order: %w", err)
	}
	if order.ID == 0 {
		return errors.New("the answer is not an order: it has no id")
	}
	c.confirm(order)
	return nil
}

func (c *customer) confirm(order shop.Order) {
	c.intent.ConfirmedID, c.intent.wrongContents = order.ID, !c.askedFor(c.intent, order.Draft)
}

func (c *customer) observe(attempt client.Attempt) {
	c.recorder.Count("attempts")
	c.recorder.Count(report.AnswerName(attempt.Answer))
	c.timeline.count(attempt.Began.Sub(c.claims.Start), func(s *report.Second) { s.Attempts++ })
	c.intent.Attempts++
	c.intent.keepTimes(attempt, c.claims.Start)
	if !attempt.Overtaken {
		c.intent.lastAttempt, c.intent.Replayed = time.Since(attempt.Began), attempt.Answer.Replayed
	}
	if timeout := attempt.Timeout(); timeout != nil {
		c.timeline.count(time.Since(c.claims.Start), func(s *report.Second) { s.Timeouts++ })
		phases := phase.Phases()
		c.intent.Timeouts[slices.Index(phases[:], timeout.Phase)]++
	}
}

// reconcile looks the order up by its reference. Finding nothing proves nothing, and an order
// that is still pending needs the repeat to drive its charge.
func (c *customer) reconcile(ctx context.Context) bool {
	c.recorder.Count("lookups")
	found := c.client.Get(ctx, shop.ListOrders, "/orders?reference="+url.QueryEscape(c.draft.Reference), c.authorization).Answer
	var page shop.OrderPage
	if !found.OK() || json.Unmarshal(found.Body, &page) != nil || len(page.Orders) == 0 || page.Orders[0].Status == shop.Pending {
		return false
	}
	c.confirm(page.Orders[0])
	return true
}
