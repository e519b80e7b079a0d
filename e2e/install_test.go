//go:build external && unix

package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func mustRun(t *testing.T, dir, name string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = dir
	if printed, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, printed)
	}
}

// wantSelfContained has a binary play a lesson and serve the lab, in an empty folder and with no PATH.
func wantSelfContained(t *testing.T, binary string) {
	t.Helper()
	alone := func(args ...string) *exec.Cmd {
		cmd := command(t, args...)
		cmd.Path, cmd.Args[0], cmd.Dir, cmd.Env = binary, binary, t.TempDir(), append(cmd.Env, "PATH=")
		return cmd
	}
	if ended := start(t, alone("run", "lost-response"))(); ended.status != 0 {
		t.Errorf("exit status %d\n%s%s", ended.status, ended.stdout, ended.stderr)
	}
	page := freeAddress(t)
	lab := alone(append(freePorts(), "--listen", page)...)
	wait := start(t, lab)
	defer func() { _ = lab.Process.Signal(os.Interrupt); wait() }()
	for _, path := range []string{"/api/report", "/", "/static/lab.css", "/static/main.js", "/join"} {
		eventually(t, "the lab serves "+path, func() bool {
			answer, _ := caller{url: "http://" + page, client: http.DefaultClient}.try("GET "+path, "")
			return answer.OK()
		})
	}
}

// Only this machine's archive is built: `make vet` shows that the other systems compile.
func TestExternalTheArchiveMatchesItsChecksumAndRunsAnywhere(t *testing.T) {
	dist, platform := t.TempDir(), runtime.GOOS+"-"+runtime.GOARCH
	mustRun(t, "..", "make", "dist", "DIST="+dist, "PLATFORMS="+platform, "VERSION=test")
	name := "retrylab-test-" + platform
	archive, err := os.ReadFile(filepath.Join(dist, name+".tar.gz"))
	sums, _ := os.ReadFile(filepath.Join(dist, "SHA256SUMS"))
	if want := fmt.Sprintf("%x  %s.tar.gz", sha256.Sum256(archive), name); err != nil || strings.TrimSpace(string(sums)) != want {
		t.Fatalf("%v: SHA256SUMS has %q, want %q", err, sums, want)
	}
	mustRun(t, dist, "tar", "-xzf", name+".tar.gz")
	wantSelfContained(t, filepath.Join(dist, name, "retrylab"))
}

// The repository is made of the working tree, so the test covers what is about to be committed.
func TestExternalGoInstallInACloneGivesABinaryThatRunsAnywhere(t *testing.T) {
	origin, clone, bin := t.TempDir(), t.TempDir(), t.TempDir()
	mustRun(t, origin, "git", "init", "--quiet", "--bare")
	for _, step := range []string{"add --all", "-c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit --quiet --message=test"} {
		mustRun(t, "..", "git", append([]string{"--git-dir=" + origin, "--work-tree=."}, strings.Fields(step)...)...)
	}
	mustRun(t, clone, "git", "clone", "--quiet", "file://"+origin, ".")
	mustRun(t, clone, "env", "GOBIN="+bin, "go", "install", "./cmd/retrylab")
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	wantSelfContained(t, filepath.Join(bin, "retrylab"))
}
