package judge

import "slices"

// This file has the rules that keep a call from having two effects, or one that nobody knows of.

const keepTheKey = "Make one key for each operation, before its first attempt, and send it with every attempt."

func (j *judgement) checkResends(calls []Call) {
	constant := constantIDs(calls)
	for _, c := range calls {
		c.eachPair(func(earlier, later sent) {
			known := unknown
			if earlier.Ended <= later.Began {
				known = j.meaningOf(earlier.Attempt)
			}
			if !c.writes() || known == notNow || known == never || later.End == Unconnected {
				return
			}
			j.tested[UnsafeResend] = j.tested[UnsafeResend] || known != unavailable
			if earlier.Key != "" && earlier.Key == later.Key {
				return
			}
			how := "a new key"
			if earlier.Key == "" || later.Key == "" {
				how = "no key that they share"
			}
			sharesID := slices.ContainsFunc(later.Body.IDs, func(id string) bool { return !constant[id] && slices.Contains(earlier.Body.IDs, id) })
			between := c.Attempts[earlier.place:later.place]
			var f Finding
			switch {
			case earlier.Key == "" && later.Key == "" && sharesID:
				f = finding(UnsafeResend, Inconclusive, "A request was sent again with no known key, but with the same unique value in it.",
					"If that value is the key, name it with --key-path or --key-header.")
			case known == unavailable:
				f = finding(UnsafeResend, Warn, "After a 503, a second attempt was sent, with "+how+". A server can answer 503 when the work is done.", keepTheKey)
			case known == unknown && lookedInVain(between):
				f = finding(UnsafeResend, Warn, "After a lookup found nothing, a second attempt was sent, with "+how+". The first could still have its effect.", keepTheKey)
			default:
				f = finding(UnsafeResend, Fail, "After an attempt that may have had its effect, a second was sent, with "+how+".", keepTheKey)
			}
			j.find(f, c, earlier, later)
		})
	}
}

func lookedInVain(attempts []Attempt) bool {
	return slices.ContainsFunc(attempts, func(a Attempt) bool { return a.Lookup && a.End == Answered && a.Status/100 != 5 }) &&
		!slices.ContainsFunc(attempts, func(a Attempt) bool { return a.Found })
}

// constantIDs are those that several runs sent, such as a customer's. They cannot be keys.
func constantIDs(calls []Call) map[string]bool {
	runOf, constant := map[string]int{}, map[string]bool{}
	for _, c := range calls {
		for _, a := range c.Attempts {
			for _, id := range a.Body.IDs {
				if run, seen := runOf[id]; seen && run != c.Run {
					constant[id] = true
				}
				runOf[id] = c.Run
			}
		}
	}
	return constant
}

func (j *judgement) checkBodies(c Call) {
	c.eachPair(func(earlier, later sent) {
		// A request that was refused for good may be corrected under its key.
		if earlier.Key == "" || earlier.Key != later.Key || j.meaningOf(earlier.Attempt) == never {
			return
		}
		j.tested[ChangedRetry] = true
		switch {
		case !later.Body.differs(earlier.Body):
		case later.Body.Empty:
			j.find(finding(ChangedRetry, Fail, "A retry had the same key and an empty body.",
				"A stream can be read only once. Keep the body as bytes, or open it again for each attempt."), c, earlier, later)
		default:
			j.find(finding(ChangedRetry, Fail, "A retry had the same key and a different body.",
				"Build the body once, before the first attempt, and send it unchanged."), c, earlier, later)
		}
	})
}

// checkSharedKeys finds a key that an earlier call has used up.
func (j *judgement) checkSharedKeys(calls []Call) {
	type scope struct {
		run               int
		method, path, key string
	}
	type use struct {
		call int
		body Body
	}
	used := map[scope]use{}
	for _, c := range calls {
		for _, a := range c.sends() {
			if m := j.meaningOf(a.Attempt); a.Key != "" && (m == confirmed || m == unknown) {
				used[scope{c.Run, c.Method, c.Path, a.Key}] = use{c.ID, a.Body}
			}
		}
	}
	for _, c := range calls {
		for _, a := range c.sends() {
			if other, found := used[scope{c.Run, c.Method, c.Path, a.Key}]; found && other.call != c.ID && a.Body.differs(other.body) {
				j.tested[ChangedRetry] = true
				j.find(finding(ChangedRetry, Fail, "One key was sent with the bodies of different operations.", "Give each operation a key of its own."), c, a)
			}
		}
	}
}

// checkEnding judges how the client left a call.
func (j *judgement) checkEnding(c Call) {
	sends := c.sends()
	for i, a := range sends {
		gaveUp := a.End == HungUp && (i < len(sends)-1 || !c.Incomplete) // a client that is killed hangs up too
		j.tested[NoTimeout] = j.tested[NoTimeout] || gaveUp || a.End == Waiting
		if a.End == Waiting {
			j.find(finding(NoTimeout, Warn, "The client was still waiting when the time was up.",
				"Give the whole call a deadline that covers the body too."), c, a)
			return
		}
	}
	doubt := slices.IndexFunc(sends, func(a sent) bool { return j.meaningOf(a.Attempt) == unknown })
	if doubt < 0 || c.Incomplete || !c.writes() {
		return
	}
	j.tested[LeftInDoubt] = true
	first, last := sends[doubt], sends[len(sends)-1]
	switch {
	case slices.ContainsFunc(c.Attempts, func(a Attempt) bool { return a.Found || (!a.Lookup && j.meaningOf(a) == confirmed) }):
	case len(sends) > 1 || first.place < len(c.Attempts)-1:
		j.find(finding(LeftInDoubt, Warn, "The client tried more than once, and stopped with the outcome still unknown.",
			"Report it as unknown, not as failed. Keep the key, so that it can be tried again later."), c, slices.CompactFunc([]sent{first, last}, func(a, b sent) bool { return a.place == b.place })...)
	default:
		verdict := Warn
		if j.MustResolve {
			verdict = Fail
		}
		j.find(finding(LeftInDoubt, verdict, "An attempt's outcome was unknown, and no retry or lookup of it followed.",
			"After a timeout, a broken connection, 500, 502 or 504, pause and send it again under the same key, or look it up."), c, first)
	}
}
