package phase

import (
	"context"
	"errors"
	"math"
	"time"
)

const never = time.Duration(math.MaxInt64)

// An expiry is the moment at which a limit passes.
type expiry struct {
	at    time.Duration
	clock Clock
	limit time.Duration
}

// orSooner returns the earlier of e and a limit that counts from since.
func (e expiry) orSooner(since, limit time.Duration, clock Clock) expiry {
	if limit > 0 && limit < e.at-since {
		return expiry{at: since + limit, clock: clock, limit: limit}
	}
	return e
}

// nextExpiry returns the first of the attempt's own limits to pass, as things stand.
func (a *attempt) nextExpiry() expiry {
	return expiry{at: never}.
		orSooner(a.stamps[a.current], a.limits.ofPhase(a.current), ClockPhase).
		orSooner(a.reading, a.limits.BodyIdle, ClockIdle).
		orSooner(0, a.limits.Attempt, ClockAttempt)
}

// running ends the attempt if a limit has passed or the caller has left, and
// reports whether it goes on. Every event asks this first, so the outcome does
// not depend on how promptly a timer runs. The caller holds a.mu.
func (a *attempt) running(now time.Duration) bool {
	if a.ended {
		return false
	}
	switch own := a.nextExpiry(); {
	case own.at <= now && own.at <= a.deadline:
		a.end(now, &Error{Clock: own.clock, Limit: own.limit, Err: context.DeadlineExceeded})
	case a.deadline <= now:
		<-a.caller.Done() // overdue, and only then is the cause known
		a.end(now, a.callersError())
	case a.caller.Err() != nil:
		a.end(now, a.callersError())
	}
	return !a.ended
}

func (a *attempt) callersError() *Error {
	cause := context.Cause(a.caller)
	if !errors.Is(cause, context.DeadlineExceeded) {
		return &Error{Canceled: true, Err: cause}
	}
	err := &Error{Clock: ClockDeadline, Err: cause}
	if limit, ok := errors.AsType[deadlineError](cause); ok {
		err.Limit = time.Duration(limit)
	} else if a.deadline != never {
		err.Limit = max(a.deadline, 0)
	}
	return err
}

func (a *attempt) watchCaller() {
	if a.caller.Done() == nil {
		return
	}
	if deadline, ok := a.caller.Deadline(); ok {
		a.deadline = deadline.Sub(a.start)
	}
	a.stopWatching = context.AfterFunc(a.caller, a.wake)
}

// setTimer makes the attempt wake no later than its next expiry. A timer that
// is too early is left alone: wake sets it again.
func (a *attempt) setTimer(now time.Duration) {
	at := a.nextExpiry().at
	if at >= a.timerAt {
		return
	}
	if a.timerAt = at; a.timer == nil {
		a.timer = time.AfterFunc(at-now, a.wake)
	} else {
		a.timer.Reset(at - now)
	}
}

// wake runs when the timer fires or the caller's context ends.
func (a *attempt) wake() {
	a.mu.Lock()
	now := a.now()
	if a.running(now) {
		a.timerAt = never
		a.setTimer(now)
	}
	// Until the headers come, RoundTrip is waiting and will report. After
	// that, nobody may ever touch the body again.
	mustReport := a.ended && a.current == bodyRead
	a.mu.Unlock()
	if mustReport {
		a.report()
	}
}
