package proxy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/internal/check/fields"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/server/loopback"
)

// Nothing here opens a socket, so a broken guard sends nothing.
func TestOnlyLoopbackIsAcceptedUnlessMoreIsAllowed(t *testing.T) {
	for url, want := range map[string]string{
		"http://192.0.2.1": "--allow-remote", "http://127.0.0.1.shop.invalid": "--allow-remote", "http://0.0.0.0:9000": "--allow-remote",
		"http://me:s3cret@127.0.0.1": "password", "http://127.0.0.1/?key=s3cret": "query", "127.0.0.1:9000": "whole http", "ftp://localhost": "whole http",
	} {
		if _, err := NewUpstream(url, false); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: %v", url, err)
		}
	}
	must(NewUpstream("https://shop.invalid/api", true))
	if loopback.Only("tcp", "192.0.2.1:80", nil) == nil || loopback.Only("tcp", "[::1]:80", nil) != nil {
		t.Error("the dialer's guard is wrong")
	}
	upstream := must(NewUpstream("http://localhost:9000", false))
	for address, accepted := range map[string]bool{"": true, "[::1]:9001": true, ":9001": false, "0.0.0.0:9001": false, "127.0.0.1:9000": false} {
		if err := CheckListen(address, upstream); (err == nil) != accepted {
			t.Errorf("%q: %v", address, err)
		}
	}
}

func TestABadFaultIsRefusedWithItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"reset":                             "is not a map",
		"":                                  "is not a map",
		"{kind: reset":                      "not valid YAML",
		"{}":                                "kind: missing",
		"{kind: rest}":                      "reset",
		"{kind: crash, point: after-order}": "does not act on a request",
		"{kind: refuse-connect}":            "does not act on a request",
		"{kind: reset, at: orders}":         "at: only a scenario's fault",
		"{kind: reset, first: 1}":           "first: only a scenario's fault",
		"{kind: reset, probability: 30}":    "probability",
		"{kind: delay}":                     "for: missing",
		"{kind: reset, status: 503}":        "belongs to a status fault",
	} {
		if _, err := scenario.ParseProxyFault(text); err == nil || !strings.HasPrefix(err.Error(), "--fault") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestMatchChoosesByMethodAndPath(t *testing.T) {
	request := httptest.NewRequest(http.MethodPost, "/orders/17/pay?x=1", nil)
	for text, want := range map[string]bool{"post": true, "/orders/*/pay": true, " POST  /orders/17/pay ": true, "GET /orders/17/pay": false, "/orders": false, "/orders/*": false} {
		var m Match
		if err := m.UnmarshalText([]byte(text)); err != nil || (Matches{m}).Has(request) != want {
			t.Errorf("%q: %v", text, err)
		}
	}
	for _, text := range []string{"", "POST orders", "POST /a /b", "http://localhost/a", "/a?b=1", "/a["} {
		if new(Match).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestAKeyIsFoundInAnyBodyAndNothingElseIsTakenOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key, decoy := rapid.StringN(1, -1, -1).Draw(t, "key"), rapid.String().Draw(t, "decoy")
		indent := rapid.SampledFrom([]string{"", " ", "\t"}).Draw(t, "indent")
		body := func(key string) []byte {
			return must(json.MarshalIndent(map[string]any{"a": "key", "key": decoy, "items": []any{map[string]string{"key": decoy}, map[string]string{"a": "key", "key": key}}}, "", indent))
		}
		if found, rest := fields.Path("items.1.key").Get(string(body(key))), (Keys{Path: "items.1.key"}).without(body(key)); found != key || string(rest) != string(body("")) {
			t.Fatalf("%q, in %s", found, rest)
		}
		if found := fields.Path("items.2.key").Get(string(body(key))); found != "" {
			t.Fatal(found)
		}
	})
}

func TestARouteKeepsVersionsAndLosesIDs(t *testing.T) {
	for path, want := range map[string]string{
		"/api/v2/orders/17/pay": "POST /api/v2/orders/*/pay orders false",
		"/v1beta1/ch_3x/refund": "POST /v1beta1/*/refund refund false",
		"/oauth2/token":         "POST /oauth2/token token true",
		"/v1/tokens":            "POST /v1/tokens tokens false",
	} {
		route := (&Exchange{Method: http.MethodPost, Path: path}).Route()
		if got := fmt.Sprintf("%s %s %t", route, route.Resource(), route.SignsIn()); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}
