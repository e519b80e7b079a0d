package scenario_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario"
)

// playableOrRefused holds for any text: a well-formed error, or settings that survive a token.
func playableOrRefused(t *testing.T, source string) {
	s, err := scenario.Parse("f.yaml", []byte(source), scenario.Options{AllowVia: true})
	if e, ok := errors.AsType[*scenario.Error](err); ok {
		wellFormed(t, e)
		return
	} else if err != nil {
		t.Fatalf("%T: %v", err, err)
	}
	if n := s.Load.Intents() * len(s.Lanes); n < 1 || n > scenario.MaxIntents {
		t.Errorf("%d intents", n)
	}
	var r report.Report
	for _, l := range s.Lanes {
		var back lane.Settings
		text, err := json.Marshal(l.Settings)
		same(t, errors.Join(err, json.Unmarshal(text, &back)), nil)
		same(t, back, l.Settings)
		r.Lanes = append(r.Lanes, report.Lane{Name: l.Name, Settings: l.Settings})
	}
	s.Judge(&r)
	if task := s.Lesson.Task; task != nil {
		if _, err := s.TaskSource(task.Cure()); err != nil && !errors.As(err, new(*scenario.Error)) {
			t.Errorf("the task's cure: %T: %v", err, err)
		}
	}

	edited, err := scenario.Edit(s.Source, scenario.Set("lanes[0].client.attempts", "7"), scenario.Remove("title"))
	if err == nil { // it may have passed a limit of size
		same(t, mustParse(t, string(edited)).Lanes[0].Settings.Client.Attempts, 7)
	}
}

func FuzzValues(f *testing.F) {
	templates := []string{
		"load: {rate: ?, duration: 1s}\n" + oneLane, "load: {rate: 1, duration: ?}\n" + oneLane, load + oneLane + "seed: ?",
		inLane("client: {attempts: ?}"), inLane("client: {deadline: ?}"), inLane("client: {budget: {refill: ?}}"),
		inLane("client: {retry-on: ?}"), inLane("client: {via: ?}"), inLane("orders: {work: ?}"), inLane("orders: {workers: ?}"),
		inLane("faults: [{at: orders, kind: reset, probability: ?}]"), inLane("expect:\n      - ?"), load + oneLane + "expect:\n- ?",
	}
	for _, value := range []string{
		"3", "-0", "1e309", ".nan", "0x10", "9223372036854775808", "1.5h", "2562048h", "none", "~", "[503, reset]",
		"{p50: 1s, p99: 2s}", "{p0: 0s, p50: 1s, p99.9: 2s, p100: 3s}", "http://127.0.0.1:1", "sum(timeline[1:], .attempts) % 0 > 1", "lanes.a.faults[0].fired > 0",
	} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		for _, template := range templates {
			playableOrRefused(t, strings.Replace(template, "?", value, 1))
		}
	})
}

func FuzzFile(f *testing.F) {
	f.Add(editable)
	f.Add(load + oneLane)
	f.Add(withLesson)
	f.Add(withLesson + "  labels: {client: Phone}\n  picture: queue\n  figures: [lost]\n  code: {wrong: a, right: b}\n  loop: none\n")
	f.Fuzz(playableOrRefused)
}

func FuzzProxyFault(f *testing.F) {
	for _, text := range []string{
		"{kind: drop-response, probability: 0.3}", "{kind: status, status: 503, retry-after: 2s, handled: true, from: 1s, until: 2s}",
		"{kind: delay, for: {p50: 1ms, p99.9: 1s}}", "{<<: &a {kind: reset}}", "{kind: crash}", "reset", "",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := scenario.ParseProxyFault(text)
		if err != nil {
			e, ok := errors.AsType[*scenario.Error](err)
			if !ok || e.Remedy == "" || !strings.HasPrefix(e.Error(), "--fault") || strings.ContainsFunc(e.Error(), unicode.IsControl) {
				t.Fatalf("ill-formed error %q", err)
			}
			return
		}
		switch parsed.Action.(type) {
		case fault.Delaying, fault.OnRequest:
		default:
			t.Errorf("a proxy cannot cause %+v", parsed)
		}
	})
}
