package tracing

import (
	"bytes"
	"crypto/rand"

	"go.opentelemetry.io/otel/trace"
)

// roomPrefix begins the id of every trace of a room's guests, so that each span can be told from
// the presenter's whichever service sends it, and in whatever order.
const roomPrefix = "room:"

// RoomTrace makes a context under which a span is the root of a new trace of the room's.
func RoomTrace() trace.SpanContext {
	var id trace.TraceID
	rand.Read(id[copy(id[:], roomPrefix):])
	return trace.SpanContext{}.WithTraceID(id)
}

// InRoom reports whether a trace began under RoomTrace.
func InRoom(id trace.TraceID) bool { return bytes.HasPrefix(id[:], []byte(roomPrefix)) }
