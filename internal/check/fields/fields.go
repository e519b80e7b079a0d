// Package fields finds and changes the values in a JSON body or a form, and leaves every other byte as it is.
package fields

import (
	"encoding/json/jsontext"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// MaxDepth keeps the work on a deeply nested body linear.
const MaxDepth = 8

// Lenient accepts all that RFC 8259's grammar does, since the JSON here is other people's.
func Lenient() []jsontext.Options {
	return []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
}

// IsJSON reports one whole JSON value.
func IsJSON(text string) bool { return jsontext.Value(text).IsValid(Lenient()...) }

// A Field is a member of a JSON object, an element of an array, or a pair of a form.
type Field struct {
	Name, Value string
	RawName     string // as JSON has it, with its quotes
	Offset      int    // of Value in the text that holds it
}

// Replace gives the field another value in the text that holds it.
func (f Field) Replace(text, value string) string {
	return text[:f.Offset] + value + text[f.Offset+len(f.Value):]
}

// Members lists the members of an object, or the elements of an array with their indexes as names.
// Anything else has none.
func Members(text string) (found []Field) {
	decoder := jsontext.NewDecoder(strings.NewReader(text), Lenient()...)
	opening, _ := decoder.ReadToken()
	for kind := opening.Kind(); kind == '{' || kind == '['; {
		f := Field{Name: strconv.Itoa(len(found))}
		if kind == '{' {
			name, _ := decoder.ReadValue() // at the end, the next read fails too
			f.Name, f.RawName = unquote(string(name)), string(name)
		}
		value, err := decoder.ReadValue()
		if err != nil {
			break
		}
		f.Value, f.Offset = string(value), int(decoder.InputOffset())-len(value)
		found = append(found, f)
	}
	return found
}

func unquote(quoted string) string {
	text, _ := jsontext.AppendUnquote(nil, quoted) // it replaces invalid UTF-8 and goes on
	return string(text)
}

// A Leaf is a value that holds no others. A string is spelled as in the body, without its quotes.
type Leaf struct {
	Field
	// Path ends with Name.
	Path []string
}

// Leaves lists the values of a JSON body or a form. A form's amount[value] has the path of
// JSON's amount.value.
func Leaves(text string) []Leaf {
	if IsJSON(text) {
		return appendLeaves(nil, nil, Field{Value: text})
	}
	return formLeaves(text)
}

func appendLeaves(found []Leaf, path []string, parent Field) []Leaf {
	for _, f := range Members(parent.Value) {
		at := append(slices.Clip(path), f.Name)
		f.Offset += parent.Offset
		switch jsontext.Value(f.Value).Kind() {
		case '{', '[':
			if len(at) < MaxDepth {
				found = appendLeaves(found, at, f)
			}
		case '"':
			f.Value, f.Offset = f.Value[1:len(f.Value)-1], f.Offset+1
			fallthrough
		default:
			found = append(found, Leaf{f, at})
		}
	}
	return found
}

func formLeaves(text string) (found []Leaf) {
	offset := 0
	for pair := range strings.SplitSeq(text, "&") {
		name, value, hasValue := strings.Cut(pair, "=")
		if path := splitName(unescape(name)); hasValue && len(path) > 0 {
			found = append(found, Leaf{Field{Name: path[len(path)-1], Value: value, Offset: offset + len(name) + 1}, path})
		}
		offset += len(pair) + 1
	}
	return found
}

func splitName(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("[].", r) })
}

func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}
