package scenario_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"unicode"

	"github.com/retrylab/retrylab/internal/scenario"
)

// refused checks the form that every error must have, and that it holds each of parts.
func refused(t *testing.T, source string, line int, parts ...string) {
	t.Helper()
	_, err := scenario.Parse("f.yaml", []byte(source), scenario.Options{AllowVia: true})
	e, ok := errors.AsType[*scenario.Error](err)
	if !ok {
		t.Errorf("got %v for\n%.300s", err, source)
		return
	}
	wellFormed(t, e)
	if line > 0 && e.Line != line {
		t.Errorf("got %q, want line %d", e, line)
	}
	for _, part := range parts {
		if !strings.Contains(e.Error(), part) {
			t.Errorf("got %q, want %q in it", e, part)
		}
	}
}

func wellFormed(t *testing.T, e *scenario.Error) {
	t.Helper()
	if e.Line < 1 || e.Remedy == "" || !strings.HasPrefix(e.Error(), fmt.Sprintf("f.yaml:%d: ", e.Line)) ||
		strings.ContainsFunc(e.Error(), unicode.IsControl) {
		t.Errorf("ill-formed error %q", e)
	}
}

// inLane puts text on line 4.
func inLane(text string) string { return load + "lanes:\n  - name: a\n    " + text + "\n" }

func TestABadValueNamesItsLineItsKeyAndARemedy(t *testing.T) {
	for text, parts := range map[string][]string{
		"client: {atempts: 3}":                    {"lanes[0].client.atempts: unknown key", "Did you mean attempts?"},
		"client: {retry_on: transient}":           {"Did you mean retry-on?"},
		"client: {deadline: 2}":                   {"client.deadline", "`deadline: 2s` or `deadline: none`"},
		"client: {deadline: 5 secs}":              {`"5 secs"`, "`deadline: 2s`"},
		"client: {deadline: 0s}":                  {"from 1ms to 24h"},
		"client: {attempts: 2.7}":                 {"client.attempts", "whole number", "`attempts: 3`"},
		"client: {attempts: 101}":                 {"from 1 to 100"},
		"client: {attempts: [3]}":                 {"a list is not"},
		"client: {attempts: }":                    {"an empty value"},
		"client: {propagate: no}":                 {"true or false"},
		"client: {key: derived}":                  {"per-intent, per-attempt, content-hash, none"},
		"client: {budget: {refill: 0.0005}}":      {"multiple of 0.001"},
		"client: {budget: {refill: NaN}}":         {"budget.refill"},
		"client: {budget: 10}":                    {"`budget: {}`"},
		"client: {retry-on: []}":                  {"empty"},
		"client: {retry-on: [200]}":               {"400 to 599"},
		"client: {retry-on: [timeouts]}":          {"Did you mean timeout?"},
		"client: 3":                               {"not a map"},
		"gateway: {key: none}":                    {"gateway.key: unknown key"},
		"orders: {workers: 0}":                    {"`workers: unlimited`"},
		"orders: {work: {p50: 1s}}":               {"work.p99: missing"},
		"orders: {work: {p50: 2s, p99: 1s}}":      {"below p50"},
		"orders: {payment: }":                     {"`payment: {}`"},
		`client: {"\e[2J": 1}`:                    {`\x1b[2J`},
		"faults: {at: orders}":                    {"not a list"},
		"faults: [{kind: reset}]":                 {"faults[0].at: missing"},
		"faults: [{at: orders, kind: delay}]":     {"faults[0].for: missing"},
		"faults: [{at: orders, kind: drip}]":      {"every: missing"},
		"faults: [{at: orders, kind: crash}]":     {"point: missing"},
		"faults: [{at: orders, kind: drop}]":      {"Did you mean drip?"},
		"faults: [{at: orders, probability: 30}]": {"probability", "from 0 to 1", "`probability: 0.3`"},

		"faults: [{at: orders, kind: reset, for: 1s}]":                           {"belongs to a delay fault"},
		"faults: [{at: orders, kind: status, status: 503, retry-after: 1500ms}]": {"whole number of seconds"},
	} {
		refused(t, inLane(text), 4, parts...)
	}
}

func TestViaMustBeAPlainLoopbackURL(t *testing.T) {
	for _, via := range []string{
		"", "127.0.0.1:80", "https://localhost", "http://example.com", "http://192.0.2.1", "http://0.0.0.0:80",
		"http://localhost.example.com", "http://localhost@example.com", "http://me@localhost", "http://localhost/x",
		"http://localhost?x", "http://localhost#x", "http://localhost:0", "http://localhost:65536",
	} {
		refused(t, inLane(fmt.Sprintf("client: {via: %q}", via)), 4, "client.via", "loopback")
	}
}

func TestACombinationThatCannotWorkIsRefusedWithItsReason(t *testing.T) {
	const stale = "faults: [{at: orders, kind: stale-connection, after: 1s}]\n"
	for text, reason := range map[string]string{
		"client: {transport: go-default, protocol: http2}":              "cannot use http2",
		"client: {transport: go-default, protocol: http3}":              "cannot use http3",
		"client: {protocol: http3, via: 'http://127.0.0.1:8080'}":       "over TCP",
		"gateway: {protocol: http3}":                                    "only the client can speak it",
		"orders: {payment: {protocol: http3}}":                          "only the client can speak it",
		"faults: [{at: gateway, kind: drop-packets}]":                   "http1 runs over TCP",
		"faults: [{at: orders, kind: drop-packets}]":                    "`at: gateway`",
		"client: {transport: keep-after-timeout, protocol: http2}":      "a flaw of HTTP/1.1",
		"client: {transport: keep-after-timeout, read-body: false}":     "needs the body",
		"client: {transport: keep-after-timeout, reconcile: true}":      "Remove reconcile",
		"client: {transport: keep-after-timeout, pool: {reuse: false}}": "keeps none",
		"client: {change-on-retry: true, key: per-attempt}":             "under the old key",
		"client: {pool: {size: 2, warm: 3}}":                            "do not fit",
		"gateway: {pool: {reuse: false, warm: 3}}":                      "never used",
		"orders: {payment: {backoff: {base: 1s}}}":                      "below its base",
		"orders: {in-flight: reject, idempotency: key-after-order}":     "which keys are at work",
		"orders: {key-ttl: 1s, idempotency: none}":                      "keeps no keys",
		"orders: {queue: 3}":                                            "needs a number of workers",
		"payments: {work: 1s}":                                          "never calls payments",
		"faults: [{at: payments, kind: reset}]":                         "never calls payments",
		"faults: [{at: gateway, kind: crash, point: after-order}]":      "only orders can crash",
		"faults: [{at: orders, kind: reset, from: 2s, until: 2s}]":      "not after from",
		"faults: [{at: orders, kind: reset, intent: 101}]":              "intent 101 never comes",
	} {
		refused(t, inLane(text), 4, reason)
	}
	refused(t, stale+inLane("gateway: {protocol: http2}"), 5, "in lane a", "over http2")
	refused(t, inLane("gateway: {pool: {reuse: false}}")+stale, 5, "no connection lies idle")
	refused(t, load+oneLane+"faults: [{at: payments, kind: reset}]", 3, "no lane calls payments")
	refused(t, load+oneLane+"defaults: {payments: {work: 1s}}", 3, "no lane calls payments")
	for _, text := range []string{"client: {reconcile: true}", "orders: {unique-reference: true}"} {
		refused(t, strings.Replace(inLane(text), "2s", "2s, repeat: 0.1", 1), 4, "has no reference")
	}
}

func TestCombinationsThatOnlyLookWrongAreAccepted(t *testing.T) {
	for _, text := range []string{
		"client: {key: none}", "client: {deadline: none}", "client: {backoff: {kind: constant, base: 5s}}",
		"client: {protocol: http2}\n    faults: [{at: orders, kind: stale-connection, after: 1s}]",
	} {
		mustParse(t, inLane(text))
	}
}

func TestABadFileIsRefused(t *testing.T) {
	reset := "\n- {at: orders, kind: reset}"
	refused(t, "", 1, "empty")
	refused(t, "# nothing\n---\n", 1, "empty")
	refused(t, "- a", 1, "not a map")
	refused(t, oneLane, 1, "load: missing")
	refused(t, oneLane+"load: {rate: 1}", 2, "load.duration: missing")
	refused(t, load, 1, "at least one lane")
	refused(t, load+"lane: []", 2, "Did you mean lanes?")
	refused(t, load+"lanes:\n- name: a\n- name: a", 4, "already named")
	refused(t, load+"lanes:\n- client: {}", 3, "name: missing")
	for _, name := range []string{"<b>x</b>", `a"b`, "A", "", strings.Repeat("a", 33)} {
		refused(t, load+fmt.Sprintf("lanes: [{name: %q}]", name), 2, "lanes[0].name", "1 to 32 lower-case")
	}
	refused(t, load+oneLane+"name: My lesson", 3, "1 to 64")
	refused(t, load+oneLane+"seed: -1", 3, "seed")
	refused(t, load+oneLane+"spotlight: 101", 3, "never comes")
	refused(t, load+oneLane+`title: "\e[2J"`, 3, "control character")
	refused(t, load+oneLane+"title: \x1b[2J", 3, "control character")
	refused(t, load+oneLane+"title: caf\xe9", 3, "UTF-8")
	refused(t, load+oneLane+load, 3, "load", "once")
	refused(t, load+oneLane+"---\n"+load, 4, "second YAML document")
	refused(t, load+"lanes:\n\t- name: a", 3, "not valid YAML", "indented with a tab")
	refused(t, "```yaml\n"+load+oneLane+"```\n", 1, "Markdown")
	refused(t, load+oneLane+"x-deep: "+strings.Repeat("[", 17)+strings.Repeat("]", 17), 3, "depth of 16")
	refused(t, "name:\u00a0a\n"+load+oneLane, 1, "no-break space")
	refused(t, inLane("client: *nothing"), 4, "unknown anchor", "Define the anchor")
	refused(t, inLane("client: &self {pool: *self}"), 4, "inside its own anchor")
	refused(t, inLane("client: {attempts: 3")+"  - name: b\n", 4, "expected ',' or '}'")
	refused(t, inLane("client")+"  - name: b\n", 4, "expected ':'")
	refused(t, inLane("expect: [! lost]"), 4, "YAML tag")
	refused(t, inLane("expect: [!lost ]"), 4, "YAML tag")
	refused(t, load+oneLane+"guest: {expects: []}", 3, "Did you mean expect?")
	refused(t, load+oneLane+"guest: {expect: [dupes == 0]}", 3, "guest.expect[0]")
	refused(t, inLane("client: {<<: 3}"), 4, "<< takes a map")
	refused(t, load+"lanes:"+strings.Repeat("\n- name: a", 13), 15, "more than 12 lanes")
	refused(t, load+oneLane+"faults:"+strings.Repeat(reset, 17), 20, "more than 16 faults")
	refused(t, "load: {rate: 10001, duration: 1s}\nlanes: [{name: a}, {name: b}]", 1, "20000 intents a second")
	refused(t, "load: {rate: 1000, duration: 1h}\n"+oneLane, 1, "2000000 in a round")
}

func TestTheLabRefusesARoundThatItCouldNotHold(t *testing.T) {
	for source, want := range map[string]string{
		"load: {rate: 10000, duration: 11s}\nlanes: [{name: a}, {name: b}]":                                         "220000 intents",
		load + "lanes: [{name: a, client: {pool: {size: 999, warm: 450}}}, {name: b, gateway: {pool: {warm: 51}}}]": "501 warm connections",
	} {
		if _, err := scenario.Parse("f.yaml", []byte(source), scenario.Options{}); err != nil {
			t.Error(err)
		}
		_, err := scenario.Parse("f.yaml", []byte(source), scenario.Options{Live: true})
		if e, ok := errors.AsType[*scenario.Error](err); !ok || !strings.Contains(e.Message, want) || e.Line == 0 {
			t.Errorf("got %v, want a line and %q", err, want)
		}
	}
}

func TestACostlyFileIsRefusedInLittleMemory(t *testing.T) {
	bomb, mergeBomb := "x-0: &a0 [x, x]\n", "x-0: &a0 {k: v}\n"
	for i := range 40 {
		aliases := strings.Repeat(fmt.Sprintf("*a%d, ", i), 9)
		bomb += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i+1, aliases)
		mergeBomb += fmt.Sprintf("x-%d: &a%[1]d {<<: [%s]}\n", i+1, aliases)
	}
	fill := func(unit string) string { return strings.Repeat(unit, (scenario.MaxBytes-100)/len(unit)) }
	for name, source := range map[string]string{
		"aliases":     bomb + load + oneLane,
		"merges":      mergeBomb + load + oneLane,
		"brackets":    "a: " + strings.Repeat("[", 20_000),
		"all":         fill("["),
		"braces":      strings.Repeat("{a: ", 10_000),
		"dashes":      strings.Repeat("- ", 20_000),
		"anchors":     "a: " + strings.Repeat("&a ", 20_000) + "b",
		"tags":        "a: " + strings.Repeat("!!a ", 10_000) + "b",
		"keys":        strings.Repeat("a: b\n", 10_000),
		"empty items": strings.Repeat("-\n", 12_000),
		"a long key":  strings.Repeat("k", 100_000) + ": [" + strings.Repeat("1,", 20_000) + "]",
		"a long list": "a: [" + strings.Repeat("1,", 24_000) + "]",
		"a key list":  "[" + strings.Repeat("1,", 11_990) + "]",
		"a key map":   "{" + strings.Repeat("a,", 11_990) + "}",
		"a cycle":     "a: &a [*a]",
		"a long word": fill("a"),
		"a deep list": strings.Repeat("{"+strings.Repeat("k", 64)+": ", 15) + "[" + strings.Repeat("1,", 7000) + "]" + strings.Repeat("}", 15),
		"a long text": "story: |\n" + fill("  a line of text in a story\n"),
		"bars":        fill("| "),
	} {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			refused(t, source, 0)
			runtime.ReadMemStats(&after)
			mib := (after.TotalAlloc - before.TotalAlloc) >> 20
			if mib > 32 {
				t.Errorf("allocated %d MiB", mib)
			}
		})
	}
}
