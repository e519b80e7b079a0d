package command

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/timing"
	"github.com/retrylab/retrylab/retry"
)

func laneName(i, calls int) string {
	if calls == 1 {
		return "measured"
	}
	return fmt.Sprint("measured-", i+1)
}

// laneOf writes the policy that is nearest to what was measured. It is empty if too little was.
func laneOf(c *call, m Call, name string) string {
	if m.AttemptsSeen == 0 {
		return ""
	}
	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&b, "    "+format+"\n", args...) }
	fmt.Fprintf(&b, "- name: %s\n  client:\n", name)

	attempts := m.AttemptsSeen
	for _, p := range probes() {
		attempts = max(attempts, len(c.seen(p.name)))
	}
	if m.Attempts == nil || attempts > m.AttemptsSeen {
		line("attempts: %d # at least", min(attempts, maxAttempts))
	} else {
		line("attempts: %d", attempts)
	}
	switch timeout, body := m.Timeout, m.BodyTimeout; {
	case timeout == nil && body == nil:
		line("# No timeout was seen. The lane's default deadline lets a round end.")
	case body == nil:
		line("deadline: none")
		line("timeouts: {server: %s}", setting(*timeout))
	case timeout == nil:
		line("timeouts: {body-read: %s}", setting(*body))
	case math.Abs(*body-*timeout) < *timeout/10:
		line("deadline: none")
		line("timeouts: {attempt: %s}", setting(*timeout))
	default:
		line("deadline: none")
		line("timeouts: {server: %s, body-read: %s}", setting(*timeout), setting(*body))
	}
	if m.HedgeAfter != nil {
		line("hedge: {after: %s}", setting(*m.HedgeAfter))
	}
	if len(m.RetriesOn) > 0 {
		line("retry-on: [%s]", strings.Join(m.RetriesOn, ", "))
	} else if attempts > 1 {
		line("retry-on: [%s]", lane.Unsent) // the list cannot be empty, and no probe meets this
	}
	samples := c.waitsIn(outage)
	if len(samples) == 0 {
		samples = c.waitsIn(serverError, lostReply, inProgress)
	}
	if len(samples) > 0 {
		if m.Jitter == nil {
			line("# Jitter could not be told. This backoff has none, and takes the shortest waits.")
		}
		line("backoff: %s", nearestBackoff(samples, m.Jitter != nil && *m.Jitter))
	}
	if m.HonorsRetryAfter != nil && !*m.HonorsRetryAfter {
		line("retry-after: %s", lane.Ignore)
	}
	switch method := c.operations[0].route.Method; {
	case !m.SendsKey && method != http.MethodPost && method != http.MethodPatch:
		line("key: %s # the call is safe to repeat, and the lab's order needs a key for that", lane.KeyPerIntent)
	case !m.SendsKey:
		line("key: %s", lane.KeyNone)
		b.WriteString("  orders: {idempotency: none} # the default store refuses a request with no key\n")
	case m.KeepsKey != nil && !*m.KeepsKey:
		line("key: %s", lane.KeyPerAttempt)
	default:
		line("key: %s", lane.KeyPerIntent)
	}
	return b.String()
}

// setting rounds to two digits, which takes away the time on the wire.
func setting(ms float64) string {
	return brief(max(timing.Round(fromMilliseconds(ms), 2), time.Millisecond))
}

// nearestBackoff fits one of the lab's kinds to the samples of each wait.
func nearestBackoff(samples [][]time.Duration, jitter bool) string {
	kind := retry.Exponential
	if jitter {
		kind = retry.EqualJitter
		if slices.ContainsFunc(samples, func(s []time.Duration) bool { return 5*slices.Min(s) < 2*slices.Max(s) && slices.Max(s) > 5*atOnce }) {
			kind = retry.FullJitter // equal jitter never goes below half
		}
	}
	var base, limit time.Duration
	for i, s := range samples {
		ceiling := slices.Min(s) // the rest is the machine's noise
		if jitter {
			ceiling = slices.Max(s)
		}
		if limit = max(limit, ceiling); ceiling >= atOnce && (base == 0 || (jitter && i < repeatedWaits)) {
			base = max(base, ceiling>>i)
		}
	}
	base = cmp.Or(base, limit)
	switch {
	case limit < atOnce:
		return fmt.Sprintf("{kind: %s}", retry.None)
	case !jitter && limit-base < atOnce+base/10:
		return fmt.Sprintf("{kind: %s, base: %s}", retry.Constant, setting(milliseconds(base)))
	default:
		return fmt.Sprintf("{kind: %s, base: %s, cap: %s}", kind, setting(milliseconds(base)), setting(milliseconds(limit)))
	}
}
