//go:build lessons && unix

package e2e

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/retrylab/retrylab/scenarios"
)

func TestEveryLessonJudgesTheExamplesRightly(t *testing.T) {
	bin := t.TempDir()
	if printed, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", bin, "../examples/go/...").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	for language, example := range map[string]func(name string) []string{
		"shell":  func(name string) []string { return []string{"../examples/shell/" + name + ".sh"} },
		"python": func(name string) []string { return []string{"python3", "../examples/python/" + name + ".py"} },
		"go":     func(name string) []string { return []string{filepath.Join(bin, name)} },
	} {
		for _, lesson := range scenarios.Names() {
			t.Run(language+"/"+lesson, func(t *testing.T) {
				t.Parallel()
				run := func(name string) outcome {
					return retrylab(t, append([]string{"run", lesson, "--"}, example(name)...)...)
				}
				correct := run("correct")
				if slices.Contains([]string{"cancel-is-not-rollback", "crash-window", "accepted-not-committed"}, lesson) {
					wantText(t, correct.stderr, "a guest cannot play")
					return
				}
				if correct.status != 0 {
					t.Errorf("the correct client: exit status %d\n%s%s", correct.status, correct.stdout, correct.stderr)
				}
				naive := run("naive")
				t.Logf("the naive client: exit status %d", naive.status)
				if naive.status != 1 {
					wantText(t, naive.stdout, "PASSED", "Nothing in this scenario tested its keys.")
				}
			})
		}
	}
}
