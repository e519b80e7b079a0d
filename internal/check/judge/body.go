package judge

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math/big"
	"mime"
	"mime/multipart"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Body is what the judge needs of a request's body, which cannot be read back from it. The zero
// Body is one that was not read.
type Body struct {
	Digest string `json:"digest,omitempty"`
	Empty  bool   `json:"empty,omitzero"`
	// IDs has a digest of each value that looks like a generated id.
	IDs []string `json:"-"`
}

const maxIDs = 16

var (
	idPattern = regexp.MustCompile(`^[\w.:+/=-]{16,}$`)
	// timePattern matches a date with a time of day, and seconds or their fractions since 1970.
	timePattern = regexp.MustCompile(`^(\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*|[12]\d{9}(\d{3}|\d{6}|\d{9}|\.\d+)?)$`)
)

// field is one value of a body. Values that share a name keep their order.
type field struct {
	name, value string
	number      string // as it was spelled, if the value is one
}

func (f field) isTime() bool { return timePattern.MatchString(cmp.Or(f.number, f.value)) }

// ReadBody gives two bodies the same digest if they decode alike, as JSON, a form or multipart.
// Any other body is compared byte for byte.
func ReadBody(contentType string, content []byte) Body {
	fields := sortedFields(contentType, content)
	body := Body{Digest: digest(fields...), Empty: len(content) == 0}
	for _, f := range fields {
		if len(body.IDs) < maxIDs && idPattern.MatchString(f.value) && strings.ContainsAny(f.value, "0123456789") && !f.isTime() {
			body.IDs = append(body.IDs, digest(f))
		}
	}
	return body
}

// Fields has a digest of each value in a body, by a digest of its name. Times are left out, and so
// is all but the start of a very long body. It tells whether two requests ask for the same thing.
func Fields(contentType string, content []byte) map[string]string {
	const most = 1000
	digests := map[string]string{}
	for _, f := range sortedFields(contentType, content) {
		if name := digest(field{name: f.name}); len(digests) < most && !f.isTime() {
			digests[name] = digest(field{name: digests[name], value: f.value})
		}
	}
	return digests
}

// Values are the texts and numbers in a body, as they were sent. A body that cannot be decoded is one value.
func Values(contentType string, content []byte) (values []string) {
	for _, f := range sortedFields(contentType, content) {
		values = append(values, cmp.Or(f.number, f.value))
	}
	return values
}

func sortedFields(contentType string, content []byte) []field {
	fields, err := decode(contentType, content)
	if err != nil {
		fields = []field{{name: "bytes", value: string(content)}}
	}
	slices.SortStableFunc(fields, func(a, b field) int { return strings.Compare(a.name, b.name) })
	return fields
}

func (b Body) differs(other Body) bool {
	return b.Digest != "" && other.Digest != "" && b.Digest != other.Digest
}

func digest(fields ...field) string {
	var text []byte
	for _, f := range fields {
		text = fmt.Appendf(text, "%d:%s%d:%s", len(f.name), f.name, len(f.value), f.value)
	}
	return fmt.Sprintf("%.12x", sha256.Sum256(text))
}

func decode(contentType string, content []byte) ([]field, error) {
	kind, parameters, _ := mime.ParseMediaType(contentType)
	switch {
	case json.Valid(content): // whatever the type says: curl -d calls JSON a form
		decoder := json.NewDecoder(bytes.NewReader(content))
		decoder.UseNumber()
		var value any
		err := decoder.Decode(&value)
		return jsonFields(nil, "", value), err
	case kind == "application/x-www-form-urlencoded":
		return formFields(string(content))
	default:
		return partFields(multipart.NewReader(bytes.NewReader(content), parameters["boundary"])) // fails with no boundary
	}
}

// jsonFields names each value by a digest of its path, so that deep nesting makes no long names.
func jsonFields(fields []field, path string, value any) []field {
	switch value := value.(type) {
	case map[string]any:
		fields = append(fields, field{name: path + " object"})
		for name, member := range value {
			fields = jsonFields(fields, digest(field{name: path, value: name}), member)
		}
	case []any:
		fields = append(fields, field{name: path + " array"})
		for i, item := range value {
			fields = jsonFields(fields, digest(field{name: path, value: fmt.Sprint(i)}), item)
		}
	case json.Number:
		text := value.String()
		if number, _, err := big.ParseFloat(text, 10, 256, big.ToNearestEven); err == nil {
			text = number.Text('p', 0) // 1200.0 is 1200
		}
		fields = append(fields, field{path + " number", "#" + text, value.String()})
	default:
		fields = append(fields, field{name: fmt.Sprintf("%s %T", path, value), value: fmt.Sprint(value)})
	}
	return fields
}

func formFields(content string) (fields []field, err error) {
	form, err := url.ParseQuery(content)
	for name, values := range form {
		for _, value := range values {
			fields = append(fields, field{name: name, value: value})
		}
	}
	return fields, err
}

func partFields(parts *multipart.Reader) (fields []field, err error) {
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF means that the body was cut
			return fields, nil
		} else if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(part)
		if err != nil {
			return nil, err
		}
		fields = append(fields, field{name: part.FormName() + "\n" + part.FileName(), value: string(content)})
	}
}
