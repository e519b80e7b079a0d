package check

import (
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth keeps the work on a deeply nested body linear.
const maxDepth = 8

// A field is a member of a JSON object, an element of an array, or a pair of a form.
type field struct {
	name, value string
	rawName     string // as JSON has it, with its quotes
	offset      int    // of value in the text that holds it
}

func (f field) replace(text, value string) string {
	return text[:f.offset] + value + text[f.offset+len(f.value):]
}

func formFields(text string) (found []field) {
	offset := 0
	for pair := range strings.SplitSeq(text, "&") {
		name, value, _ := strings.Cut(pair, "=")
		f := field{name: name, value: value, offset: offset + len(pair) - len(value)}
		if plain, err := url.QueryUnescape(name); err == nil {
			f.name = plain
		}
		found, offset = append(found, f), offset+len(pair)+1
	}
	return found
}

// A leaf is a value that holds no others. A string is spelled as in the body, without its quotes.
type leaf struct {
	path   []string // never empty
	value  string
	offset int // of value in the body
}

func (l leaf) name() string { return l.path[len(l.path)-1] }

// leaves lists the values of a JSON body or a form. A form's amount[value] has the path of
// JSON's amount.value.
func leaves(text string) (found []leaf) {
	if isJSON(text) {
		return appendLeaves(nil, nil, field{value: text})
	}
	for _, f := range formFields(text) {
		if path := strings.FieldsFunc(f.name, func(r rune) bool { return strings.ContainsRune("[].", r) }); len(path) > 0 {
			found = append(found, leaf{path, f.value, f.offset})
		}
	}
	return found
}

func appendLeaves(found []leaf, path []string, parent field) []leaf {
	for _, f := range members(parent.value) {
		at := append(slices.Clip(path), f.name)
		f.offset += parent.offset
		switch jsontext.Value(f.value).Kind() {
		case '{', '[':
			if len(at) < maxDepth {
				found = appendLeaves(found, at, f)
			}
		case '"':
			found = append(found, leaf{at, f.value[1 : len(f.value)-1], f.offset + 1})
		default:
			found = append(found, leaf{at, f.value, f.offset})
		}
	}
	return found
}
