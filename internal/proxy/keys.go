package proxy

import (
	"bytes"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"github.com/retrylab/retrylab/retry"
)

// Keys says where requests carry their idempotency key. With neither field set, it is in a header
// that well-known APIs use.
type Keys struct {
	Header string
	// Path is a place in a JSON body, such as order.key or items.0.key, or the name of a form's field.
	Path string
}

// Check refuses what cannot name a key. Its errors leave the text out, which may be a secret.
func (k Keys) Check() error {
	switch {
	case k.Header != "" && k.Path != "":
		return errors.New("give --key-header or --key-path, not both")
	case k.Header != "" && !httpguts.ValidHeaderFieldName(k.Header):
		return errors.New("--key-header takes a header's name alone, such as Idempotency-Key")
	default:
		return nil
	}
}

func (k Keys) inHeader(header http.Header) string {
	if k != (Keys{}) {
		return header.Get(k.Header)
	}
	for _, name := range retry.KeyHeaders() {
		if key := header.Get(name); key != "" {
			return key
		}
	}
	return ""
}

// inBody returns the key, and the body with an empty value in its place.
func (k Keys) inBody(content []byte) (key string, rest []byte) {
	path := strings.TrimPrefix(k.Path, "$.")
	decoder := jsontext.NewDecoder(bytes.NewReader(content), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if kind := decoder.PeekKind(); kind != '{' && kind != '[' {
		form, _ := url.ParseQuery(string(content))
		if key = form.Get(path); key == "" {
			return "", content
		}
		form.Set(path, "")
		return key, []byte(form.Encode())
	}
	names := strings.Split(path, ".")
	for {
		before := decoder.InputOffset()
		token, err := decoder.ReadToken()
		if err != nil {
			return "", content
		}
		if kind := token.Kind(); decoder.StackDepth() != len(names) || (kind != '"' && kind != '0') {
			continue
		}
		parent, read := decoder.StackIndex(len(names))
		if isName := parent == '{' && read%2 == 1; !isName && slices.Equal(slices.Collect(decoder.StackPointer().Tokens()), names) {
			after := content[decoder.InputOffset():]
			value := bytes.TrimLeft(content[before:decoder.InputOffset()], ":, \t\r\n")
			return token.String(), slices.Concat(content[:len(content)-len(after)-len(value)], []byte(`""`), after)
		}
	}
}
