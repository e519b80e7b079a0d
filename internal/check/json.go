package check

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// lenient accepts all that RFC 8259's grammar does, since the JSON here is other people's.
func lenient() json.Options {
	return json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func isJSON(text string) bool { return jsontext.Value(text).IsValid(lenient()) }

// canonical is the same for JSON texts that differ only in order and spacing.
func canonical(text string) string {
	value := jsontext.Value(text)
	_ = value.Format(lenient(), jsontext.ReorderRawObjects(true)) // other text stays as it is
	return string(value)
}

// compact puts JSON on one line.
func compact(text string) string {
	value := jsontext.Value(text)
	_ = value.Compact() // other text stays as it is
	return string(value)
}

// members lists the members of an object, or the elements of an array with their indexes as names.
// text must be valid JSON. Anything else has none.
func members(text string) (found []field) {
	decoder := jsontext.NewDecoder(strings.NewReader(text), lenient())
	opening, _ := decoder.ReadToken()
	for kind := opening.Kind(); kind == '{' || kind == '['; {
		f := field{name: strconv.Itoa(len(found))}
		if kind == '{' {
			name, _ := decoder.ReadValue() // at the end, the next read fails too
			f.name, f.rawName = unquote(string(name)), string(name)
		}
		value, err := decoder.ReadValue()
		if err != nil {
			break
		}
		f.value, f.offset = string(value), int(decoder.InputOffset())-len(value)
		found = append(found, f)
	}
	return found
}

func unquote(quoted string) string {
	text, _ := jsontext.AppendUnquote(nil, quoted) // it replaces invalid UTF-8 and goes on
	return string(text)
}

// scalarAt returns the string or number at a path such as items.0.id, or "" if there is none.
// A number keeps its digits: as floats, two long ids could become one.
func scalarAt(text, path string) string {
	for name := range strings.SplitSeq(path, ".") {
		all := members(text)
		i := slices.IndexFunc(all, func(f field) bool { return f.name == name })
		if i < 0 {
			return ""
		}
		text = all[i].value
	}
	switch jsontext.Value(text).Kind() {
	case '"':
		return unquote(text)
	case '0':
		return text
	default:
		return ""
	}
}

// reorder respaces a value and reverses the members of its objects. Names and scalars keep
// their bytes.
func reorder(text string, depth int) string {
	kind := jsontext.Value(text).Kind()
	if depth == 0 || (kind != '{' && kind != '[') {
		return strings.TrimSpace(text)
	}
	var parts []string
	names := map[string]bool{}
	for _, member := range members(text) {
		names[member.name] = true
		part := reorder(member.value, depth-1)
		if kind == '{' {
			part = member.rawName + " : " + part
		}
		parts = append(parts, part)
	}
	if kind == '[' {
		return "[ " + strings.Join(parts, ", ") + " ]"
	}
	// Where a name is repeated, the order decides which value counts.
	if len(names) == len(parts) {
		slices.Reverse(parts)
	}
	return "{ " + strings.Join(parts, ", ") + " }"
}
