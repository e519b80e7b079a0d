package check

import (
	"encoding/json/jsontext"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/check/fields"
)

// canonical is the same for JSON texts that differ only in order and spacing.
func canonical(text string) string {
	value := jsontext.Value(text)
	_ = value.Format(append(fields.Lenient(), jsontext.ReorderRawObjects(true))...) // other text stays as it is
	return string(value)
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
	for _, member := range fields.Members(text) {
		names[member.Name] = true
		part := reorder(member.Value, depth-1)
		if kind == '{' {
			part = member.RawName + " : " + part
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
