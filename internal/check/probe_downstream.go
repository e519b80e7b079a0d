package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/check/redact"
	"github.com/retrylab/retrylab/internal/proxy"
	"github.com/retrylab/retrylab/internal/timing"
)

// maxCalls is how many of a write's different calls to the dependency are tried.
const maxCalls = 5

// A routine is what the endpoint sends to its dependency for one write, when nothing fails.
type routine struct {
	answer   answer
	attempts []outgoing
	// inBackground means that an attempt began after the answer.
	inBackground bool
	// quiet is the silence after which no more is expected.
	quiet time.Duration
}

func (t *trial) downstreamFails(ctx context.Context) finding {
	d := t.dependency
	if d == nil {
		return Skipped.because("Point the endpoint's dependency at an address, and give that with --listen.")
	}
	usual := t.observe(ctx, quietTime+t.latency)
	if usual.inBackground {
		// A worker may still have had the writes of other probes in its queue.
		usual = t.observe(ctx, max(usual.quiet, t.patience/2))
	}
	if !usual.answer.confirmed {
		return t.firstWriteFailed(usual.answer)
	}
	calls, notes := d.callsToTry(usual.attempts)
	if len(calls) == 0 {
		return Inconclusive.because("A write made no call to %s that can be tried. Point the endpoint's "+
			"dependency there, and check any --match.", redact.Printable(d.Listen))
	}

	var worst finding
	for _, call := range calls[:min(len(calls), maxCalls)] {
		found := t.loseReply(ctx, call, usual)
		if found.verdict == Pass && worst.verdict == Pass {
			worst.detail += " " + found.detail
		} else if found.verdict.Outweighs(worst.verdict) {
			worst = found
		}
	}
	if len(calls) > maxCalls {
		notes = append(notes, fmt.Sprintf("Only %d of its %d calls were tried: choose others with --match.", maxCalls, len(calls)))
	}
	worst.detail = strings.Join(append([]string{worst.detail}, notes...), " ")
	return worst
}

// observe makes a write while nothing fails.
func (t *trial) observe(ctx context.Context, quiet time.Duration) routine {
	d := t.dependency
	t.await(ctx, func() bool { return d.silence() >= quiet })
	began := d.beginRecord()
	_, a := t.write(ctx)
	answered := time.Since(began)
	t.await(ctx, func() bool {
		calls, _ := d.callsToTry(d.attempts())
		return slices.ContainsFunc(calls, func(call proxy.Route) bool { return !call.SignsIn() }) && d.silence() >= quiet
	})
	attempts := d.attempts()
	return routine{a, attempts, slices.ContainsFunc(attempts, func(o outgoing) bool { return o.Began > answered }), quiet}
}

// callsToTry chooses among the different calls of some attempts.
func (d *dependency) callsToTry(attempts []outgoing) (calls []proxy.Route, notes []string) {
	for _, o := range attempts {
		if o.matched && !slices.Contains(calls, o.call) {
			calls = append(calls, o.call)
		}
	}
	return ChooseCalls(calls, d.Matches)
}

// loseReply loses every reply to a call until the endpoint has answered, and then retries the
// request. One lost reply would not do: the endpoint's own retry would hide how it handles an error.
func (t *trial) loseReply(ctx context.Context, call proxy.Route, usual routine) finding {
	d := t.dependency
	seenAttempt := func(lost bool) func() bool {
		return func() bool {
			return slices.ContainsFunc(d.attempts(), func(o outgoing) bool { return o.call == call && o.lost == lost })
		}
	}
	d.beginRecord()
	d.lose(call, t.patience)
	r := newRequest(t.bodies.original)
	first := t.endpoint.attempt(ctx, r, nil, 0)
	t.steps = append(t.steps, step{request: r, replyLost: true, answers: []answer{first}})
	met := t.await(ctx, seenAttempt(true))
	d.lose(call, 0)
	if !met {
		return Inconclusive.because("One write called %s, but the next did not, so no reply was lost.", call)
	}
	retry := t.resend(ctx, r)
	t.await(ctx, seenAttempt(false))
	t.await(ctx, func() bool { return d.silence() >= usual.quiet })

	seen := fmt.Sprintf("With the reply to %s lost, the request got %s, and its retry %s.", call, t.describe(first), t.describe(retry))
	resends := judgeResends(call, usual.attempts, d.attempts())
	switch {
	case resends.verdict == Fail:
	case first.confirmed && retry.confirmed && !first.sameID(retry) && first.deferred() == retry.deferred():
		return Fail.because("%s One key made two writes, so a retry makes a duplicate.", seen).asDuplicate(seen)
	case resends.verdict == Pass && retry.err != nil:
		resends.verdict = Inconclusive
	case resends.verdict == Pass && !retry.confirmed:
		return Warn.because("%s %s That is safe, but the client is not told of what the dependency did: "+
			"let a retry finish the work.", seen, resends.detail)
	}
	return resends.verdict.because("%s %s", seen, resends.detail)
}

// judgeResends says whether the dependency could have done a call's work twice.
func judgeResends(call proxy.Route, usual, attempts []outgoing) finding {
	before, now := asCall(call, 0, usual, usual), asCall(call, 1, attempts, usual)
	const keepTheKey = "Make the call's key from the request's own, or store it before the first attempt."
	if allowed := operations(before); allowed > 1 {
		// The attempts cannot be matched to their operations, so they are counted.
		if made := operations(now); made > allowed && call.Writes() {
			return Fail.because("The dependency was asked for %d operations, where a write needs %d. %s", made, allowed, keepTheKey)
		}
		return Pass.because("The dependency was asked for no more operations than usual.")
	}
	for _, f := range judge.Client([]judge.Call{before, now}, judge.Options{StatusConfirms: true}).Findings {
		switch {
		case f.Rule == judge.ChangedRetry:
			return Warn.because("The call was repeated with its key and another body, which a dependency may refuse. " +
				"If that body names a new record, the endpoint has made two.")
		case f.Rule != judge.UnsafeResend:
		case f.Verdict == judge.Inconclusive:
			return Inconclusive.because("At the dependency: %s If that value is the key, name it with --dependency-key-path.", f.Detail)
		case f.Verdict == judge.Warn:
			return Warn.because("At the dependency: %s %s", f.Detail, keepTheKey)
		default:
			if i := slices.IndexFunc(attempts, func(o outgoing) bool {
				return o.matched && o.call.Writes() && !o.call.SignsIn() && !hasCall(usual, o.call)
			}); i >= 0 {
				return Warn.because("At the dependency: %s That is safe only if its %s undid the first.", f.Detail, attempts[i].call)
			}
			return Fail.because("At the dependency: %s So its work can be done twice. %s%s", f.Detail, keepTheKey, keyHint(now))
		}
	}
	switch sent := slices.DeleteFunc(now.Attempts, func(a judge.Attempt) bool { return a.Lookup }); {
	case len(sent) > 0 && sent[0].Key != "" && slices.ContainsFunc(before.Attempts, func(a judge.Attempt) bool { return a.Key == sent[0].Key }):
		return Warn.because("An earlier write gave this call the same key, so the dependency does its work only for the first. " +
			"If each write needs it, make the call's key from the request's own.")
	case len(sent) == 1:
		return Pass.because("The call was not repeated within --patience.")
	case operations(judge.Call{Attempts: sent}) == 1:
		return Pass.because("All %d attempts of the call had one key.", len(sent))
	default:
		return Pass.because("The call had %d attempts, and none was an unsafe resend.", len(sent))
	}
}

// asCall picks out the attempts of one call. A read that a write does not usually need is a lookup.
func asCall(call proxy.Route, run int, attempts, usual []outgoing) judge.Call {
	c := judge.Call{Run: run, Method: call.Method, Path: call.Path}
	for _, o := range attempts {
		if o.Lookup = !o.call.Writes() && !hasCall(usual, o.call); o.Lookup || o.call == call {
			c.Attempts = append(c.Attempts, o.Attempt)
		}
	}
	return c
}

func hasCall(attempts []outgoing, call proxy.Route) bool {
	return slices.ContainsFunc(attempts, func(o outgoing) bool { return o.call == call })
}

// operations counts what a dependency would take for different ones: each key, and each attempt with none.
func operations(c judge.Call) int {
	keys := map[string]bool{}
	for i, a := range c.Attempts {
		if !a.Lookup {
			keys[cmp.Or(a.Key, fmt.Sprint("\x00", i))] = true
		}
	}
	return len(keys)
}

func keyHint(c judge.Call) string {
	if slices.ContainsFunc(c.Attempts, func(a judge.Attempt) bool { return a.Key != "" }) {
		return ""
	}
	return " If it has a key, name that with --dependency-key-header or --dependency-key-path. " +
		"If it changes nothing, choose the calls to try with --match."
}

// await reports whether something came true within the patience.
func (t *trial) await(ctx context.Context, done func() bool) bool {
	for deadline := time.Now().Add(t.patience); !done(); {
		if time.Now().After(deadline) || timing.Sleep(ctx, pollInterval/4) != nil {
			return false
		}
	}
	return true
}
