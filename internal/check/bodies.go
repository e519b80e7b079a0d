package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	defaultBody = `{"amount_cents":1200,"synthetic":true}`
	jsonType    = "application/json"
	formType    = "application/x-www-form-urlencoded"
	// reorderDepth keeps the work on a deeply nested body linear.
	reorderDepth = 8
)

// A body is what a probe sends.
type body struct {
	name string // in the words of the report, such as "the changed body"
	text string
}

// bodies are those of all probes. changed and reordered are nil where none can be made.
type bodies struct {
	contentType        string
	original           *body
	changed, reordered *body
}

func readBodies(opts Options, contentType string) (bodies, error) {
	text := defaultBody
	if opts.BodyFile != "" {
		var err error
		if text, err = readBody(opts.BodyFile, contentType); err != nil {
			return bodies{}, fmt.Errorf("--body: %w", err)
		}
	}
	b := bodies{contentType: cmp.Or(contentType, formType), original: &body{"the body", text}, changed: raiseAmount(text)}
	if isJSON(text) {
		b.contentType = cmp.Or(contentType, jsonType)
		if reordered := reorder(text, reorderDepth); reordered != text {
			b.reordered = &body{"the reordered body", reordered}
		}
	}
	if opts.ChangedBodyFile != "" {
		changed, err := readBody(opts.ChangedBodyFile, contentType)
		if err != nil {
			return bodies{}, fmt.Errorf("--changed-body: %w", err)
		}
		if canonical(changed) == canonical(text) {
			return bodies{}, errors.New("--changed-body says the same as the body: change a value that matters, such as an amount")
		}
		b.changed = &body{"the changed body", changed}
	}
	return b, nil
}

func readBody(path, contentType string) (string, error) {
	text, err := ReadFile(path)
	if err != nil {
		return "", err
	}
	trimmed := strings.TrimSpace(text)
	looksLikeJSON := strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, "[")
	switch {
	case looksLikeJSON && (contentType == "" || strings.HasPrefix(contentType, jsonType)):
		if err := json.Unmarshal([]byte(text), new(jsontext.Value), lenient()); err != nil {
			return "", fmt.Errorf("%s is not valid JSON: %w", path, err)
		}
	case contentType == "" || strings.HasPrefix(contentType, formType):
		// An editor's last line end would become part of the form's last value.
		return trimmed, nil
	}
	return text, nil
}

// A field is a top-level member of a JSON object or a form.
type field struct {
	name, value string
	rawName     string // as JSON has it, with its quotes
	offset      int    // of value in the body
}

func fields(text string) []field {
	if isJSON(text) {
		return members(text)
	}
	var found []field
	offset := 0
	for pair := range strings.SplitSeq(text, "&") {
		name, value, _ := strings.Cut(pair, "=")
		found = append(found, field{name: name, value: value, offset: offset + len(name) + 1})
		offset += len(pair) + 1
	}
	return found
}

// raiseAmount adds 1 to the body's one amount, or returns nil. It goes by name, because the result
// is really written, and any other number might be someone else's account.
func raiseAmount(text string) *body {
	all := fields(text)
	for _, word := range []string{"amount", "quantity", "qty", "price", "total"} {
		named := slices.DeleteFunc(slices.Clone(all), func(f field) bool {
			name := strings.ToLower(f.name)
			return !strings.Contains(name, word) || strings.HasSuffix(name, "id")
		})
		if len(named) != 1 {
			continue
		}
		f := named[0]
		if n, err := strconv.ParseUint(f.value, 10, 53); err == nil {
			raised := text[:f.offset] + strconv.FormatUint(n+1, 10) + text[f.offset+len(f.value):]
			return &body{fmt.Sprintf("the body with %.40q raised by 1", f.name), raised}
		}
	}
	return nil
}
