package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/retrylab/retrylab/internal/check/command"
	"github.com/retrylab/retrylab/internal/check/judge"
)

const (
	beginMark = "<!-- `make clients` writes from here -->\n"
	endMark   = "<!-- to here -->\n"
)

// updatePage measures the clients in turn, so that none disturbs the waits of another.
func updatePage(ctx context.Context, file string) error {
	page, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(page), beginMark)
	_, after, marked := strings.Cut(rest, endMark)
	if !marked {
		return fmt.Errorf("%s has no place for the table: it needs the lines\n%s%s", file, beginMark, endMark)
	}
	used, err := versions(ctx)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "retrylab-clients-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary, err := build(ctx, dir)
	if err != nil {
		return err
	}
	table := line("client", "setup", "attempts on 503", "retries on", "waits, s", "jitter", "timeout, s", "`Retry-After`", "key", "fails") + line(slices.Repeat([]string{"---"}, 10)...)
	for _, c := range clients() {
		report, err := measure(ctx, binary, c)
		if err != nil {
			return err
		}
		table += row(c, report)
		log.Print(row(c, report))
	}
	return os.WriteFile(file, []byte(before+beginMark+"\n"+table+"\n"+used+"\n\n"+endMark+after), 0o644)
}

func line(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func row(c client, report *command.Report) string {
	m := report.Calls[0]
	attempts := strconv.Itoa(m.AttemptsSeen)
	if m.Attempts == nil {
		attempts += " or more"
	}
	var waits []string
	for _, w := range m.Waits {
		if (m.Jitter == nil || *m.Jitter) && seconds(w.Min, 2) != seconds(w.Max, 2) {
			waits = append(waits, seconds(w.Min, 2)+"–"+seconds(w.Max, 2))
		} else {
			waits = append(waits, seconds(w.Min, 1))
		}
	}
	limit := func(ms *float64) string {
		if ms == nil {
			return "none"
		}
		return seconds(*ms, 0)
	}
	timeout := limit(m.Timeout)
	if body := limit(m.BodyTimeout); body != timeout {
		timeout += "; body: " + body
	}
	key := "none"
	if m.SendsKey {
		key = cmp.Or(either(m.KeepsKey, "kept", "not kept"), "sent")
	}
	return line(c.name, c.setup, attempts, cmp.Or(strings.Join(m.RetriesOn, ", "), "nothing"), strings.Join(waits, ", "), either(m.Jitter, "yes", "no"),
		timeout, either(m.HonorsRetryAfter, "obeyed", "ignored"), key, strings.Join(failedRules(report), ", "))
}

func failedRules(report *command.Report) (rules []string) {
	for _, p := range report.Probes {
		for _, f := range p.Findings {
			if name := "`" + string(f.Rule) + "`"; f.Verdict == judge.Fail && !slices.Contains(rules, name) {
				rules = append(rules, name)
			}
		}
	}
	return rules
}

func either(measured *bool, yes, no string) string {
	switch {
	case measured == nil:
		return ""
	case *measured:
		return yes
	default:
		return no
	}
}

func seconds(ms float64, places int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(ms/1000, 'f', places, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func versions(ctx context.Context) (string, error) {
	curl, err := exec.CommandContext(ctx, "curl", "--version").Output()
	if err != nil {
		return "", fmt.Errorf("curl: %w", err)
	}
	python, err := exec.CommandContext(ctx, "python3", "-c", "import requests, urllib3; print(f'requests {requests.__version__} on urllib3 {urllib3.__version__}', end='')").Output()
	if err != nil {
		return "", fmt.Errorf("python3 with requests: %w", err)
	}
	all := []string{strings.Join(strings.Fields(string(curl))[:2], " "), string(python), "Go " + strings.TrimPrefix(runtime.Version(), "go")}
	info, _ := debug.ReadBuildInfo()
	for _, name := range []string{"go-retryablehttp", "resty", "stripe-go"} {
		if i := slices.IndexFunc(info.Deps, func(m *debug.Module) bool { return strings.Contains(m.Path, name) }); i >= 0 {
			all = append(all, name+" "+strings.TrimPrefix(info.Deps[i].Version, "v"))
		}
	}
	return "Versions: " + strings.Join(all, ", ") + ".", nil
}
