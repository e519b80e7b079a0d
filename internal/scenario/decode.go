package scenario

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/retrylab/retrylab/internal/scenario/suggest"
)

// value is a node on its way into a struct.
type value struct {
	node *yaml.Node
	// Text is a scalar as it was spelled. Its reader converts it, so that 2.7 never becomes 2 unseen.
	Text string
	place
	// places, if not nil, learns where each field, known by its address, was last set.
	places places
}

func (v value) inner(n *yaml.Node, at place) value {
	if isNull(n) {
		return value{n, "", at, v.places}
	}
	return value{n, n.Value, at, v.places}
}

func valueOf(n *yaml.Node, at place) value { return value{}.inner(n, at) }

// reader checks a value and stores it. It leaves alone whatever the value does not mention, so
// reading several values into one struct merges them deeply.
type reader func(v value, into reflect.Value) error

// places lets a check that spans several settings point at the line that set one of them.
type places map[any]place

// last returns the place of whichever field was set furthest down the file.
func (p places) last(fields ...any) place {
	var last place
	for _, field := range fields {
		if at := p[field]; at.line > last.line {
			last = at
		}
	}
	return last
}

func (v value) isMap() bool  { return v.node.Kind == yaml.MappingNode }
func (v value) isList() bool { return v.node.Kind == yaml.SequenceNode }

// Has reports whether v is a map with that key.
func (v value) Has(key string) bool { return indexOf(v.node, key) >= 0 }

func (v value) keys() (keys []string) {
	for i := 0; v.isMap() && i < len(v.node.Content); i += 2 {
		keys = append(keys, v.node.Content[i].Value)
	}
	return keys
}

// child is the value of a key. It is null, on the map's own line, if the key is absent.
func (v value) child(key string) value {
	if i := indexOf(v.node, key); i >= 0 {
		return v.inner(v.node.Content[i], v.key(key, v.node.Content[i-1].Line))
	}
	return v.inner(null(), v.key(key, v.line))
}

// list returns the items of a list. A key with nothing after it has none.
func (v value) list(example string) (items []value, err error) {
	if !v.isList() && !isNull(v.node) {
		return nil, v.isNot("a list", example)
	}
	for i, item := range v.node.Content {
		items = append(items, v.inner(item, v.item(i, item.Line)))
	}
	return items, nil
}

// describe names a value in a message.
func (v value) describe() string {
	switch {
	case v.isMap():
		return "a map"
	case v.isList():
		return "a list"
	case isNull(v.node):
		return "an empty value"
	default:
		return fmt.Sprintf("%.70q", v.Text)
	}
}

func (v value) isNot(what, example string) error {
	return v.refuse(v.describe()+" is not "+what, v.example(example))
}

func (v value) example(text string) string {
	if strings.HasPrefix(v.path, "--") {
		return fmt.Sprintf("Write, for example, `%s %s`.", v.path, text)
	}
	return fmt.Sprintf("Write, for example, `%s: %s`.", v.name(), text)
}

// checkKeys refuses anything but a map of known keys, or nothing at all.
func (v value) checkKeys(known []string) error {
	if !v.isMap() && !isNull(v.node) {
		return v.refuse(v.describe()+" is not a map", "Write `key: value` pairs, with the keys "+strings.Join(known, ", ")+".")
	}
	for _, key := range v.keys() {
		if !slices.Contains(known, key) {
			return v.child(key).refuse("unknown key", suggest.OneOf(key, known))
		}
	}
	return nil
}

// require refuses a map that lacks a key.
func (v value) require(key, example string) error {
	if v.Has(key) {
		return nil
	}
	missing := v.child(key)
	return missing.refuse("missing", missing.example(example))
}

// field is a key of a struct, or of one that it embeds. Only a field with a yaml tag is one.
type field struct {
	key   string
	owner reflect.Type
	into  reflect.Value
}

func fieldsOf(block reflect.Value) []field {
	var fields []field
	for f, into := range block.Fields() {
		if f.Anonymous {
			fields = append(fields, fieldsOf(into)...)
		} else if key := f.Tag.Get("yaml"); key != "" && key != "-" {
			fields = append(fields, field{key, block.Type(), into})
		}
	}
	return fields
}

// decode reads a map into the struct that block points to. The caller reads the keys in others.
func decode[T any](v value, block *T, others ...string) error {
	return readFields(v, reflect.ValueOf(block).Elem(), others)
}

func readFields(v value, block reflect.Value, others []string) error {
	fields := fieldsOf(block)
	known := slices.Clone(others)
	for _, f := range fields {
		known = append(known, f.key)
	}
	if err := v.checkKeys(known); err != nil {
		return err
	}
	for _, key := range v.keys() {
		if i := slices.Index(known, key) - len(others); i >= 0 {
			if err := fields[i].read(v.child(key)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f field) read(v value) error {
	v.note(f.into.Addr().Interface())
	switch read := readerOf(f.owner, f.key); {
	case read != nil:
		return read(v, f.into)
	case f.into.Kind() == reflect.Bool:
		return readSwitch(v, f.into)
	case f.into.Type() == reflect.TypeFor[string]():
		return readText(v, f.into)
	default:
		return readFields(v, f.into, nil)
	}
}

// note records that v sets a field, which is known by its address or its faultIndex.
func (v value) note(field any) {
	if v.places != nil {
		v.places[field] = v.place
	}
}
