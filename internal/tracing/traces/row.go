package traces

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/attr"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/retry"
)

// rowOf reads what a span says of itself. Its place in the tree and on the axis comes later.
func rowOf(held heldSpan, span *tracepb.Span) Row {
	values := make(attributes, len(span.GetAttributes()))
	for _, pair := range span.GetAttributes() {
		values[attribute.Key(pair.GetKey())] = textOf(pair.GetValue())
	}
	row := Row{
		SpanID:        held.id,
		Service:       shop.Service(held.service.Value()),
		Name:          span.GetName(),
		Kind:          trace.ValidateSpanKind(trace.SpanKind(span.GetKind())),
		Duration:      max(timeOf(span.GetEndTimeUnixNano()).Sub(timeOf(span.GetStartTimeUnixNano())), 0),
		Attempt:       values.take(attr.Attempt),
		Failed:        span.GetStatus().GetCode() == tracepb.Status_STATUS_CODE_ERROR,
		ErrorType:     values.take("error.type"),
		Cancel:        values.take(attr.CancelCause),
		Status:        values.takeInt("http.response.status_code"),
		Problem:       shop.Code(values.take(attr.ProblemCode)),
		Fault:         fault.Kind(values.take(attr.FaultKind)),
		Remaining:     values.takeMs(attr.DeadlineRemaining),
		Wasted:        values.takeMs(attr.Wasted),
		AllAcked:      values.take("tcp.all_acked") == "true",
		HiddenResends: values.takeInt(attr.HiddenResends),
		Belief:        report.Belief(values.take(attr.Belief)),
		Stop:          retry.Stop(values.take(attr.Stop)),
	}
	if phases := phase.Phases(); slices.Contains(phases[:], phase.Phase(row.Name)) {
		row.Phase = phase.Phase(row.Name)
	}
	if blamed := values.take("timeout.phase"); blamed != "" {
		row.Timeout = &Timeout{phase.Phase(blamed), phase.Clock(values.take("timeout.clock")), values.takeMs("timeout.limit_ms")}
	}
	if findings := values.take(attr.Finding); findings != "" {
		for finding := range strings.SplitSeq(findings, listSeparator) {
			row.Findings = append(row.Findings, report.Finding(finding))
		}
	}
	switch row.Name {
	case attr.CreateOrder:
		row.Orders = values.takeEffect(shop.Created, attr.OrderID)
	case attr.ReplayOrder:
		row.Orders = values.takeEffect(shop.Replayed, attr.OrderID)
	case attr.CreateCharge:
		row.Charges = values.takeEffect(shop.Created, attr.ChargeID)
	case attr.ReplayCharge:
		row.Charges = values.takeEffect(shop.Replayed, attr.ChargeID)
	}
	if message := span.GetStatus().GetMessage(); message != "" {
		values["otel.status_description"] = message
	}
	row.Attributes = values.rest()
	return row
}

func timeOf(unixNano uint64) time.Time { return time.Unix(0, int64(unixNano)) }

// attributes are those of a span that have not been taken yet.
type attributes map[attribute.Key]string

func (a attributes) take(key attribute.Key) string {
	value := a[key]
	delete(a, key)
	return value
}

func (a attributes) takeInt(key attribute.Key) int {
	n, _ := strconv.Atoi(a.take(key)) // absent means 0
	return n
}

func (a attributes) takeMs(key attribute.Key) time.Duration {
	return time.Duration(a.takeInt(key)) * time.Millisecond
}

// takeEffect finds none on a span with no id, which stored nothing.
func (a attributes) takeEffect(outcome shop.Outcome, key attribute.Key) []Effect {
	if id := a.take(key); id != "" {
		return []Effect{{outcome, id}}
	}
	return nil
}

func (a attributes) rest() []Attribute {
	rest := make([]Attribute, 0, len(a))
	for key, value := range a {
		rest = append(rest, Attribute{string(key), value})
	}
	slices.SortFunc(rest, func(a, b Attribute) int { return cmp.Compare(a.Key, b.Key) })
	return rest
}

const listSeparator = ", "

func textOf(value *commonpb.AnyValue) string {
	var items []string
	switch v := value.GetValue().(type) {
	case *commonpb.AnyValue_StringValue:
		return v.StringValue
	case *commonpb.AnyValue_BoolValue:
		return strconv.FormatBool(v.BoolValue)
	case *commonpb.AnyValue_IntValue:
		return strconv.FormatInt(v.IntValue, 10)
	case *commonpb.AnyValue_DoubleValue:
		return strconv.FormatFloat(v.DoubleValue, 'g', -1, 64)
	case *commonpb.AnyValue_BytesValue:
		return hex.EncodeToString(v.BytesValue)
	case *commonpb.AnyValue_ArrayValue:
		for _, item := range v.ArrayValue.GetValues() {
			items = append(items, textOf(item))
		}
	case *commonpb.AnyValue_KvlistValue:
		for _, pair := range v.KvlistValue.GetValues() {
			items = append(items, pair.GetKey()+"="+textOf(pair.GetValue()))
		}
	}
	return strings.Join(items, listSeparator)
}
