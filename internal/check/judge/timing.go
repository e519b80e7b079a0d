package judge

import (
	"cmp"
	"slices"
	"time"
)

// This file has the rules on when, and how often, a client comes back.

const (
	// transit is the time that an answer may need to reach the client's code, on a busy machine.
	transit = 100 * time.Millisecond
	// prompt is a time too short to be a backoff, a timeout or the delay of a hedge.
	prompt = 10 * time.Millisecond

	maxPerSecond   = 10
	afterConfirmed = 3

	backOff = "Pause before each retry, for a random time up to a limit that doubles each time."
)

func (j *judgement) learnHabits(calls []Call) {
	for _, c := range calls {
		sends := c.sends()
		for i := 1; i < len(sends); i++ {
			earlier, later := sends[i-1], sends[i]
			switch took, overlap := earlier.Ended-earlier.Began, earlier.Ended-later.Began; {
			case overlap > transit, overlap > 0 && earlier.End == Answered: // a closed connection is noticed a little late
				if after := later.Began - earlier.Began; !j.hedges || after < j.hedgeAfter {
					j.hedges, j.hedgeAfter = true, after
				}
			case earlier.End == HungUp && took > transit && (j.timeout == 0 || took < j.timeout):
				j.timeout = took
			}
		}
	}
}

// heard reports whether the client surely had an attempt's answer when it sent a later one.
func (j *judgement) heard(earlier, later sent) bool {
	took, gap := earlier.Ended-earlier.Began, later.Began-earlier.Ended
	switch {
	case earlier.End != Answered || gap < 0:
		return false
	case j.timeout > 0 && took > max(j.timeout-transit, j.timeout/2): // it may have given up as the answer left
		return false
	default: // a timer may have sent the later one while the answer was on its way
		return gap >= transit || (took < prompt && !j.hedges) || later.Began-earlier.Began < j.hedgeAfter/2
	}
}

// checkReactions judges what the client did once it had a refusal.
func (j *judgement) checkReactions(c Call) {
	sends := c.sends()
	for i, a := range sends {
		if a.End != Answered {
			continue
		}
		futile, told := j.meaningOf(a.Attempt) == never, a.RetryAfter > 0 && a.Status >= 300
		if i == len(sends)-1 && !c.Incomplete { // to stop is to obey
			j.tested[FutileRetry] = j.tested[FutileRetry] || futile
			j.tested[EarlyRetry] = j.tested[EarlyRetry] || told
		}
		for _, later := range sends[i+1:] {
			if !j.heard(a, later) {
				continue
			}
			if told {
				j.tested[EarlyRetry] = true
				if later.Began < a.Ended+a.RetryAfter-transit {
					j.find(finding(EarlyRetry, Fail, "A retry came before the time in Retry-After had passed.",
						"Wait at least as long as Retry-After says. If that is too long, stop."), c, a, later)
				}
			} else if futile {
				j.tested[FutileRetry] = true
				if later.Body.Digest == a.Body.Digest && (later.Key == "") == (a.Key == "") {
					j.find(finding(FutileRetry, Warn, "A request that was refused for good was sent again.",
						"Do not retry a 4xx, other than 408, 425, 429 or a 409 for work in progress."), c, a, later)
				}
			}
		}
	}
}

func (j *judgement) checkHammering(c Call) {
	sends := c.sends()
	j.tested[Hammering] = j.tested[Hammering] || len(sends) > 1
	for i, a := range sends {
		if end := i + maxPerSecond; end < len(sends) && sends[end].Began-a.Began < time.Second {
			j.find(finding(Hammering, Fail, "One request was sent more than 10 times within a second.", backOff), c, sends[i:end+1]...)
		}
		if j.meaningOf(a.Attempt) != confirmed {
			continue
		}
		needless := slices.DeleteFunc(slices.Clone(sends[i+1:]), func(later sent) bool { return !j.heard(a, later) })
		if len(needless) >= afterConfirmed {
			j.tested[Hammering] = true
			j.find(finding(Hammering, Fail, "A request was sent three more times after it was confirmed.", "Stop at the first whole 2xx answer."),
				c, append([]sent{a}, needless[:afterConfirmed]...)...)
		}
	}
}

// wait is the time that a client itself chose between a failure and the next attempt.
type wait struct {
	after, before sent
	length        time.Duration
}

func (j *judgement) waits(c Call) (waits []wait) {
	sends := c.sends()
	for i := 1; i < len(sends); i++ {
		a, next := sends[i-1], sends[i]
		overlaps := next.Began < a.Ended && (j.hedges || a.End != HungUp)
		if !overlaps && a.RetryAfter == 0 && j.meaningOf(a.Attempt) != confirmed {
			waits = append(waits, wait{a, next, max(next.Began-a.Ended, 0)})
		}
	}
	return waits
}

// checkBackoff looks at all calls together, since a random wait is sometimes short. It leaves out
// a call with one wait: a first retry may well come at once.
func (j *judgement) checkBackoff(calls []Call) {
	all, short := 0, 0
	var hasty []Call
	for _, c := range calls {
		if waits := j.waits(c); len(waits) > 1 {
			n := len(waits)
			atOnce := len(slices.DeleteFunc(waits, func(w wait) bool { return w.length >= prompt }))
			if all, short = all+n, short+atOnce; atOnce > 1 {
				hasty = append(hasty, c)
			}
		}
	}
	j.tested[NoBackoff] = all > 0
	if 4*short < 3*all {
		return
	}
	for _, c := range hasty {
		w := slices.MinFunc(j.waits(c), func(a, b wait) int { return cmp.Compare(a.length, b.length) })
		j.find(finding(NoBackoff, Warn, "Retries came with no pause.", backOff), c, w.after, w.before)
	}
}

// checkJitter compares the waits that followed the same failure of the same attempt, across runs.
// A busy machine only ever makes a wait longer, so it goes by the shortest ones.
func (j *judgement) checkJitter(calls []Call) {
	const enough = 3 // fewer can agree by chance
	type occasion struct {
		call, place, status int
		end                 End
	}
	lengths, runs := map[occasion][]time.Duration{}, 0
	occasionOf := func(c Call, w wait) occasion { return occasion{c.ID, w.after.place, w.after.Status, w.after.End} }
	for _, c := range calls {
		for _, w := range j.waits(c) {
			o := occasionOf(c, w)
			lengths[o] = append(lengths[o], w.length)
			runs = max(runs, len(lengths[o]))
		}
	}
	compared, same, varies := 0, true, false
	for o, all := range lengths {
		if slices.Sort(all); len(all) < runs || all[runs-1] < 5*prompt { // too few, or too short to tell jitter from noise
			delete(lengths, o)
			continue
		}
		most, half := all[runs-1-runs/5], all[runs/2]
		compared, same, varies = compared+runs-1, same && most-all[0] <= prompt, varies || half-all[0] > prompt+j.Noise
	}
	if j.tested[NoJitter] = compared >= enough && (same || varies); compared < enough || !same {
		return
	}
	for _, c := range calls {
		for _, w := range j.waits(c) {
			if lengths[occasionOf(c, w)] != nil {
				j.find(finding(NoJitter, Warn, "The waits were the same in every run, so clients that fail together come back together.", backOff), c, w.after, w.before)
			}
		}
	}
}
