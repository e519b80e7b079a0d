//go:build external && unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The commands and their expected output are those of the manual, with … for any text.
func TestExternalCurlDoesTheExercisesOfTheManual(t *testing.T) {
	manual, err := os.ReadFile("../docs/services.md")
	if err != nil {
		t.Fatal(err)
	}
	exercises := regexp.MustCompile("(?s)## Exercise: (.*?)\n.*?```sh\n(.*?)```\n\n```text\n(.*?)```").FindAllStringSubmatch(string(manual), -1)
	if len(exercises) != 2 {
		t.Fatalf("found %d exercises", len(exercises))
	}
	s, dir := startShop(t), t.TempDir()
	for name, target := range map[string]string{"retrylab": binary, "data": s.data} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	ports := strings.NewReplacer("http://127.0.0.1:18080", s.gateway.url, "https://localhost:18443", strings.Replace(s.gateway.tlsURL, "127.0.0.1", "localhost", 1))
	for _, exercise := range exercises {
		shell := exec.CommandContext(t.Context(), "sh", "-c", ports.Replace(exercise[2]))
		shell.Dir = dir
		printed, err := shell.Output()
		want := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(exercise[3]), "…", ".*") + "$")
		if err != nil || !want.Match(printed) {
			t.Errorf("%s: %v\n%s", exercise[1], err, printed)
		}
	}
}
