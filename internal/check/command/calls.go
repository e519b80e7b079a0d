package command

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/check"
	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/check/redact"
	"github.com/retrylab/retrylab/internal/proxy"
)

const maxCalls = 10

// request is what is kept of an exchange. It holds nothing that was sent but the masked path.
type request struct {
	judge.Attempt
	route   proxy.Route
	path    string
	url     string // a digest
	fields  map[string]string
	matched bool // by --match

	open          bool
	answerBytes   int64
	upstreamError string
}

func newRequest(e *proxy.Exchange, matched bool) *request {
	return &request{
		Key: e.Key(), Body: e.Body(),
		route: e.Route(), path: e.Path,
		url: e.URLDigest(), fields: e.Fields(), matched: matched, open: true,
	}
}

func (q *request) name() string { return q.route.Method + " " + q.path }

// call is a route that is probed. The probes act on the first request that a run sends to it.
type call struct {
	name string
	// operations are what the program sent to the route with no fault.
	operations []*request
	// usual counts the requests to each route with no fault.
	usual map[proxy.Route]int
	runs  []*run
}

func (c *call) has(q *request) bool { return q.matched && q.route == c.operations[0].route }

// runOf is nil for a probe that was not run.
func (c *call) runOf(probe string) *run {
	if i := slices.IndexFunc(c.runs, func(r *run) bool { return r.probe.name == probe }); i >= 0 {
		return c.runs[i]
	}
	return nil
}

// operations leaves out the hedges, and the requests that were sent elsewhere or refused, such as for an old token.
func operations(requests []*request) (kept []*request) {
	for _, q := range requests {
		hedge := slices.ContainsFunc(kept, func(earlier *request) bool { return sameKey(earlier, q) && q.Began < earlier.Ended })
		if !hedge && (q.Status/100 == 2 || q.Confirms() || q.Status == http.StatusNotModified) {
			kept = append(kept, q)
		}
	}
	return kept
}

// chooseCalls reads the run with no fault. The notes name what will not be probed.
func (c *Check) chooseCalls(baseline *run) (calls []*call, notes []string, err error) {
	if err := c.checkBaseline(baseline); err != nil {
		return nil, nil, err
	}
	usual, byRoute := map[proxy.Route]int{}, map[proxy.Route][]*request{}
	var routes []proxy.Route
	for _, q := range baseline.requests {
		if usual[q.route]++; q.matched {
			if byRoute[q.route] = append(byRoute[q.route], q); len(byRoute[q.route]) == 1 {
				routes = append(routes, q.route)
			}
		}
	}
	if len(routes) == 0 {
		return nil, nil, fmt.Errorf("--match %s fits none of the command's requests, such as %s", c.Matches, baseline.requests[0].name())
	}
	routes, notes = check.ChooseCalls(routes, c.Matches)
	if len(c.Matches) == 0 && !routes[0].Writes() {
		routes = routes[:1] // a read can do no harm, so one shows the policy
	}
	var refusal error
	for _, route := range routes {
		first := byRoute[route][0]
		if made := operations(byRoute[route]); len(made) > 0 {
			calls = append(calls, &call{name: first.name(), operations: made, usual: usual})
			continue
		}
		refusal = fmt.Errorf("%s got %s with no fault", first.name(), answerOf(first.Attempt))
		notes = append(notes, refusal.Error()+", and was not probed.")
	}
	switch {
	case len(calls) == 0:
		return nil, nil, fmt.Errorf("%w, so there is nothing to probe; make it succeed first", refusal)
	case len(calls) > maxCalls:
		return nil, nil, fmt.Errorf("the command makes %d distinct calls, and at most %d are probed; choose some with --match", len(calls), maxCalls)
	default:
		return calls, notes, nil
	}
}

func (c *Check) checkBaseline(r *run) error {
	broken := slices.IndexFunc(r.requests, func(q *request) bool { return q.upstreamError != "" })
	switch {
	case broken >= 0:
		return fmt.Errorf("with no fault, the upstream failed at %s: %s", r.requests[broken].name(), r.requests[broken].upstreamError)
	case len(r.requests) >= maxRequests:
		return fmt.Errorf("with no fault, the command made %d requests and was ended; have it do one piece of work", maxRequests)
	case r.failure != "":
		return fmt.Errorf("with no fault, the command ended with %s after %s%s", r.failure, listRequests(r.requests), lastWords(r.stderr, &r.secrets))
	case r.cutAt > 0:
		return fmt.Errorf("with no fault, the command was still at work after %s and %s; have it do one piece of work and exit, or raise --max-wait", c.MaxWait, listRequests(r.requests))
	case len(r.requests) > 0:
		return nil
	case c.Listen != "":
		return fmt.Errorf("no request came to %s; set your service up to call that address, and have the command make it do so", c.Listen)
	default:
		return errors.New("the command made no request; have it call the base URL in $RETRYLAB_URL, or write {url} in an argument")
	}
}

func listRequests(requests []*request) string {
	if len(requests) == 0 {
		return "no request"
	}
	last := requests[len(requests)-1]
	return fmt.Sprintf("request %d, %s, which got %s", len(requests), last.name(), answerOf(last.Attempt))
}

// lastWords are the last lines of a program's standard error, without what may be a credential or a body.
func lastWords(stderr string, secrets *redact.Secrets) string {
	const shownLines = 3
	lines := strings.FieldsFunc(stderr, func(r rune) bool { return r == '\n' || r == '\r' })
	if len(lines) == 0 {
		return ""
	}
	if secrets.Partial {
		return ". Its standard error is not shown, because it sent more than can be hidden in it"
	}
	shown := ". Its standard error ended with:"
	for _, line := range lines[max(len(lines)-shownLines, 0):] {
		shown += "\n  " + secrets.Line(line)
	}
	return shown
}
