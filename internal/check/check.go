// Package check tests whether a POST endpoint is idempotent, by making real writes to it.
package check

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Options are the flags of `retrylab check`, with their help.
type Options struct {
	URL string `kong:"-"`

	BodyFile        string        `name:"body" placeholder:"FILE" help:"The body to send, JSON or a form (default: a small order for the gateway)."`
	ChangedBodyFile string        `name:"changed-body" placeholder:"FILE" help:"A valid body that asks for something else (default: the body with its amount raised by 1)."`
	Headers         []string      `name:"header" short:"H" sep:"none" placeholder:"HEADER" help:"'Name: value', or @FILE with a header a line. Repeatable."`
	OtherUser       []string      `sep:"none" placeholder:"HEADER" help:"A second user's header, in the same forms. It replaces the -H of that name."`
	KeyHeader       string        `placeholder:"NAME" help:"The header that carries the key (default: Idempotency-Key; for a command, those of well-known APIs)."`
	QuoteKey        bool          `help:"Put each key in double quotes, as the IETF draft does."`
	IDPath          string        `name:"id-path" default:"id" help:"Where an answer holds its id, such as data.id."`
	CountCmd        string        `placeholder:"COMMAND" help:"A shell command that prints the number of effects so far."`
	CACertFile      string        `name:"cacert" placeholder:"FILE" help:"The certificates to trust, as PEM."`
	Timeout         time.Duration `default:"10s" help:"The limit for each attempt, and each run of --count-cmd."`
	Patience        time.Duration `default:"5s" help:"How long to wait out a key in progress, an overload or a late effect."`
	AllowRemote     bool          `help:"Accept a host that is not loopback."`
}

// A Check is ready to run against one endpoint. It is not safe for concurrent use.
type Check struct {
	endpoint *endpoint
	bodies   bodies
	secrets  *secrets
	counter  *counter // nil without a count command
	patience time.Duration
	// latency is how long the first write took, and zero until one has been accepted.
	latency time.Duration
}

// New reads the files that opts names and validates everything. It neither sends nor resolves
// anything, so each of its errors is one of usage.
func New(opts Options) (*Check, error) {
	if opts.Timeout <= 0 || opts.Patience <= 0 {
		return nil, errors.New("--timeout and --patience must be above zero, such as 10s")
	}
	endpoint, err := newEndpoint(opts)
	if err != nil {
		return nil, err
	}
	bodies, err := readBodies(opts, endpoint.header.Get("Content-Type"))
	if err != nil {
		return nil, err
	}
	endpoint.contentType = bodies.contentType
	c := &Check{endpoint: endpoint, bodies: bodies, secrets: findSecrets(endpoint, bodies), patience: opts.Patience}
	if opts.CountCmd != "" {
		c.counter = &counter{command: opts.CountCmd, timeout: opts.Timeout, patience: opts.Patience, secrets: c.secrets}
	}
	return c, nil
}

// Run makes the writes and judges the answers. An error means that nothing could be judged: the
// endpoint did not accept the first request, the count command is of no use, or ctx ended.
func (c *Check) Run(ctx context.Context) (*Report, error) {
	if c.counter != nil {
		if err := c.counter.start(ctx); err != nil {
			return nil, err
		}
	}
	var results []Result
	script := newScript(c.endpoint, c.secrets)
	for _, p := range probes() {
		t := &trial{Check: c}
		result, err := t.play(ctx, p)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			return nil, err
		}
		if result.Verdict == Fail || result.Verdict == Warn {
			result.Reproduce = script.commands(t.steps)
		}
		results = append(results, result)
	}
	return newReport(c.secrets.url.String(), results, script.variables()), nil
}

// play runs one probe, and checks its effects against the count command.
func (t *trial) play(ctx context.Context, p probe) (Result, error) {
	found := p.run(t, ctx)
	if t.latency == 0 {
		return Result{}, errors.New(found.detail)
	}
	result := Result{Name: p.name, Title: p.title, Reproduce: []string{}}
	if t.counter != nil && !p.uncounted && len(t.steps) > 0 {
		least, most := t.expectedEffects()
		awaited := least
		if found.verdict == Fail {
			awaited = 0
		}
		effects, err := t.counter.advance(ctx, awaited, t.latency)
		if err != nil {
			return Result{}, err
		}
		result.Effects = &effects
		found = judgeEffects(found, effects, least, most)
	}
	result.Verdict, result.Detail = found.verdict, found.detail
	return result, nil
}

func judgeEffects(found finding, effects, least, most int) finding {
	counted := fmt.Sprintf("The count moved by %d, where %d was right.", effects, min(max(effects, least), most))
	switch {
	case effects >= least && effects <= most:
		return found
	case found.verdict == Fail:
		return Fail.because("%s %s", found.detail, counted)
	case effects > most:
		return Fail.because("%s %s The work was done again, and the answers hide it. Take the key "+
			"before the work, and commit both together.", found.detail, counted)
	default:
		return Fail.because("%s %s A write was confirmed but had no effect.", found.detail, counted)
	}
}
