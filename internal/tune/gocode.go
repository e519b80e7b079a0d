package tune

import (
	"fmt"
	"go/format"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/client"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/retry"
)

// Go is a policy as a client of package retry.
func Go(c lane.Client) string {
	var code strings.Builder
	line := func(applies bool, text string, values ...any) {
		if applies {
			fmt.Fprintf(&code, text+"\n", values...)
		}
	}
	duration := func(field string, d time.Duration) { line(d > 0, "%s: %s,", field, goDuration(d)) }
	p, t := client.Retries(c.Policy), c.Timeouts

	line(true, "// Send one Idempotency-Key for each purchase, and the same on every attempt.")
	line(!slices.Equal(c.RetryOn, lane.RetryOn{lane.Transient}), "// Set ShouldRetry to match the scenario's retry-on: %v.", c.RetryOn)
	line(true, "client := retry.NewClient(retry.ClientConfig{\nPolicy: retry.Policy{\nAttempts: %d,", p.Attempts)
	duration("Deadline", p.Deadline)
	duration("HedgeAfter", p.HedgeAfter)
	line(p.IgnoreRetryAfter, "IgnoreRetryAfter: true,")
	if c.Budget != nil {
		line(true, "Budget: retry.NewBudget(%d, %v),", c.Budget.Tokens, c.Budget.Refill)
	}
	line(p.Attempts > 1, "Backoff: retry.Backoff{\nKind: retry.%s, Base: %s, Cap: %s,\n},", goName(p.Backoff.Kind), goDuration(p.Backoff.Base), goDuration(p.Backoff.Cap))
	line(true, "},\nPhase: phase.Config{\nPoolSize: %d,\nLimits: phase.Limits{", c.Pool.Size)
	if t.Attempt == 0 {
		t.Attempt = c.Deadline // with no limit at all, NewClient would add its own
	}
	duration("Attempt", time.Duration(t.Attempt))
	duration("PoolWait", time.Duration(t.PoolWait))
	duration("Connect", time.Duration(t.Connect))
	duration("Server", time.Duration(t.Server))
	duration("BodyRead", time.Duration(t.BodyRead))
	duration("BodyIdle", time.Duration(t.BodyIdle))
	code.WriteString("},\n},\n})")
	formatted, _ := format.Source([]byte(code.String())) // every part is a number or a known word
	return string(formatted)
}

func goName(kind retry.BackoffKind) (name string) {
	for word := range strings.SplitSeq(string(kind), "-") {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	return name
}

func goDuration(d time.Duration) string {
	switch {
	case d%time.Second == 0:
		return fmt.Sprintf("%d * time.Second", d/time.Second)
	case d%time.Millisecond == 0:
		return fmt.Sprintf("%d * time.Millisecond", d.Milliseconds())
	default:
		return fmt.Sprintf("%d * time.Microsecond", d.Microseconds())
	}
}
