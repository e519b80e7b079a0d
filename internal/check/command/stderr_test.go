package command

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/check/redact"
)

func TestWhatABodyOrACookieHeldIsHiddenInLastWords(t *testing.T) {
	t.Parallel()
	const line, want = "no card opensesame for 42424242 in monday", "no card *** for *** in ***"
	var many strings.Builder
	for i := range redact.MaxWords {
		many.WriteString(strconv.Itoa(10_000+i) + " ")
	}
	for name, c := range map[string]struct{ kind, body, want string }{
		"JSON":       {"application/json", `{"card": {"pin": "opensesame", "number": 42424242}}`, want},
		"a form":     {"application/x-www-form-urlencoded", "card=open%73esame&number=42424242", want},
		"XML":        {"text/xml", `<a b="opensesame">42424242</a>`, want},
		"many words": {"text/plain", many.String() + "opensesame", "more than can be hidden in it"},
		"too long":   {"text/plain", strings.Repeat(" ", 1<<20) + "opensesame", "more than can be hidden in it"},
	} {
		s, err := (&Check{Listen: "127.0.0.1:0", MaxWait: time.Minute, Next: http.NotFoundHandler()}).startServer(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		r := &run{}
		s.begin(t.Context(), r)
		sent, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url, strings.NewReader(c.body))
		sent.Header.Set("Content-Type", c.kind)
		sent.Header.Set("Cookie", "a=b; session=monday")
		if answer, err := http.DefaultClient.Do(sent); err == nil { // the server may close on a body that it did not read
			answer.Body.Close()
		}
		s.stop()
		r.stop()
		if got := lastWords(line, &r.secrets); !strings.HasSuffix(got, c.want) {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}
