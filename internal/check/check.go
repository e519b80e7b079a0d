// Package check tests whether an endpoint is idempotent, by making real writes to it.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/check/redact"
)

// A Check is ready to run against one endpoint. It is not safe for concurrent use.
type Check struct {
	endpoint   *endpoint
	bodies     bodies
	secrets    *redact.Secrets
	counter    *counter    // nil without a count command
	dependency *dependency // nil without --listen
	criteria   Criteria
	patience   time.Duration

	// The rest is what the first two probes learn about the endpoint.

	// latency is how long the first write took, and zero until one has been accepted.
	latency time.Duration
	// oneID means that answers do not tell writes apart: all have the same id, or none has one.
	oneID bool
	// refusesRepeats means that a repeat of a finished write got a 4xx.
	refusesRepeats bool
	// obstacle says why no further probe can be judged, and is empty if they can.
	obstacle string
}

// New reads the files that opts names and validates everything. It neither sends nor resolves
// anything, so each of its errors is one of usage.
func New(opts Options) (*Check, error) {
	if opts.Timeout <= 0 || opts.Patience <= 0 {
		return nil, errors.New("--timeout and --patience must be above zero, such as 10s")
	}
	if err := opts.CheckNames(probeNames()); err != nil {
		return nil, err
	}
	endpoint, err := newEndpoint(opts)
	if err != nil {
		return nil, err
	}
	secrets := endpoint.secrets()
	bodies, err := readBodies(opts, endpoint, secrets)
	if err != nil {
		return nil, err
	}
	endpoint.contentType = bodies.contentType
	c := &Check{endpoint: endpoint, bodies: bodies, secrets: secrets, criteria: opts.Criteria, patience: opts.Patience}
	if opts.CountCmd != "" {
		c.counter = &counter{command: opts.CountCmd, timeout: opts.Timeout, patience: opts.Patience, secrets: c.secrets, mayFall: endpoint.deletes()}
	}
	if c.dependency, err = newDependency(opts, endpoint.keyHeader); err != nil {
		return nil, err
	}
	return c, nil
}

// Notice is what to tell the user before Run.
func (c *Check) Notice() string {
	notice := fmt.Sprintf("This check makes real writes: each %s reaches %s several times", c.endpoint.method, c.endpoint.url.Host)
	if c.dependency != nil {
		notice += ", and so may its calls to " + c.dependency.Listen + " and any --upstream behind that"
	}
	return redact.Printable(notice) + "."
}

// Run makes the writes and judges the answers. An error means that nothing could be judged: the
// endpoint did not accept the first request, the count command is of no use, or ctx ended.
func (c *Check) Run(ctx context.Context) (*Report, error) {
	if c.dependency != nil {
		stop, err := c.dependency.start(ctx)
		if err != nil {
			return nil, err
		}
		defer stop()
	}
	if c.counter != nil {
		if err := c.counter.start(ctx); err != nil {
			return nil, err
		}
	}
	all := probes()
	results := make([]Result, len(all))
	script := script{c.endpoint, variables{}}
	// The probes that are not counted come last, so that their effects fall into no other's count.
	for _, uncounted := range []bool{false, true} {
		for i, p := range all {
			if p.uncounted != uncounted {
				continue
			}
			t := &trial{Check: c}
			result, err := t.play(ctx, p)
			if err := cmp.Or(ctx.Err(), err); err != nil {
				return nil, err
			}
			if result.Verdict == Fail || result.Verdict == Warn {
				result.Reproduce = script.commands(t.steps)
			}
			results[i] = result
		}
	}
	// The repeat was judged before it was known that every write gets its id.
	if repeat := &results[0]; repeat.Verdict == Pass && c.oneID && c.counter == nil && !c.endpoint.idempotentMethod() {
		repeat.Verdict, repeat.Detail = Inconclusive, repeat.Detail+" That proves nothing, since new keys get this id too."
	}
	return c.newReport(results, script.variables), nil
}

// play runs one probe, and checks its effects against the count command.
func (t *trial) play(ctx context.Context, p probe) (Result, error) {
	skipped := t.criteria.Skips(p.name)
	var found finding
	switch {
	case skipped && p.learn != nil:
		found = p.learn(t, ctx)
	case skipped:
	case t.obstacle != "":
		found = Skipped.because("%s", t.obstacle)
	default:
		found = p.run(t, ctx)
	}
	if t.latency == 0 {
		return Result{}, t.cannotStart(found.detail)
	}
	result := Result{Name: p.name, Title: p.title, Reproduce: []string{}}
	if t.counter != nil && !p.uncounted && len(t.steps) > 0 {
		counted, err := t.count(ctx, found)
		if err != nil {
			return Result{}, err
		}
		result.Effects, found = &counted.effects, t.judgeEffects(found, counted)
	}
	if skipped {
		result.Effects, found = nil, Skipped.because("Left out with --skip.")
	}
	result.Verdict, result.Detail = found.verdict, found.detail
	return result, nil
}

// A startError says that the endpoint did not accept the first request.
type startError struct{ detail, reproduce string }

func (e *startError) Error() string { return e.detail + e.reproduce }

// cannotStart shows how to read an answer, since that is never printed.
func (t *trial) cannotStart(detail string) error {
	first := t.steps[:1]
	if first[0].answers[0].err != nil {
		return &startError{detail: detail}
	}
	s := script{t.endpoint, variables{}}
	lines := strings.Join(s.commands(first), "\n")
	return &startError{detail, strings.TrimRight("\n\n# To see the answer:\n"+lines+"\n"+toSet(s.variables.list()), "\n")}
}
