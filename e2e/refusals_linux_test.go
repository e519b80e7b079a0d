package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/launch/datadir"
	"github.com/retrylab/retrylab/internal/shop"
)

func TestForgedExpiredAndUnsignedTokensGet401(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	signer := must(datadir.Dir(s.data).Signer())(t)
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	own, other := strings.Split(s.token(t, "acme"), "."), strings.Split(s.token(t, "other"), ".")
	tokens := map[string]string{
		"expired":          signer.Sign(lane.OrdinaryClaims("acme", time.Now().Add(-time.Second))),
		"another secret":   lane.NewSigner([]byte("guess")).Sign(lane.OrdinaryClaims("acme", time.Now().Add(time.Hour))),
		"another's claims": other[0] + "." + own[1] + "." + other[2],
		"no signature":     own[0] + "." + own[1] + ".",
		"alg none":         encode(`{"alg":"none","typ":"JWT"}`) + "." + own[1] + ".",
		"alg none, signed": encode(`{"alg":"none","typ":"JWT"}`) + "." + own[1] + "." + own[2],
	}
	c := s.caller(t, "acme")
	payments := startService(t, "payments", s.data)
	for url, route := range map[string]string{s.gateway.url: shop.PlaceOrder, s.orders.url: shop.PlaceOrder, payments.url: shop.PlaceCharge} {
		for name, token := range tokens {
			for _, route := range []string{route, "POST /round/seal"} {
				if answer := (caller{t, url, token, c.client}).call(route, anOrder, shop.HeaderKey, "k"); answer.Status != http.StatusUnauthorized {
					t.Errorf("%s, %s at %s: status %d", name, route, url, answer.Status)
				}
			}
		}
	}
	if ledger := c.ledger(); ledger.Orders != 0 {
		t.Errorf("stored: %+v", ledger)
	}
	c.token = signer.Sign(lane.OrdinaryClaims("acme", time.Now().Add(5*time.Second)))
	c.ledger()
	eventually(t, "a token that was accepted expires", func() bool { return c.call(shop.GetLedger, "").Status == http.StatusUnauthorized })
}

func TestACorruptDatabaseIsRefusedByNameAndLeftUntouched(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"orders", "payments"} {
		data := t.TempDir()
		path := filepath.Join(data, name+".db")
		content := must(os.ReadFile("../services/" + name + "/sqlite/testdata/format-1.db"))(t)
		copy(content[len(content)/2:], bytes.Repeat([]byte{0xff}, len(content)))
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		for _, args := range [][]string{{name}, {"lab", "--gateway-listen", "127.0.0.1:0", "--tls-listen", ""}} {
			ended := retrylab(t, append(args, "--data", data, "--listen", "127.0.0.1:0")...)
			if ended.status != 3 || !strings.Contains(ended.stderr, path) || !bytes.Equal(must(os.ReadFile(path))(t), content) {
				t.Errorf("%s: exit status %d, %s", args[0], ended.status, ended.stderr)
			}
		}
	}
}

func TestTheLabRefusesCostlyScenariosAndPlaysOn(t *testing.T) {
	t.Parallel()
	l := startLabProcess(t)
	const plain = "load: {rate: 5, duration: 1s}\nlanes: [{name: a}]\n"
	bomb := plain + "expect:\n  - &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("  - &a%d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	for name, yaml := range map[string]string{
		"an alias bomb":  bomb,
		"deep nesting":   plain + "expect: " + strings.Repeat("[", 100_000),
		"a huge file":    plain + "story: " + strings.Repeat("x", 300<<10),
		"a runaway rule": plain + "expect: ['all(1..999999, all(1..999999, all(1..999999, true)))']",
		"a runaway text": plain + `expect: ['len(repeat(repeat("x", 999999), 999999)) > 0']`,
		"too much load":  "load: {rate: 20000, duration: 1h}\nlanes: [{name: a}]",
	} {
		if answer := l.call("PUT /api/scenario", yaml); answer.Status != http.StatusUnprocessableEntity {
			t.Errorf("%s: status %d, %.200s", name, answer.Status, answer.Body)
		}
	}
	before := l.latest().Round
	eventually(t, "the first scenario plays on", func() bool { r := l.latest(); return r.Round > before && r.Scenario == "calm" })
	wantMemoryUnder(t, "the lab", peakMiB(l.pid), 100)
}
