package check

import (
	"strings"
	"testing"
)

func FuzzMarkKey(f *testing.F) {
	f.Add("order.key", `{"order": {"key": "old"}, "amount": 1}`)
	f.Add("a.b.c", ` {}`)
	f.Add("items.1", `{"items": [1, 2]}`)
	f.Add("key", "amount=1&key=old")
	f.Add("a b", "")
	f.Fuzz(func(t *testing.T, path, text string) {
		marked, err := markKey(text, path)
		if err == nil && (!strings.Contains(marked, keyMark) || isJSON(text) && !isJSON(marked)) {
			t.Errorf("with a key at %q, %q became %q", path, text, marked)
		}
	})
}

func FuzzBodyFields(f *testing.F) {
	for _, text := range []string{`{"amount": {"value": "12.50"}, "items": [{"qty": 9}]}`, `[{"total":99}]`, "amount[value]=1200&=&a", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, l := range leaves(text) {
			if len(l.path) == 0 || !strings.HasPrefix(text[l.offset:], l.value) {
				t.Errorf("%+v is not in %q", l, text)
			}
		}
		if raised := raiseAmount(text); raised != nil && (raised.text == text || isJSON(text) && !isJSON(raised.text)) {
			t.Errorf("%q was raised to %q", text, raised.text)
		}
	})
}
