package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAReplyThatIsNamedJSONMustBeJSON(t *testing.T) {
	for _, c := range []struct {
		name, text string
		refused    bool
	}{
		{"charge.json", "\ufeff{\"id\": 1}\r\n", false},
		{"charge.json", `{"id": 1,}`, true},
		{"charge.JSON", "// a charge\n{}", true},
		{"charge.json", "", true},
		{"events.ndjson", "{}\n{}\n", false},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := dependencyFlags{Reply: path}.handler(false)
		if (err != nil) != c.refused || err != nil && !strings.Contains(err.Error(), c.name+" is not valid JSON") {
			t.Errorf("%s with %q: got %v, want it refused: %t", c.name, c.text, err, c.refused)
		}
	}
}
