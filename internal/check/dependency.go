package check

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/proxy"
)

const (
	// maxLost ends the fault for an endpoint that retries without a pause, and maxRecorded the record.
	maxLost     = 100
	maxRecorded = 2 * maxLost
)

// A Dependency is a service that the endpoint calls, and that the check stands in front of.
type Dependency struct {
	// Listen is the address that the endpoint calls, and Next answers there.
	Listen string
	Next   http.Handler
	// Matches chooses the calls whose replies are lost.
	Matches proxy.Matches
}

// A dependency passes the endpoint's calls on, records them, and loses the replies that it is told to.
type dependency struct {
	Dependency
	keys proxy.Keys
	// endpointKeyHeader is looked for too, since an endpoint may pass its own key on.
	endpointKeyHeader string

	mu     sync.Mutex
	open   map[*proxy.Exchange]outgoing
	record attemptLog
	// losing is the call whose replies are lost until loseUntil.
	losing    callName
	loseUntil time.Time
}

// A callName is a method and a path, with * for each id in it.
type callName struct{ method, path string }

func (n callName) String() string { return printable(n.method + " " + n.path) }

func (n callName) reads() bool { return n.method == http.MethodGet || n.method == http.MethodHead }

// An outgoing is one attempt of the endpoint's at the dependency.
type outgoing struct {
	judge.Attempt
	call          callName
	matched, lost bool
}

// An attemptLog has the attempts that have ended since it was begun.
type attemptLog struct {
	attempts     []outgoing
	lost         int
	began, heard time.Time
}

func newDependency(opts Options, endpointKeyHeader string) (*dependency, error) {
	keys := proxy.Keys{Header: opts.DependencyKeyHeader, Path: opts.DependencyKeyPath}
	switch {
	case opts.Dependency == nil && keys != proxy.Keys{}:
		return nil, errors.New("--dependency-key-header and --dependency-key-path need --listen")
	case opts.Dependency == nil:
		return nil, nil
	case keys.Check() != nil:
		return nil, errors.New("give either --dependency-key-header, with a header's name alone, or --dependency-key-path")
	}
	d := &dependency{Dependency: *opts.Dependency, keys: keys, endpointKeyHeader: endpointKeyHeader, open: map[*proxy.Exchange]outgoing{}}
	return d, proxy.CheckListen(d.Listen, d.Next)
}

// start serves until stop is called, since the endpoint needs its dependency in every probe.
func (d *dependency) start(ctx context.Context) (stop func(), err error) {
	listener, err := proxy.Listen(d.Listen)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	p := &proxy.Proxy{Next: d.Next, Keys: d.keys, ReadAhead: true, Treat: d.treat, Done: d.done}
	var serving sync.WaitGroup
	serving.Go(func() { _ = p.Serve(ctx, listener) }) // the probes show a dependency that is gone
	return func() { cancel(); serving.Wait() }, nil
}

var (
	idSegment = regexp.MustCompile(`\d`)
	version   = regexp.MustCompile(`^(v\d+\w{0,6}|oauth2)$`)
)

func nameCall(e *proxy.Exchange) callName {
	segments := strings.Split(e.Path, "/")
	for i, segment := range segments {
		if idSegment.MatchString(segment) && !version.MatchString(segment) {
			segments[i] = "*"
		}
	}
	return callName{e.Method, strings.Join(segments, "/")}
}

func (d *dependency) treat(e *proxy.Exchange, r *http.Request) proxy.Treatment {
	// A request for an access token is a POST with no key, and harmless to repeat.
	logsIn := len(d.Matches) == 0 && strings.HasSuffix(r.URL.Path, "/token")
	o := outgoing{call: nameCall(e), matched: d.Matches.Has(r) && !logsIn}
	if d.keys == (proxy.Keys{}) {
		o.Key = r.Header.Get(d.endpointKeyHeader)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	o.lost = o.matched && o.call == d.losing && e.Began.Before(d.loseUntil) && d.record.lost < maxLost
	d.open[e], d.record.heard = o, time.Now()
	if !o.lost {
		return proxy.Treatment{}
	}
	d.record.lost++
	return proxy.Inject(fault.Reset, nil)
}

func (d *dependency) done(e *proxy.Exchange) {
	d.mu.Lock()
	defer d.mu.Unlock()
	o, treated := d.open[e]
	delete(d.open, e)
	d.record.heard = time.Now()
	if treated && !e.Began.Before(d.record.began) && len(d.record.attempts) < maxRecorded {
		passedOn := o.Key
		o.Attempt = e.Attempt(d.record.began)
		o.Key = cmp.Or(o.Key, passedOn)
		d.record.attempts = append(d.record.attempts, o)
	}
}

// beginRecord forgets the attempts so far.
func (d *dependency) beginRecord() (began time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.record = attemptLog{began: time.Now(), heard: time.Now()}
	return d.record.began
}

// lose loses each reply to a call for so long. Zero ends that.
func (d *dependency) lose(call callName, duration time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.losing, d.loseUntil = call, time.Now().Add(duration)
}

// attempts returns the record, in the order in which the attempts began.
func (d *dependency) attempts() []outgoing {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.SortedStableFunc(slices.Values(d.record.attempts), func(a, b outgoing) int { return cmp.Compare(a.Began, b.Began) })
}

// silence is how long no attempt has been open.
func (d *dependency) silence() time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.open) > 0 {
		return 0
	}
	return time.Since(d.record.heard)
}
