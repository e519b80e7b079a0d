package check

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	defaultBody = `{"amount_cents":1200,"synthetic":true}`
	jsonType    = "application/json"
	formType    = "application/x-www-form-urlencoded"
)

// A body is what a probe sends.
type body struct {
	name string // in the words of the report, such as "the changed body"
	text string // with marks: see request.fill
}

// bodies are those of all probes. All but original and other are nil where none can be made.
type bodies struct {
	contentType string
	original    *body
	// raised differs from the original in its amount alone. changed is the user's, or else raised.
	raised, changed    *body
	reordered, invalid *body
	other              *body // for --other-url
}

func readBodies(opts Options, e *endpoint) (b bodies, err error) {
	reader := bodyReader{contentType: e.header.Get("Content-Type"), keyPath: e.keyPath}
	b.original = reader.read("--body", opts.BodyFile, "the body")
	if opts.BodyFile == "" && e.deletes() && e.keyPath == "" {
		b.original = &body{name: "the body"}
	} else if opts.BodyFile == "" {
		b.original = reader.mark("the body", defaultBody)
	}
	changed := reader.read("--changed-body", opts.ChangedBodyFile, "the changed body")
	b.other = cmp.Or(reader.read("--other-body", opts.OtherBodyFile, "the other body"), b.original)
	reader.mayBeMalformed = true
	b.invalid = reader.read("--invalid-body", opts.InvalidBodyFile, "the invalid body")
	if reader.err != nil {
		return bodies{}, reader.err
	}
	text := b.original.text
	if changed != nil && canonical(changed.text) == canonical(text) {
		return bodies{}, errors.New("--changed-body says the same as the body: change a value that matters, such as an amount")
	}
	if b.invalid != nil && canonical(b.invalid.text) == canonical(text) {
		return bodies{}, errors.New("--invalid-body says the same as the body: give one that the endpoint refuses")
	}
	b.raised = raiseAmount(text)
	b.changed, b.contentType = cmp.Or(changed, b.raised), cmp.Or(reader.contentType, formType)
	if isJSON(text) {
		b.contentType = cmp.Or(reader.contentType, jsonType)
		if reordered := reorder(text, maxDepth); reordered != text {
			b.reordered = &body{"the reordered body", reordered}
		}
	}
	return b, nil
}

// A bodyReader keeps its first error.
type bodyReader struct {
	contentType, keyPath string
	mayBeMalformed       bool
	err                  error
}

// read returns nil for an empty path.
func (r *bodyReader) read(flag, path, name string) *body {
	if path == "" || r.err != nil {
		return nil
	}
	text, err := r.readText(path)
	if err != nil {
		r.err = fmt.Errorf("%s: %w", flag, err)
		return nil
	}
	return r.mark(name, text)
}

func (r *bodyReader) readText(path string) (string, error) {
	text, err := ReadFile(path)
	if err != nil {
		return "", err
	}
	text = markUnique(text)
	trimmed := strings.TrimSpace(text)
	// A form has one line, so a later one that opens an object is JSON below a comment.
	looksLikeJSON := strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, "[") || r.contentType == "" && strings.Contains(trimmed, "\n{")
	switch {
	case looksLikeJSON && (r.contentType == "" || strings.Contains(r.contentType, "json")):
		if err := json.Unmarshal([]byte(text), new(jsontext.Value), lenient()); err != nil && !r.mayBeMalformed {
			return "", fmt.Errorf("%s is not valid JSON: %w", path, err)
		}
	case r.contentType == "" || strings.HasPrefix(r.contentType, formType):
		// An editor's last line end would become part of the form's last value.
		return trimmed, nil
	}
	return text, nil
}

func (r *bodyReader) mark(name, text string) *body {
	if r.keyPath == "" {
		return &body{name, text}
	}
	marked, err := markKey(text, r.keyPath)
	if err != nil {
		r.err = fmt.Errorf("--key-path does not fit %s: %w", name, err)
	}
	return &body{name, marked}
}
