package check

import (
	"errors"
	"strings"

	"github.com/retrylab/retrylab/internal/check/redact"
	"github.com/retrylab/retrylab/internal/junit"
)

// JUnit turns what Run returned into a suite, which has no curl lines.
func (c *Check) JUnit(report *Report, err error) junit.Suite {
	address := c.endpoint.url
	name := c.endpoint.method + " " + address.Host + redact.Path(strings.ReplaceAll(address.EscapedPath(), uniqueMark, "*"))
	if start, ok := errors.AsType[*startError](err); ok {
		err = errors.New(start.detail)
	}
	if err != nil {
		return junit.Error(name, err)
	}
	suite := junit.Suite{Name: name}
	for _, result := range report.Probes {
		suite.Cases = append(suite.Cases, c.criteria.Case(result.Name, result.Verdict, result.Detail))
	}
	return suite
}
