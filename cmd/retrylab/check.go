package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/retrylab/retrylab/internal/check"
)

var errCheckInterrupted = exitWith(exitInterrupted, errors.New("the check was interrupted, and has no verdict"))

// The groups of flags that only one kind of check takes. The tags below repeat them.
const (
	urlGroup     = "For a URL:"
	commandGroup = "For a command:"
)

type checkCmd struct {
	Target []string `arg:"" optional:"" name:"url" help:"Your endpoint, which gets real writes. Or -- and your client's command."`
	check.CommonFlags
	JUnit string `name:"junit" placeholder:"FILE" help:"Also write the verdicts as JUnit XML."`
	JSON  bool   `name:"json" help:"Print the report as JSON."`
	dependencyFlags
	Endpoint     check.EndpointFlags `embed:"" group:"For a URL:"`
	commandFlags `group:"For a command:"`
}

func (c *checkCmd) Run(ctx context.Context, term terminal, parsed *kong.Context) error {
	dashes := slices.Index(parsed.Args, "--")
	switch {
	case dashes >= 0 && len(parsed.Args[dashes+1:]) == len(c.Target):
		if flag := givenFlag(parsed, urlGroup); flag != "" {
			return exitWith(exitUsage, fmt.Errorf("--%s is for a URL, and cannot be used with a command", flag))
		}
		return c.runCommand(ctx, term, c.Target)
	case len(c.Target) != 1:
		return exitWith(exitUsage, errors.New("give either one URL, or -- and your client's command"))
	}
	if flag := givenFlag(parsed, commandGroup); flag != "" {
		return exitWith(exitUsage, fmt.Errorf("--%s is for a command, and cannot be used with a URL", flag))
	}
	return c.runEndpoint(ctx, term)
}

// givenFlag names a flag of the group that is on the command line, or is empty.
func givenFlag(parsed *kong.Context, group string) string {
	for _, step := range parsed.Path {
		if flag := step.Flag; flag != nil && flag.Group != nil && flag.Group.Key == group {
			return flag.Name
		}
	}
	return ""
}

func (c *checkCmd) runEndpoint(ctx context.Context, term terminal) error {
	prepared, err := c.prepareEndpoint()
	if err != nil {
		return exitWith(exitUsage, err)
	}
	file, err := openOutput(ctx, "--junit", c.JUnit)
	if err != nil {
		return err
	}
	defer file.close()

	fmt.Fprintln(term.err, prepared.Notice())
	report, err := prepared.Run(ctx)
	if ctx.Err() != nil {
		err = errCheckInterrupted
	}
	kept := file.keepJUnit(prepared.JUnit(report, err))
	if err != nil {
		return errors.Join(err, kept)
	}
	if c.JSON {
		err = printJSON(term.out, report)
	} else {
		err = report.WriteText(term.out, term.color)
	}
	return cmp.Or(err, kept, verdictError(report.Passed, report.Failed()))
}

// verdictError gives a check its exit status. One that neither passed nor failed is inconclusive.
func verdictError(passed, failed bool) error {
	switch {
	case passed:
		return nil
	case failed:
		return errFailed
	default:
		return exitWith(exitCannotRun, nil) // the report says what could not be judged
	}
}

func (c *checkCmd) prepareEndpoint() (*check.Check, error) {
	options := check.Options{URL: c.Target[0], CommonFlags: c.CommonFlags, EndpointFlags: c.Endpoint}
	if c.Listen != "" {
		next, err := c.handler(c.AllowRemote)
		if err != nil {
			return nil, err
		}
		options.Dependency = &check.Dependency{Listen: string(c.Listen), Next: next, Matches: c.Match}
	} else if c.Upstream != "" || c.Reply != "" || len(c.Match) > 0 {
		return nil, errors.New("with a URL, --upstream, --reply and --match need --listen: the address at which the endpoint calls its dependency")
	}
	return check.New(options)
}
