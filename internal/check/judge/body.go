package judge

import (
	"bytes"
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

var idPattern = regexp.MustCompile(`^[\w.:+/=-]{16,}$`)

// field is one value of a body. Values that share a name keep their order.
type field struct{ name, value string }

// ReadBody gives two bodies the same digest if they decode alike, as JSON, a form or multipart.
// Any other body is compared byte for byte.
func ReadBody(contentType string, content []byte) Body {
	fields, err := decode(contentType, content)
	if err != nil {
		fields = []field{{"bytes", string(content)}}
	}
	slices.SortStableFunc(fields, func(a, b field) int { return strings.Compare(a.name, b.name) })
	body := Body{Digest: digest(fields...), Empty: len(content) == 0}
	for _, f := range fields {
		if len(body.IDs) < maxIDs && idPattern.MatchString(f.value) && strings.ContainsAny(f.value, "0123456789") {
			body.IDs = append(body.IDs, digest(f))
		}
	}
	return body
}

func (b Body) differs(other Body) bool {
	return b.Digest != "" && other.Digest != "" && b.Digest != other.Digest
}

func digest(fields ...field) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q", fields)))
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
		fields = append(fields, field{path + " object", ""})
		for name, member := range value {
			fields = jsonFields(fields, digest(field{path, name}), member)
		}
	case []any:
		fields = append(fields, field{path + " array", ""})
		for i, item := range value {
			fields = jsonFields(fields, digest(field{path, fmt.Sprint(i)}), item)
		}
	case json.Number:
		text := value.String()
		if number, _, err := big.ParseFloat(text, 10, 256, big.ToNearestEven); err == nil {
			text = number.Text('p', 0) // 1200.0 is 1200
		}
		fields = append(fields, field{path + " number", "#" + text})
	default:
		fields = append(fields, field{fmt.Sprintf("%s %T", path, value), fmt.Sprint(value)})
	}
	return fields
}

func formFields(content string) (fields []field, err error) {
	form, err := url.ParseQuery(content)
	for name, values := range form {
		for _, value := range values {
			fields = append(fields, field{name, value})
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
		fields = append(fields, field{part.FormName() + "\n" + part.FileName(), string(content)})
	}
}
