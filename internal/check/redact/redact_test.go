package redact

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
)

func ExamplePath() {
	fmt.Println(Path("/v1/payment_method_domains/17/bot123456:ABC-DEF1234ghIkl/send"))
	// Output: /v1/payment_method_domains/17/*/send
}

func TestANameIsAllowedOnlyIfItIsWordsAndNoEcho(t *testing.T) {
	var s Secrets
	s.Add("opensesame", "737")
	s.AddRequest(&url.URL{RawQuery: "sig=mel%6Con&barely"}, http.Header{"Authorization": {"Basic bWU6c3dvcmRmaXNo"}})
	for name, want := range map[string]bool{
		"card_declined": true, "IDEMPOTENCY_KEY_REUSED": true, "704": true, "application/problem+json": true, "open": true,
		"": false, "737": false, "bad_OpenSesame": false, "opensesa": false, "mellon": false, "barely": false, "swordfish": false,
		"378282246310005": false, "sk_test_aBcDeFgHiJkLmNoPqR": false, "ann@example.com": false, "no such card": false, "\x1b": false,
	} {
		if s.Allows(name) != want {
			t.Errorf("%q: want %t", name, want)
		}
	}
}
