package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/check"
	"github.com/retrylab/retrylab/internal/check/command"
)

// build compiles retrylab into a folder, and returns its path.
func build(ctx context.Context, dir string) (string, error) {
	binary := filepath.Join(dir, "retrylab")
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/retrylab/retrylab").Output()
	if err != nil {
		return "", fmt.Errorf("finding retrylab's source: %w", err)
	}
	if printed, err := exec.CommandContext(ctx, "go", "build", "-C", strings.TrimSpace(string(root)), "-o", binary, "./cmd/retrylab").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building retrylab: %w\n%s", err, printed)
	}
	return binary, nil
}

// measure runs `retrylab check` on a client.
func measure(ctx context.Context, binary string, c client, flags ...string) (*command.Report, error) {
	if c.command == nil {
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		c.command = []string{self, asClient, c.id}
	}
	cmd := exec.CommandContext(ctx, binary, slices.Concat([]string{"check", "--json"}, flags, []string{"--"}, c.command)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "RETRYLAB_") })
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	printed, failure := cmd.Output() // a client that fails has a report too
	var report command.Report
	if json.Unmarshal(printed, &report) != nil || len(report.Calls) != 1 || report.Count(check.Inconclusive) > 0 {
		return nil, fmt.Errorf("%s could not be measured: %w\n%s%s", c.id, failure, &stderr, printed)
	}
	return &report, nil
}
