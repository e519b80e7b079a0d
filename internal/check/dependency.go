package check

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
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
	losing    proxy.Route
	loseUntil time.Time
}

// An outgoing is one attempt of the endpoint's at the dependency.
type outgoing struct {
	judge.Attempt
	call          proxy.Route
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
		return nil, errors.New("give either --dependency-key-header, with a header's name alone, or --dependency-key-path, such as order.key")
	}
	d := &dependency{Dependency: *opts.Dependency, keys: keys, endpointKeyHeader: endpointKeyHeader, open: map[*proxy.Exchange]outgoing{}}
	return d, proxy.CheckListen(d.Listen, d.Next)
}

// start serves until stop is called, since the endpoint needs its dependency in every probe.
func (d *dependency) start(ctx context.Context) (stop func(), err error) {
	p := &proxy.Proxy{Next: d.Next, Keys: d.keys, ReadAhead: true, Treat: d.treat, Done: d.done}
	_, stop, err = p.Start(ctx, d.Listen)
	return stop, err
}

func (d *dependency) treat(e *proxy.Exchange, r *http.Request) proxy.Treatment {
	o := outgoing{call: e.Route(), matched: d.Matches.Has(r)}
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
func (d *dependency) lose(call proxy.Route, duration time.Duration) {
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
