package command

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/check"
	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/timing"
)

// story says what the client did in a run that had an attempt.
func (r *run) story() string {
	attempts := r.attempts()
	first, retries := attempts[0], attempts[1:]
	var did []string
	switch _, hedged := hedgeDelay(attempts); {
	case first.End == judge.Waiting && len(retries) == 0:
		return "It was still waiting after " + brief(first.Ended-first.Began) + "."
	case hedged:
		did = append(did, "hedged after "+brief(retries[0].Began-first.Began)+keysOf(attempts))
	case first.End == judge.HungUp && r.probe.name == slowBody && first.Ended-first.Began < dripEvery:
		did = append(did, "did not read the body")
	case first.End == judge.HungUp:
		did = append(did, "gave up after "+brief(first.Ended-first.Began))
	}
	if len(r.record()) > len(attempts) {
		did = append(did, "looked it up")
	}
	switch _, hedged := hedgeDelay(attempts); {
	case hedged:
	case len(retries) == 0 && r.incomplete():
		did = append(did, "had not retried")
	case len(retries) == 0:
		did = append(did, "did not retry")
	case len(retries) == 1:
		did = append(did, "retried after "+brief(waitsOf(attempts)[0])+keysOf(attempts))
	default:
		did = append(did, fmt.Sprintf("retried %d times%s", len(retries), keysOf(attempts)))
	}
	if r.incomplete() && !attempts[len(attempts)-1].Confirms() {
		did = append(did, "was not done when the run ended")
	}
	return "It " + and(did) + "."
}

func keysOf(attempts []judge.Attempt) string {
	switch {
	case keepsKey(attempts):
		return " with the same key"
	case attempts[0].Key == "" || attempts[1].Key == "":
		return " with no key"
	default:
		return " with a new key"
	}
}

func and(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + ", and " + items[len(items)-1]
}

// brief writes a time to three digits, as a scenario would.
func brief(d time.Duration) string {
	if d = timing.Round(d, 3).Round(time.Millisecond); d == 0 {
		return "0ms"
	}
	return d.String()
}

func answerOf(a judge.Attempt) string {
	status := strconv.Itoa(a.Status)
	switch {
	case a.End == judge.Answered && a.RetryAfter > 0:
		return status + " with Retry-After " + brief(a.RetryAfter)
	case a.End == judge.Answered:
		return status
	case a.End == judge.Broken && a.Status == 0:
		return "a closed connection"
	case a.End == judge.Broken:
		return status + " with part of its body"
	}
	got, then := "no answer", "it hung up"
	if a.Status != 0 {
		got = status + " with part of its body"
	}
	if a.End == judge.Waiting {
		then = "the time was up"
	}
	return fmt.Sprintf("%s; %s after %s", got, then, brief(a.Ended-a.Began))
}

func describeAll(requests []*request) []Attempt {
	var record []judge.Attempt
	for _, q := range requests[:min(len(requests), maxAttempts)] {
		record = append(record, q.Attempt)
	}
	return describe(record)
}

func describe(record []judge.Attempt) (described []Attempt) {
	var keys, bodies check.Letters
	for _, a := range record {
		d := Attempt{Began: milliseconds(a.Began - record[0].Began), Took: milliseconds(a.Ended - a.Began), Lookup: a.Lookup, Outcome: answerOf(a)}
		if !a.Lookup {
			if d.Key, d.Body = keys.Of(a.Key), bodies.Of(a.Body.Digest); a.Body.Empty {
				d.Body = "empty"
			}
		}
		described = append(described, d)
	}
	return described
}

// Evidence has a line for each of the first attempts.
func (r Result) Evidence() (lines []string) {
	const shown = 5
	for _, a := range r.Attempts[:min(len(r.Attempts), shown)] {
		sent := "a lookup"
		if !a.Lookup {
			sent = fmt.Sprintf("key %-4s  body %s", cmp.Or(a.Key, "none"), cmp.Or(a.Body, "too long to compare"))
		}
		lines = append(lines, fmt.Sprintf("at %-7s %-20s got %s", brief(fromMilliseconds(a.Began)), sent, a.Outcome))
	}
	if n := len(r.Attempts); n > shown {
		lines = append(lines, fmt.Sprintf("and %d more, the last at %s", n-shown, brief(fromMilliseconds(r.Attempts[n-1].Began))))
	}
	return lines
}

func milliseconds(d time.Duration) float64 {
	return float64(d.Round(100*time.Microsecond).Microseconds()) / 1000
}

func fromMilliseconds(ms float64) time.Duration { return time.Duration(ms * float64(time.Millisecond)) }
