package check

import (
	"strings"
	"testing"

	"github.com/retrylab/retrylab/internal/check/fields"
)

func FuzzBodyFields(f *testing.F) {
	for _, text := range []string{`{"amount": {"value": "12.50"}, "items": [{"qty": 9}]}`, `[{"total":99}]`, "amount[value]=1200&=&a", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, l := range fields.Leaves(text) {
			if len(l.Path) == 0 || !strings.HasPrefix(text[l.Offset:], l.Value) {
				t.Errorf("%+v is not in %q", l, text)
			}
		}
		if raised, path := raiseAmount(text); path != nil && (raised == text || fields.IsJSON(text) && !fields.IsJSON(raised)) {
			t.Errorf("%q was raised to %q", text, raised)
		}
	})
}
