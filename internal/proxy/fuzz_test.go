package proxy

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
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
