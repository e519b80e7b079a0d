package proxy

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func FuzzMatch(f *testing.F) {
	for _, text := range []string{"POST /v1/charges", "post", " /orders/*/pay ", "/a[", `/a\`, "/a?b=1", "POST /a /b", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var m Match
		if m.UnmarshalText([]byte(text)) != nil {
			return
		}
		var again Match
		if err := again.UnmarshalText([]byte(m.method + " " + m.path)); err != nil || again != m {
			t.Errorf("%+v came back as %+v: %v", m, again, err)
		}
		own := &http.Request{Method: m.method, URL: &url.URL{Path: m.path}}
		if isPattern := strings.ContainsAny(m.path, `[\`); !isPattern && !(Matches{m}).Has(own) {
			t.Errorf("%+v does not choose its own request", m)
		}
	})
}

func FuzzKeyInBody(f *testing.F) {
	f.Add("order.key", `{"key": "a", "order": {"key" : "b"}}`)
	f.Add("$.items.1", `{"items": ["a", 12]}`)
	f.Add("key", `{"key": "a", "cut`)
	f.Add("key", "amount=1&key=a")
	f.Fuzz(func(t *testing.T, path, body string) {
		keys := Keys{Path: path}
		key, rest := keys.inBody([]byte(body))
		if key == "" {
			return
		}
		if left, _ := keys.inBody(rest); left != "" {
			t.Errorf("%q still has the key %q", rest, left)
		}
		if kind := jsontext.Value(body).Kind(); (kind == '{' || kind == '[') && jsontext.Value(body).IsValid() && !jsontext.Value(rest).IsValid() {
			t.Errorf("without its key, %q is no longer JSON: %q", body, rest)
		}
	})
}
