package rule

import (
	"cmp"
	"encoding"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"maps"
	"reflect"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/types"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
)

// object is a JSON object, as expr reads it.
type object = map[string]any

// Figures is a report's JSON, with its lanes by name.
type Figures struct {
	round, lanes object
	err          error
}

// Read takes the figures of a report. A percentile of nothing has no value, so a rule that reads it fails.
func Read(r *report.Report) Figures {
	f := Figures{lanes: object{}}
	text, err := json.Marshal(r, jsontext.AllowInvalidUTF8(true))
	if f.err = cmp.Or(err, json.Unmarshal(text, &f.round, json.WithUnmarshalers(json.UnmarshalFromFunc(readNumber)))); f.err != nil {
		return f
	}
	lanes, _ := f.round["lanes"].([]any)
	for i, l := range r.Lanes {
		fields, _ := lanes[i].(object)
		for _, name := range l.Unmeasured() {
			fields[name] = nil
		}
		f.lanes[l.Name] = fields
	}
	f.round["lanes"] = f.lanes
	return f
}

// readNumber keeps whole numbers whole, for the sake of % and of indexes.
func readNumber(decoder *jsontext.Decoder, into *any) error {
	if decoder.PeekKind() != '0' {
		return errors.ErrUnsupported // read as usual
	}
	text, err := decoder.ReadValue()
	if whole, notWhole := strconv.Atoi(string(text)); notWhole == nil {
		*into = whole
	} else {
		*into, _ = strconv.ParseFloat(string(text), 64) // every JSON number parses
	}
	return err
}

// typeOf tells expr what the JSON of a Go type holds, so that it checks names and types.
func typeOf(t reflect.Type) types.Type {
	switch {
	case t.Kind() == reflect.Pointer:
		return typeOf(t.Elem())
	case t == reflect.TypeFor[lane.Fault]():
		return faultFields()
	case t.Implements(reflect.TypeFor[json.Marshaler]()), t.Kind() == reflect.Interface:
		return types.Any // a count is a number or "unlimited"
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()), t.Kind() == reflect.String:
		return types.String
	case t.Kind() == reflect.Slice:
		return types.Array(typeOf(t.Elem()))
	case t.Kind() == reflect.Struct:
		return fieldsOf(t)
	case t.Kind() == reflect.Bool:
		return types.Bool
	case t.Kind() == reflect.Float64:
		return types.Float64
	default:
		return types.Int
	}
}

func fieldsOf(t reflect.Type) types.Map {
	fields := types.Map{}
	for _, f := range reflect.VisibleFields(t) {
		// Passed and Expect follow from the rules.
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" && name != "passed" && name != "expect" {
			fields[name] = typeOf(f.Type)
		}
	}
	return fields
}

// faultFields has the keys of every kind, as a fault's JSON does.
func faultFields() types.Map {
	fields := fieldsOf(reflect.TypeFor[lane.Fault]())
	for _, d := range fault.All() {
		maps.Copy(fields, fieldsOf(reflect.TypeOf(d.Action)))
	}
	return fields
}

func laneFields() types.Map {
	fields := fieldsOf(reflect.TypeFor[report.Lane]())
	for _, name := range report.CountNames() {
		fields[string(name)] = types.Int
	}
	return fields
}

func roundFields(lanes []string) types.Map {
	fields, byName, ofLane := fieldsOf(reflect.TypeFor[report.Report]()), types.Map{}, laneFields()
	for _, name := range lanes {
		byName[name] = ofLane
	}
	fields["lanes"] = byName
	return fields
}
