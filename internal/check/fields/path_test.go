package fields

import (
	"testing"
	"unicode/utf8"
)

func TestAPathFindsItsStringOrNumberInEachSpelling(t *testing.T) {
	const object = `{"id":"a\u0062","data":{"id":12345678901234567890},"items":[{"id":null},{"id":"x"}]}`
	const form = "id=a%62&data.id=12345678901234567890&items%5B1%5D%5Bid%5D=x"
	for path, want := range map[Path]string{
		"id": "ab", ".id": "ab", "$.data.id": "12345678901234567890", "items.1.id": "x", "$.items[1].id": "x", "items[1][id]": "x",
		"items.0.id": "", "items.2.id": "", "data": "", "id.id": "",
	} {
		for _, text := range []string{object, form} {
			if got := path.Get(text); got != want || !path.Valid() {
				t.Errorf("%s is %q in %s, want %q", path, got, text, want)
			}
		}
	}
	for _, path := range []Path{"", ".", "$.", "a..b", "a.", "[]"} {
		if path.Valid() {
			t.Errorf("%q is valid", path)
		}
	}
}

func TestSetChangesNothingElse(t *testing.T) {
	for _, c := range []struct{ text, path, want string }{
		{`{"a":1.0, "k" : "old"}`, "k", `{"a":1.0, "k" : "K"}`},
		{`{"k":null}`, "k", `{"k":"K"}`},
		{` { } `, "a.k", ` {"a":{"k":"K"} } `},
		{`{"a":[{"b":1}]}`, "a.0.k", `{"a":[{"k":"K","b":1}]}`},
		{`a=1&m%5Bk%5D=old&b=2`, "m[k]", `a=1&m%5Bk%5D=K&b=2`},
		{`a=1`, "k", `a=1&k=K`},
		{``, "k", `k=K`},
		{`a=1`, "m[k]", `a=1&m%5Bk%5D=K`},
		{`{"a":[{"k":1}]}`, "a[0].k", `{"a":[{"k":"K"}]}`},
	} {
		if got, err := Path(c.path).Set(c.text, "K"); err != nil || got != c.want {
			t.Errorf("%s at %s: got %s, %v", c.text, c.path, got, err)
		}
	}
}

func FuzzPath(f *testing.F) {
	f.Add("order.key", `{"key": "a", "order": {"key" : "b"}, "amount": 1}`)
	f.Add("a.b.c", ` {}`)
	f.Add("$.items.1", `{"items": ["a", 12]}`)
	f.Add("key", `{"key": "a", "cut`)
	f.Add("key", "amount=1&key=old")
	f.Add("a b", "")
	f.Fuzz(func(t *testing.T, name, text string) {
		path := Path(name)
		if !path.Valid() || !utf8.ValidString(name) {
			return
		}
		if set, err := path.Set(text, "new"); err == nil && (path.Get(set) != "new" || IsJSON(text) && !IsJSON(set)) {
			t.Errorf("with a value at %q, %q became %q", path, text, set)
		}
	})
}
