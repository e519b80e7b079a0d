package scenario

import (
	"reflect"
	"slices"
)

// decode reads a map into the struct that block points to. It leaves alone whatever the map does not
// mention, so decoding several into one struct merges them deeply. The caller reads the keys in others.
func decode(v value, block any, others ...string) {
	fields := fieldsOf(reflect.ValueOf(block).Elem())
	known := slices.Clone(others)
	for _, f := range fields {
		known = append(known, f.key)
	}
	v.checkKeys(known)
	for _, key := range v.keys() {
		if i := slices.Index(known, key) - len(others); i >= 0 {
			fields[i].read(v.child(key))
		}
	}
}

// field is a key of a struct, or of one that it embeds. Only a field with a yaml tag is one.
type field struct {
	owner, key string
	into       reflect.Value
}

func fieldsOf(block reflect.Value) (fields []field) {
	for f, into := range block.Fields() {
		if f.Anonymous {
			fields = append(fields, fieldsOf(into)...)
		} else if key := f.Tag.Get("yaml"); key != "" && key != "-" {
			fields = append(fields, field{block.Type().Name(), key, into})
		}
	}
	return fields
}

func (f field) read(v value) {
	address := f.into.Addr().Interface()
	v.places[address] = v.place
	if setting := readKey(f.owner+"."+f.key, v, f.into.Interface()); setting != nil {
		set(f.into, setting)
	} else {
		decode(v, address)
	}
}

// set converts on the way, as from a time.Duration to a lane.Limit.
func set(field reflect.Value, to any) { field.Set(reflect.ValueOf(to).Convert(field.Type())) }
