package command

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/timing"
)

const (
	// atOnce is a wait too short to be a backoff.
	atOnce      = 10 * time.Millisecond
	notMeasured = "not measured"
)

// measurement fills in a Call, each figure together with its words.
type measurement struct {
	Call
	call   *call
	judged judge.Result
}

func measure(c *call, judged judge.Result) Call {
	m := &measurement{Call: Call{Call: c.name}, call: c, judged: judged}
	m.Summary = []Fact{
		{"attempts", m.attempts()}, {"retries on", m.retriesOn()}, {"waits", m.waits()}, {"jitter", m.jitter()},
		{"timeout", m.timeout()}, {"Retry-After", m.retryAfter()}, {"key", m.key()},
	}
	return m.Call
}

// seen returns the attempts of a probe's run, or nil if they cannot be relied on.
func (c *call) seen(probe string) []judge.Attempt {
	if r := c.runOf(probe); r != nil && r.unclear() == "" {
		return r.attempts()
	}
	return nil
}

func (m *measurement) found(rule judge.Rule, verdicts ...judge.Verdict) bool {
	return slices.ContainsFunc(m.judged.Findings, func(f judge.Finding) bool { return f.Rule == rule && slices.Contains(verdicts, f.Verdict) })
}

func (m *measurement) attempts() string {
	switch m.AttemptsSeen = len(m.call.seen(outage)); {
	case m.AttemptsSeen == 0:
		return notMeasured
	case m.call.runOf(outage).incomplete():
		return fmt.Sprintf("at least %d in an outage; it was not done when the run ended", m.AttemptsSeen)
	default:
		m.Attempts = new(m.AttemptsSeen)
		return strconv.Itoa(m.AttemptsSeen) + " in an outage"
	}
}

func (m *measurement) retriesOn() string {
	var not []string
	for _, f := range []struct {
		probe   string
		failure lane.Failure
	}{{lostReply, lane.WasReset}, {noAnswer, lane.TimedOut}, {badRequest, "400"}, {inProgress, "409"}, {retryAfter, "429"}, {serverError, "502"}, {outage, "503"}} {
		attempts := m.call.seen(f.probe)
		if f.probe == inProgress && len(attempts) > 0 {
			attempts = attempts[1:] // the second gets the 409
		}
		switch _, hedged := hedgeDelay(attempts); {
		case len(attempts) == 0 || hedged:
		case len(attempts) > 1:
			m.RetriesOn = append(m.RetriesOn, string(f.failure))
		case !m.call.runOf(f.probe).incomplete():
			not = append(not, string(f.failure))
		}
	}
	switch {
	case len(m.RetriesOn)+len(not) == 0:
		return notMeasured
	case len(not) == 0:
		return strings.Join(m.RetriesOn, ", ")
	case len(m.RetriesOn) == 0:
		return "not on " + strings.Join(not, ", ")
	default:
		return strings.Join(m.RetriesOn, ", ") + "; not on " + strings.Join(not, ", ")
	}
}

func waitsOf(attempts []judge.Attempt) (waits []time.Duration) {
	for i := 1; i < len(attempts); i++ {
		waits = append(waits, max(attempts[i].Began-attempts[i-1].Ended, 0))
	}
	return waits
}

// waitsIn has the samples of the first wait, of the second and so on, from the runs of some probes.
func (c *call) waitsIn(probes ...string) (samples [][]time.Duration) {
	for _, r := range c.runs {
		if !slices.Contains(probes, r.probe.name) || r.unclear() != "" {
			continue
		}
		for i, wait := range waitsOf(r.attempts()) {
			if i == len(samples) {
				samples = append(samples, nil)
			}
			samples[i] = append(samples[i], wait)
		}
	}
	return samples
}

func (m *measurement) waits() string {
	const shown = 6
	var words []string
	for _, samples := range m.call.waitsIn(outage) {
		least, most := slices.Min(samples), slices.Max(samples)
		m.Waits = append(m.Waits, Range{milliseconds(least), milliseconds(most)})
		if most-least <= atOnce {
			words = append(words, brief(least))
		} else {
			words = append(words, brief(least)+" to "+brief(most))
		}
	}
	switch {
	case len(words) > shown:
		return strings.Join(words[:shown], ", then ") + ", and so on"
	case len(words) > 0:
		return strings.Join(words, ", then ")
	case m.Attempts != nil:
		return "none: it does not retry a 503"
	default:
		return notMeasured
	}
}

func (m *measurement) jitter() string {
	switch {
	case m.found(judge.NoJitter, judge.Warn) || m.found(judge.NoBackoff, judge.Warn):
		m.Jitter = new(false)
		return "no"
	case slices.Contains(m.judged.Tested, judge.NoJitter):
		m.Jitter = new(true)
		return "yes"
	case len(m.Waits) > 0:
		return "cannot be told: the waits are too few or too short, or the machine was too busy"
	default:
		return notMeasured
	}
}

// hedgeDelay reports a second attempt that began while the first was being held.
func hedgeDelay(attempts []judge.Attempt) (after time.Duration, hedged bool) {
	if len(attempts) < 2 || attempts[0].Ended-attempts[1].Began < hedgeTime/2 {
		return 0, false
	}
	return attempts[1].Began - attempts[0].Began, true
}

func (m *measurement) timeout() string {
	limit := func(probe string, into **float64) string {
		attempts := m.call.seen(probe)
		if len(attempts) == 0 {
			return notMeasured
		}
		took := attempts[0].Ended - attempts[0].Began
		switch after, hedged := hedgeDelay(attempts); {
		case hedged:
			if m.HedgeAfter == nil {
				m.HedgeAfter = new(milliseconds(after))
			}
			return "a hedge after " + brief(after)
		case attempts[0].End == judge.Waiting:
			return "none within " + brief(timing.Round(took, 2))
		case attempts[0].End != judge.HungUp:
			return notMeasured
		case probe == slowBody && took < dripEvery:
			return "it does not read the body"
		default:
			*into = new(milliseconds(took))
			return brief(took)
		}
	}
	return "on silence: " + limit(noAnswer, &m.Timeout) + "; on a slow body: " + limit(slowBody, &m.BodyTimeout)
}

func (m *measurement) retryAfter() string {
	attempts := m.call.seen(retryAfter)
	switch {
	case len(attempts) == 0 || (len(attempts) == 1 && m.call.runOf(retryAfter).incomplete()):
		return notMeasured
	case len(attempts) == 1:
		return "it does not retry a 429"
	case m.found(judge.EarlyRetry, judge.Fail):
		m.HonorsRetryAfter = new(false)
		return fmt.Sprintf("ignored: it came back after %s, where %s was asked", brief(waitsOf(attempts)[0]), askedWait)
	case waitsOf(attempts)[0] < askedWait/2:
		return "cannot be told: the retry may have left before the answer came"
	default:
		m.HonorsRetryAfter = new(true)
		return fmt.Sprintf("obeyed: it came back after %s, where %s was asked", brief(waitsOf(attempts)[0]), askedWait)
	}
}

func keepsKey(attempts []judge.Attempt) bool {
	return attempts[0].Key != "" && !slices.ContainsFunc(attempts, func(a judge.Attempt) bool { return a.Key != attempts[0].Key })
}

// key goes by the retries after an unknown outcome, if there were any. After a refusal, a new key is right too.
func (m *measurement) key() string {
	m.SendsKey = m.call.operations[0].Key != "" || slices.ContainsFunc(m.call.runs, func(r *run) bool { return r.sorter.movedPut() })
	for _, group := range [][]string{{lostReply, serverError, cutBody, inProgress, noAnswer, slowBody}, {outage}} {
		for _, probe := range group {
			if attempts := m.call.seen(probe); len(attempts) > 1 && (m.KeepsKey == nil || *m.KeepsKey) {
				m.KeepsKey = new(keepsKey(attempts))
			}
		}
		if m.KeepsKey != nil {
			break
		}
	}
	switch {
	case m.found(judge.UnsafeResend, judge.Inconclusive):
		m.KeepsKey = nil
		return "none that is known, but one value stays the same"
	case !m.SendsKey:
		return "none"
	case m.KeepsKey == nil:
		return "one is sent; no retry showed whether it is kept"
	case *m.KeepsKey:
		return "kept for every attempt"
	default:
		return "not kept: a retry has another"
	}
}
