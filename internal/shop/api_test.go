package shop_test

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/internal/shop"
)

func TestEachAnswerMeansWhatTheAPISays(t *testing.T) {
	final, later, doubt := shop.Meaning{}, shop.Meaning{Transient: true}, shop.Meaning{Doubtful: true, Transient: true}
	for _, c := range []struct {
		status int
		code   shop.Code
		want   shop.Meaning
	}{
		{409, shop.KeyReused, final}, {409, shop.InProgress, doubt}, {409, "", shop.Meaning{Doubtful: true}},
		{400, shop.BadJSON, final}, {401, "", final}, {403, "", final}, {413, "", final}, {422, "", final},
		{429, "", later}, {503, "", later}, {500, "", doubt}, {502, shop.PaymentPending, doubt}, {504, "", doubt},
		{302, "", shop.Meaning{Doubtful: true}}, {404, "", shop.Meaning{Doubtful: true}}, {599, "", shop.Meaning{Doubtful: true}},
	} {
		if got := (&shop.Problem{Status: c.status, Code: c.code}).Answer().Meaning(); got != c.want {
			t.Errorf("%d %s: %+v, want %+v", c.status, c.code, got, c.want)
		}
	}
}

func TestABodyThatCouldBeMisreadIsRefusedWithItsField(t *testing.T) {
	for body, mentions := range map[string]string{
		`{"amount_cents":1,"amount_cents":2}`:        "amount_cents is given twice",
		`{"amount_cents":1,"book":null,"book":""}`:   "book is given twice",
		`{"amount_cents":"1"`:                        "not JSON",
		`{"amount_cents":1} {}`:                      "not JSON",
		``:                                           "not JSON",
		`null`:                                       "object",
		`{"amount_cents":1.5}`:                       "amount_cents must be",
		`{"amount_cents":{"a":1}}`:                   "amount_cents must be",
		`{"amount_cents":1,"tenant":""}`:             "tenant must be the token's",
		`{"Amount_Cents":1}`:                         "Amount_Cents",
		`{"amount_cents":"1200"}`:                    "amount_cents",
		`{"amount_cents":null}`:                      "amount_cents is required",
		`{"amount_cents":0}`:                         "amount_cents",
		`{"amount_cents":10000000001}`:               "amount_cents",
		`{"amount_cents":1e999}`:                     "amount_cents",
		`{"amount_cents":1,"quantity":0}`:            "quantity",
		`{"amount_cents":1,"reference":17}`:          "reference",
		`{"amount_cents":1,"synthetic":"true"}`:      "synthetic",
		"{\"amount_cents\":1,\"book\":\"caf\xe9\"}":  "UTF-8",
		`[{"amount_cents":1}]`:                       "object",
		`{"amount_cents":1,"book":{"title":"Emma"}}`: "book",
	} {
		if _, problem := shop.DecodeDraft([]byte(body), "demo"); problem == nil || !strings.Contains(problem.Detail, mentions) {
			t.Errorf("%s: %v", body, problem)
		}
	}
}

func TestAnyValidDraftDecodesToItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := shop.Draft{
			Tenant: "demo", AmountCents: rapid.Int64Range(1, 1e10).Draw(t, "amount"), Quantity: rapid.Int64Range(1, 1e10).Draw(t, "quantity"),
			Synthetic: rapid.Bool().Draw(t, "synthetic"), Book: rapid.String().Draw(t, "book"), Reference: rapid.String().Draw(t, "reference"),
		}
		body, _ := json.MarshalIndent(want, "", rapid.SampledFrom([]string{"", "\t", "\r"}).Draw(t, "indent"))
		if got, problem := shop.DecodeDraft(body, "demo"); problem != nil || got != want {
			t.Fatalf("%s: %+v, %v", body, got, problem)
		}
	})
}

func TestABodyIsTakenAsPeopleWriteIt(t *testing.T) {
	want := shop.Draft{Tenant: "demo", AmountCents: 1200, Quantity: 1}
	for _, body := range []string{
		`{"amount_cents":1200.0}`, `{"amount_cents":1.2e3,"tenant":"demo"}`, "\ufeff {\"amount_cents\":1200}\r\n",
		`{"amount_cents":1200,"quantity":null,"tenant":null,"book":null,"synthetic":null}`,
	} {
		if got, problem := shop.DecodeDraft([]byte(body), "demo"); problem != nil || got != want {
			t.Errorf("%s: %+v, %v", body, got, problem)
		}
	}
	if got, problem := shop.DecodeDraft([]byte(`{"amount_cents":1,"book":"\ud83d"}`), "demo"); problem != nil || got.Book != "\ufffd" {
		t.Errorf("half of a surrogate pair gave %q, %v", got.Book, problem)
	}
}

func FuzzDecodeDraft(f *testing.F) {
	f.Add(`{"amount_cents":1.2e3,"book":"a\u0000","quantity":null}`)
	f.Fuzz(func(t *testing.T, body string) {
		draft, problem := shop.DecodeDraft([]byte(body), "demo")
		if problem != nil {
			return
		}
		if again, problem := shop.DecodeDraft(shop.JSON(http.StatusOK, draft).Body, "demo"); problem != nil || again != draft {
			t.Errorf("%+v became %+v, %v", draft, again, problem)
		}
	})
}

func FuzzAQuotedKeyIsTheBareOne(f *testing.F) {
	for _, seed := range []string{"k", `"k"`, `a"b\c`, `"a\"b"`, `"open`, `"a"b"`, `"\`, `""`, "订单", strings.Repeat("k", 255)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		key, problem := shop.ParseKey(http.Header{shop.HeaderKey: {value}})
		if problem != nil {
			return
		}
		quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(key) + `"`
		if again, problem := shop.ParseKey(http.Header{shop.HeaderKey: {quoted}}); problem != nil || again != key || key == "" {
			t.Errorf("%q is the key %q, but %s is %q, %v", value, key, quoted, again, problem)
		}
	})
}

func FuzzParseTimeout(f *testing.F) {
	for _, seed := range []string{"0", "1500", "-1", "1.5", "9223372036855", "99999999999999999999999", "99999999999999999999999x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		d, problem := shop.ParseTimeout(value)
		if digits := value != "" && strings.Trim(value, "0123456789") == ""; digits != (problem == nil) || d < 0 {
			t.Fatalf("%q: %v, %v", value, d, problem)
		}
		if n, err := strconv.ParseUint(value, 10, 32); err == nil && d != time.Duration(n)*time.Millisecond {
			t.Errorf("%q: %v", value, d)
		}
	})
}

func TestATimeoutIsRoundedUp(t *testing.T) {
	for left, want := range map[time.Duration]string{-time.Second: "0", 0: "0", 1: "1", time.Millisecond: "1", time.Second + 1: "1001"} {
		if got := shop.FormatTimeout(left); got != want {
			t.Errorf("%v: %s, want %s", left, got, want)
		}
	}
}

func FuzzParsePath(f *testing.F) {
	for _, seed := range []string{"17/2.1", "17/0.1.3", "1/1.1.1.1", "17", "17/", "-1/1", "99999999999/1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		path, problem := shop.ParsePath(value)
		if problem != nil {
			return
		}
		for _, p := range []shop.Path{path, path.Attempt(2)} {
			if again, problem := shop.ParsePath(p.String()); problem != nil || again != p {
				t.Errorf("%q: %s became %s, %v", value, p, again, problem)
			}
		}
	})
}
