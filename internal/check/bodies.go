package check

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/check/fields"
	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/check/redact"
)

const (
	defaultBody = `{"amount_cents":1200,"synthetic":true}`
	jsonType    = "application/json"
	formType    = "application/x-www-form-urlencoded"
)

// A body is what a probe sends. Only the check's own is ever printed.
type body struct {
	name string // in the words of the report, such as "the changed body"
	text string // with marks: see request.fill
	// file is the user's that it came from, or empty for the check's own. edits say how it differs from that.
	file  string
	edits []string
}

func (b *body) edited(name, text, edit string) *body {
	return &body{name, text, b.file, append(slices.Clip(b.edits), edit)}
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

// readBodies adds the values of the user's bodies to the secrets.
func readBodies(opts Options, e *endpoint, secrets *redact.Secrets) (b bodies, err error) {
	reader := bodyReader{contentType: e.header.Get("Content-Type"), keyPath: e.keyPath, secrets: secrets}
	b.original = reader.read("--body", opts.BodyFile, "the body")
	if opts.BodyFile == "" && e.deletes() && e.keyPath == "" {
		b.original = &body{name: "the body"}
	} else if opts.BodyFile == "" {
		b.original = reader.mark(&body{name: "the body", text: defaultBody})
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
	if raised, path := raiseAmount(text); path != nil {
		edit := fmt.Sprintf("with %q raised by 1", secrets.Field(path...))
		b.raised = b.original.edited("the body "+edit, raised, edit)
	}
	b.changed, b.contentType = cmp.Or(changed, b.raised), cmp.Or(reader.contentType, formType)
	if fields.IsJSON(text) {
		b.contentType = cmp.Or(reader.contentType, jsonType)
		if reordered := reorder(text, fields.MaxDepth); reordered != text {
			b.reordered = b.original.edited("the reordered body", reordered, "with its members in reverse order and respaced")
		}
	}
	return b, nil
}

// A bodyReader keeps its first error.
type bodyReader struct {
	contentType    string
	keyPath        fields.Path
	secrets        *redact.Secrets
	mayBeMalformed bool
	err            error
}

// read returns nil for an empty path.
func (r *bodyReader) read(flag, path, name string) *body {
	if path == "" || r.err != nil {
		return nil
	}
	saved, err := ReadFile(path)
	b := &body{name: name, file: redact.Printable(path)}
	if err == nil {
		b.text, err = r.parse(path, markUnique(saved))
	}
	if err != nil {
		r.err = fmt.Errorf("%s: %w", flag, err)
		return nil
	}
	// curl cannot read a pipe again, and would send a byte order mark.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(saved)) {
		b.edits = []string{"saved as plain UTF-8"}
	}
	for _, value := range judge.Values(cmp.Or(r.contentType, formType), []byte(b.text)) {
		r.secrets.Add(strings.Split(value, uniqueMark)...)
	}
	return r.mark(b)
}

func (r *bodyReader) parse(path, text string) (string, error) {
	trimmed := strings.TrimSpace(text)
	// A form has one line, so a later one that opens an object is JSON below a comment.
	looksLikeJSON := strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, "[") || r.contentType == "" && strings.Contains(trimmed, "\n{")
	switch {
	case looksLikeJSON && (r.contentType == "" || strings.Contains(r.contentType, "json")):
		err := json.Unmarshal([]byte(text), new(jsontext.Value), fields.Lenient()...)
		// The whole error would quote the names around the mistake, which may be data.
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && !r.mayBeMalformed {
			return "", fmt.Errorf("%s:%d is not valid JSON: %w", path, 1+strings.Count(text[:syntax.ByteOffset], "\n"), syntax.Err)
		}
	case r.contentType == "" || strings.HasPrefix(r.contentType, formType):
		// An editor's last line end would become part of the form's last value.
		return trimmed, nil
	}
	return text, nil
}

func (r *bodyReader) mark(b *body) *body {
	if r.keyPath == "" {
		return b
	}
	marked, err := r.keyPath.Set(b.text, keyMark)
	if err != nil {
		r.err = fmt.Errorf("--key-path does not fit %s: %w", b.name, err)
	}
	return b.edited(b.name, marked, fmt.Sprintf("with {{key}} as the value of %.60q", r.keyPath))
}
