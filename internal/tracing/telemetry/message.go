package telemetry

import (
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"go.opentelemetry.io/otel/attribute"
	"google.golang.org/protobuf/encoding/protowire"
)

// message is a protobuf message under construction.
type message []byte

type field = protowire.Number

func (m *message) tag(number field, kind protowire.Type) { *m = protowire.AppendTag(*m, number, kind) }

// begin opens a nested message. It leaves one byte for the length, which end widens if need be.
func (m *message) begin(number field) (start int) {
	m.tag(number, protowire.BytesType)
	*m = append(*m, 0)
	return len(*m)
}

func (m *message) end(start int) {
	length := len(*m) - start
	if wider := protowire.SizeVarint(uint64(length)) - 1; wider > 0 {
		*m = append(*m, make([]byte, wider)...)
		copy((*m)[start+wider:], (*m)[start:])
	}
	protowire.AppendVarint((*m)[:start-1], uint64(length))
}

func (m *message) bytes(number field, value []byte) {
	m.tag(number, protowire.BytesType)
	*m = protowire.AppendBytes(*m, value)
}

// string repairs bad UTF-8, for which a receiver would refuse the whole request.
func (m *message) string(number field, value string) {
	if !utf8.ValidString(value) {
		value = strings.ToValidUTF8(value, "\uFFFD")
	}
	m.tag(number, protowire.BytesType)
	*m = protowire.AppendString(*m, value)
}

func (m *message) varint(number field, value uint64) {
	m.tag(number, protowire.VarintType)
	*m = protowire.AppendVarint(*m, value)
}

func (m *message) fixed32(number field, value uint32) {
	m.tag(number, protowire.Fixed32Type)
	*m = protowire.AppendFixed32(*m, value)
}

func (m *message) fixed64(number field, value uint64) {
	m.tag(number, protowire.Fixed64Type)
	*m = protowire.AppendFixed64(*m, value)
}

// text and count leave out a zero value.
func (m *message) text(number field, value string) {
	if value != "" {
		m.string(number, value)
	}
}

func (m *message) count(number field, n int) {
	if n > 0 {
		m.varint(number, uint64(n))
	}
}

func (m *message) time(number field, t time.Time) { m.fixed64(number, uint64(max(t.UnixNano(), 0))) }

// attributes writes KeyValue messages, as in opentelemetry/proto/common/v1/common.proto.
func (m *message) attributes(number field, attributes []attribute.KeyValue) {
	for i := range attributes {
		pair := m.begin(number)
		m.text(1, string(attributes[i].Key))
		m.value(2, attributes[i].Value)
		m.end(pair)
	}
}

func (m *message) value(number field, v attribute.Value) {
	start := m.begin(number)
	switch v.Type() {
	case attribute.STRING:
		m.string(1, v.AsString())
	case attribute.BOOL:
		m.varint(2, protowire.EncodeBool(v.AsBool()))
	case attribute.INT64:
		m.varint(3, uint64(v.AsInt64()))
	case attribute.FLOAT64:
		m.fixed64(4, math.Float64bits(v.AsFloat64()))
	case attribute.STRINGSLICE:
		array(m, v.AsStringSlice(), attribute.StringValue)
	case attribute.BOOLSLICE:
		array(m, v.AsBoolSlice(), attribute.BoolValue)
	case attribute.INT64SLICE:
		array(m, v.AsInt64Slice(), attribute.Int64Value)
	case attribute.FLOAT64SLICE:
		array(m, v.AsFloat64Slice(), attribute.Float64Value)
	default: // no service sets bytes, maps or mixed lists
		m.string(1, v.String())
	}
	m.end(start)
}

func array[T string | bool | int64 | float64](m *message, items []T, wrap func(T) attribute.Value) {
	start := m.begin(5)
	for _, item := range items {
		m.value(1, wrap(item))
	}
	m.end(start)
}
