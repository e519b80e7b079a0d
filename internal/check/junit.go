package check

import (
	"errors"
	"strings"

	"github.com/retrylab/retrylab/internal/junit"
	"github.com/retrylab/retrylab/internal/proxy"
)

// A startError says that the endpoint did not accept the first request.
type startError struct {
	detail string
	quoted []string // as in a Result
}

func (e *startError) Error() string { return e.detail }

// JUnit turns what Run returned into a suite. CI systems keep and publish such files, so it has no
// curl lines, and nothing from the body of a request or of a refusal.
func (c *Check) JUnit(report *Report, err error) junit.Suite {
	address := c.endpoint.url
	name := c.endpoint.method + " " + address.Host + proxy.MaskPath(strings.ReplaceAll(address.EscapedPath(), uniqueMark, "*"))
	if start, ok := errors.AsType[*startError](err); ok {
		err = errors.New(without(start.detail, start.quoted))
	}
	if err != nil {
		return junit.Error(name, err)
	}
	suite := junit.Suite{Name: name}
	for _, result := range report.Probes {
		suite.Cases = append(suite.Cases, c.criteria.Case(result.Name, result.Verdict, without(result.Detail, result.quoted)))
	}
	return suite
}

func without(text string, parts []string) string {
	for _, part := range parts {
		text = strings.ReplaceAll(text, part, "")
	}
	return text
}
