package check

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/retrylab/retrylab/internal/check/fields"
)

const neverRun = "http://127.0.0.1/orders"

func spellings(t *testing.T, text string) []string {
	t.Helper()
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	if err != nil {
		t.Fatal(err)
	}
	return []string{text, windows, "\ufeff" + windows, utf16}
}

func compact(text string) string { return strings.Join(strings.Fields(text), "") }

func TestBodiesAreReadAsEditorsSaveThem(t *testing.T) {
	for _, text := range spellings(t, "{\n  \"book\": \"红楼梦\",\n  \"amount\": 99\n}\n") {
		opts := options(neverRun)
		opts.BodyFile = writeFile(t, text)
		b := prepare(t, opts).bodies
		got := []string{b.contentType, compact(b.original.text), compact(b.changed.text), compact(b.reordered.text)}
		want := []string{jsonType, `{"book":"红楼梦","amount":99}`, `{"book":"红楼梦","amount":100}`, `{"amount":99,"book":"红楼梦"}`}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestHeaderFilesAreReadAsPeopleTypeThem(t *testing.T) {
	want := http.Header{"Authorization": {"Bearer a:b"}, "X-Team": {"red, blue"}, "X-Pasted": {"yes"}, "X-Flag": {"1"}}
	for _, text := range spellings(t, "authorization:Bearer a:b  \n\n# staging\n  X-Team :\tred, blue\n'X-Pasted: yes'\nAccept-Encoding: br") {
		got, err := readHeaders("-H", []string{"@" + writeFile(t, text), "X-Flag: 1"})
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestBadInputIsNamedAndItsSecretsAreNot(t *testing.T) {
	for want, spoil := range map[string]func(*Options){
		"http or https":            func(o *Options) { o.URL = "localhost:8080/?token=hunter2" },
		"such as http://":          func(o *Options) { o.URL = "http://me:hunter2@127.0.0.1:port/" },
		"-H number 2":              func(o *Options) { o.Headers = []string{"A: b", "Bearer hunter2"} },
		"-H number 1":              func(o *Options) { o.Headers = []string{"A: hunter2\r\nB: c"} },
		"file:2:":                  func(o *Options) { o.Headers = []string{"@" + writeFile(t, "A: b\nhunter2\n")} },
		"holds no header":          func(o *Options) { o.OtherUser = []string{"@" + writeFile(t, "\n")} },
		"its own keys":             func(o *Options) { o.Headers = []string{"idempotency-key: hunter2"} },
		"same as the first":        func(o *Options) { o.Headers, o.OtherUser = []string{"A: hunter2"}, []string{"a:hunter2"} },
		"not valid JSON":           func(o *Options) { o.BodyFile = writeFile(t, `{"password":"hunter2",}`) },
		"invalid character '/'":    func(o *Options) { o.BodyFile = writeFile(t, "// an order\n{}") },
		"limit of 1 MiB":           func(o *Options) { o.BodyFile = writeFile(t, strings.Repeat("a", maxBytes+1)) },
		"not its text":             func(o *Options) { o.BodyFile = `{"card":"hunter2"}` },
		"file:2 is not valid JSON": func(o *Options) { o.BodyFile = writeFile(t, "{\"hunter2\":\n[}") },
		"--body: open":             func(o *Options) { o.BodyFile = writeFile(t, "") + ".missing" },
		"says the same":            func(o *Options) { o.ChangedBodyFile = writeFile(t, `{"synthetic":true, "amount_cents":1200}`) },
		"--key-header":             func(o *Options) { o.KeyHeader = "Key: hunter2" },
		"--id-path":                func(o *Options) { o.IDPath = "" },
		"--timeout":                func(o *Options) { o.Timeout = 0 },
		"-X takes":                 func(o *Options) { o.Method = "GET" },
		"not both":                 func(o *Options) { o.KeyHeader, o.KeyPath = "A", "a" },
		"--key-path takes":         func(o *Options) { o.KeyPath = "a..b" },
		"no object to hold":        func(o *Options) { o.KeyPath = "amount_cents.key" },
		"--quote-key is for":       func(o *Options) { o.KeyPath, o.QuoteKey = "a", true },
		"--id-header takes":        func(o *Options) { o.IDHeader = "Id: hunter2" },
		"same as the URL":          func(o *Options) { o.OtherURL = "/orders" },
		"--other-url: \"shop.invalid\" is not a loopback": func(o *Options) { o.OtherURL = "//me:hunter2@shop.invalid/refunds" },
		"needs --other-url":           func(o *Options) { o.OtherBodyFile = writeFile(t, "{}") },
		"--invalid-body says":         func(o *Options) { o.InvalidBodyFile = writeFile(t, defaultBody) },
		"not in a header":             func(o *Options) { o.Headers = []string{"A: hunter2{{unique}}"} },
		"no probe \"repaet\"":         func(o *Options) { o.Skip = []string{"repaet"} },
		"nothing would be tested":     func(o *Options) { o.Skip = probeNames() },
		"need --listen":               func(o *Options) { o.DependencyKeyPath = "key" },
		"--listen must be a loopback": func(o *Options) { o.Dependency = &Dependency{Listen: "0.0.0.0:9"} },
		"no PEM":                      func(o *Options) { o.CACertFile = writeFile(t, "hunter2") },
	} {
		opts := options(neverRun)
		spoil(&opts)
		_, err := New(opts)
		wantError(t, err, want)
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("a secret is in %q", err)
		}
	}
}

func TestAChangedBodyIsDerivedOnlyFromOneClearAmount(t *testing.T) {
	for text, want := range map[string]string{
		`  {"quantity":2, "amount_cents":1200}`:   `  {"quantity":2, "amount_cents":1201}`,
		`{"customer":5,"Quantity":9}`:             `{"customer":5,"Quantity":10}`,
		`currency=usd&amount=999&x=1`:             `currency=usd&amount=1000&x=1`,
		`{"customer":5}`:                          "",
		`{"price_id":5}`:                          "",
		`{"amount":1200.0}`:                       `{"amount":1201.0}`,
		`{"amount":"1200"}`:                       `{"amount":"1201"}`,
		`{"amount":{"currency":"978","value":9}}`: `{"amount":{"currency":"978","value":10}}`,
		`{"tip_amount":1,"amount":2}`:             `{"tip_amount":1,"amount":3}`,
		`{"u":[{"amount":{"value":"9.99"}}]}`:     `{"u":[{"amount":{"value":"10.99"}}]}`,
		`{"items":[{"qty":1},{"qty":1}]}`:         `{"items":[{"qty":2},{"qty":1}]}`,
		`items%5B0%5D%5Bquantity%5D=1`:            `items%5B0%5D%5Bquantity%5D=2`,
		`{"amount_currency":978}`:                 "",
		`{"account":{"value":7}}`:                 "",
		`{"amount":1e3}`:                          "",
		`{"net_amount":1,"gross_amount":2}`:       "",
		`[1]`:                                     "",
		``:                                        "",
	} {
		if got, _ := raiseAmount(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func jsonText(depth int) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		kind := rapid.IntRange(0, 2).Draw(t, "kind")
		if kind == 0 || depth == 0 {
			return rapid.SampledFrom([]string{`1.50`, `-1e3`, `null`, `true`, `""`, `"},\"\u00e9"`}).Draw(t, "scalar")
		}
		parts := rapid.SliceOfN(jsonText(depth-1), 0, 4).Draw(t, "parts")
		if kind == 1 {
			return "[" + strings.Join(parts, ",") + "]"
		}
		for i := range parts {
			parts[i] = rapid.SampledFrom([]string{`"a":`, `"\u0061":`, `"b" : `, `"c.d":`, `"":`}).Draw(t, "name") + parts[i]
		}
		return "{" + strings.Join(parts, ",\n") + "}"
	})
}

func TestReorderingKeepsTheMeaning(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := jsonText(3).Draw(t, "text")
		reordered := reorder(text, 2)
		var before, after any
		if json.Unmarshal([]byte(text), &before) != nil || json.Unmarshal([]byte(reordered), &after) != nil || !reflect.DeepEqual(before, after) {
			t.Fatalf("%s became %s", text, reordered)
		}
	})
}

func TestMarkingAKeyKeepsJSONValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, path := jsonText(3).Draw(t, "text"), rapid.SampledFrom([]fields.Path{"a", "a.b", "0.a", "x.y"}).Draw(t, "path")
		if marked, err := path.Set(text, keyMark); err == nil && (!fields.IsJSON(marked) || path.Get(marked) != keyMark) {
			t.Fatalf("%s became %s", text, marked)
		}
	})
}
