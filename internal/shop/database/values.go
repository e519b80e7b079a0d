package database

import (
	"database/sql"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"
)

// Now is the present as a database keeps it: in UTC, to the microsecond.
func Now() time.Time { return Time(time.Now().UnixMicro()) }

// Time reads a stored time.
func Time(micros int64) time.Time { return time.UnixMicro(micros).UTC() }

// OptionalTime stores the zero time as NULL.
func OptionalTime(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: t.UnixMicro(), Valid: !t.IsZero()}
}

const (
	spanIDAt   = len(trace.TraceID{})
	flagsAt    = spanIDAt + len(trace.SpanID{})
	originSize = flagsAt + 1
)

// EncodeOrigin stores a span's trace id, span id and flags, or NULL if there is no span.
func EncodeOrigin(span trace.SpanContext) []byte {
	if !span.IsValid() {
		return nil
	}
	traceID, spanID := span.TraceID(), span.SpanID()
	return slices.Concat(traceID[:], spanID[:], []byte{byte(span.TraceFlags())})
}

// DecodeOrigin undoes EncodeOrigin.
func DecodeOrigin(stored []byte) trace.SpanContext {
	if len(stored) != originSize {
		return trace.SpanContext{}
	}
	return trace.NewSpanContext(trace.SpanContextConfig{
		TraceID:    trace.TraceID(stored),
		SpanID:     trace.SpanID(stored[spanIDAt:]),
		TraceFlags: trace.TraceFlags(stored[flagsAt]),
	})
}
