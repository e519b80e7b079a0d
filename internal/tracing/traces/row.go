package traces

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/retry"
)

// rowOf reads what a span says of itself. Its place in the tree and on the axis comes later.
func rowOf(span receivedSpan) Row {
	values, start := attributesOf(span.Attributes()), timeOf(span.StartTimestamp())
	row := Row{
		SpanID:        trace.SpanID(span.SpanID()),
		Service:       span.service,
		Name:          validText(span.Name()),
		Kind:          trace.ValidateSpanKind(trace.SpanKind(span.Kind())),
		Duration:      max(timeOf(span.EndTimestamp()).Sub(start), 0),
		Attempt:       values.take(tracing.Attempt),
		Failed:        span.Status().Code() == ptrace.StatusCodeError,
		ErrorType:     values.take("error.type"),
		Cancel:        values.take(tracing.CancelCause),
		Status:        values.takeInt("http.response.status_code"),
		Problem:       shop.Code(values.take(tracing.ProblemCode)),
		Fault:         fault.Kind(values.take(tracing.FaultKind)),
		Remaining:     values.takeMs(tracing.DeadlineRemaining),
		Wasted:        values.takeMs(tracing.Wasted),
		AllAcked:      values.take("tcp.all_acked") == "true",
		HiddenResends: values.takeInt(tracing.HiddenResends),
		PacketsLost:   values.takeInt("quic.packets_lost"),
		AnswerTo:      values.take(tracing.AnswerTo),
		Belief:        report.Belief(values.take(tracing.Belief)),
		Stop:          retry.Stop(values.take(tracing.Stop)),
	}
	if phases := phase.Phases(); slices.Contains(phases[:], phase.Phase(row.Name)) {
		row.Phase = phase.Phase(row.Name)
	}
	if blamed := values.take("timeout.phase"); blamed != "" {
		row.Timeout = &Timeout{phase.Phase(blamed), phase.Clock(values.take("timeout.clock")), values.takeMs("timeout.limit_ms")}
	}
	if finding := values.take(tracing.Finding); finding != "" {
		row.Findings = []report.Finding{report.Finding(finding)}
	}
	switch row.Name {
	case tracing.CreateOrder:
		row.Orders = values.takeEffect(shop.Created, tracing.OrderID)
	case tracing.ReplayOrder:
		row.Orders = values.takeEffect(shop.Replayed, tracing.OrderID)
	case tracing.CreateCharge:
		row.Charges = values.takeEffect(shop.Created, tracing.ChargeID)
	case tracing.ReplayCharge:
		row.Charges = values.takeEffect(shop.Replayed, tracing.ChargeID)
	}
	if message := validText(span.Status().Message()); message != "" {
		values["otel.status_description"] = message
	}
	row.Attributes = values
	for _, event := range span.Events().All() {
		row.Events = append(row.Events, Event{validText(event.Name()), timeOf(event.Timestamp()).Sub(start), attributesOf(event.Attributes())})
	}
	return row
}

func timeOf(t pcommon.Timestamp) time.Time { return t.AsTime().Local() }

func attributesOf(all pcommon.Map) Attributes {
	values := make(Attributes, all.Len())
	for key, value := range all.All() {
		values[attribute.Key(validText(key))] = textOf(value)
	}
	return values
}

// take removes the attribute, so that only those without a field of their own are left.
func (a Attributes) take(key attribute.Key) string {
	value := a[key]
	delete(a, key)
	return value
}

func (a Attributes) takeInt(key attribute.Key) int {
	n, _ := strconv.Atoi(a.take(key)) // absent means 0
	return n
}

func (a Attributes) takeMs(key attribute.Key) time.Duration {
	return time.Duration(a.takeInt(key)) * time.Millisecond
}

// takeEffect finds none on a span with no id, which stored nothing.
func (a Attributes) takeEffect(outcome shop.Outcome, key attribute.Key) []Effect {
	if id := a.take(key); id != "" {
		return []Effect{{outcome, id}}
	}
	return nil
}

func textOf(value pcommon.Value) string {
	if value.Type() != pcommon.ValueTypeSlice {
		return validText(value.AsString())
	}
	var items []string
	for _, item := range value.Slice().All() {
		items = append(items, item.AsString())
	}
	return validText(strings.Join(items, ", "))
}

// validText repairs bad UTF-8, which pdata lets through.
func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
