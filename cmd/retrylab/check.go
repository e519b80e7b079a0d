package main

import (
	"context"
	"errors"
	"time"

	"github.com/retrylab/retrylab/internal/check"
)

type checkCmd struct {
	URL string `arg:"" help:"The POST endpoint. The check makes real writes to it."`

	Body        string        `placeholder:"FILE" help:"The body to send, JSON or a form (default: a small order for the gateway)."`
	ChangedBody string        `placeholder:"FILE" help:"A valid body that asks for something else (default: the body with its amount raised by 1)."`
	Header      []string      `short:"H" sep:"none" placeholder:"HEADER" help:"'Name: value', or @FILE with a header a line. Repeatable."`
	OtherUser   []string      `sep:"none" placeholder:"HEADER" help:"A second user's header, in the same forms. It replaces the -H of that name."`
	KeyHeader   string        `default:"Idempotency-Key" help:"The header that carries the key."`
	QuoteKey    bool          `help:"Put each key in double quotes, as the IETF draft does."`
	IDPath      string        `name:"id-path" default:"id" help:"Where an answer holds its id, such as data.id."`
	CountCmd    string        `placeholder:"COMMAND" help:"A shell command that prints the number of effects so far."`
	CACert      string        `name:"cacert" placeholder:"FILE" help:"The certificates to trust, as PEM."`
	Timeout     time.Duration `default:"10s" help:"The limit for each attempt, and each run of --count-cmd."`
	Patience    time.Duration `default:"5s" help:"How long to wait out a key in progress, an overload or a late effect."`
	AllowRemote bool          `help:"Accept a host that is not loopback."`
	JSON        bool          `name:"json" help:"Print the report as JSON."`
}

func (c *checkCmd) Run(ctx context.Context, term terminal) error {
	prepared, err := check.New(check.Options{
		URL: c.URL, BodyFile: c.Body, ChangedBodyFile: c.ChangedBody, Headers: c.Header, OtherUser: c.OtherUser,
		KeyHeader: c.KeyHeader, QuoteKey: c.QuoteKey, IDPath: c.IDPath, CountCmd: c.CountCmd,
		CACertFile: c.CACert, AllowRemote: c.AllowRemote, Timeout: c.Timeout, Patience: c.Patience,
	})
	if err != nil {
		return exitWith(exitUsage, err)
	}
	report, err := prepared.Run(ctx)
	if ctx.Err() != nil {
		return errInterrupted
	}
	if err != nil {
		return exitWith(exitCannotRun, err)
	}
	if c.JSON {
		err = printJSON(term.out, report)
	} else {
		err = report.WriteText(term.out, term.color)
	}
	switch {
	case err != nil || report.Passed:
		return err
	case report.Count(check.Fail) > 0:
		return errFailed
	default:
		return exitWith(exitCannotRun, errors.New("some probes got no answer that can be judged"))
	}
}
