package server

import (
	"context"
	"encoding"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/attr"
	"github.com/retrylab/retrylab/internal/tracing/spans"
)

// Cause is why a request was given up for a reason that is none of the service's own limits.
// Its text is a span's cancel.cause.
type Cause string

const (
	CallerLeft        Cause = "caller-left"
	InheritedDeadline Cause = "inherited-deadline"
	Sealed            Cause = "sealed"
	Crashed           Cause = "crash"
)

func (c Cause) Error() string { return string(c) }

// Request is a request that the door has let in, with its body read.
type Request struct {
	HTTP   *http.Request
	Body   []byte
	Claims *lane.Claims
	Path   shop.Path
	Tally  *tally.Recorder
	// CrashAt is set if a crash fault was drawn. The handler calls Crash on reaching that point.
	CrashAt fault.Point
	Crash   func()

	sealed, dropping context.Context
	drop             func()
	// dequeued is when the request last stopped waiting for its turn.
	dequeued time.Time
}

// Queued runs a wait for the request's turn, under a span of its own. It is no wasted work, and
// the looping lab cuts it off at the end of a round.
func (r *Request) Queued(ctx context.Context, name string, wait func() error) error {
	defer func() { r.dequeued = time.Now() }()
	defer context.AfterFunc(r.dropping, r.drop)()
	return Step(ctx, name, wait)
}

// Work spends the time that a lane's `work` setting draws for the request.
func (r *Request) Work(ctx context.Context, work lane.Latency) error {
	if work.P50 == 0 {
		return nil
	}
	d := work.Quantile(r.Claims.Seed.Draw(r.Path, lane.ForWork))
	return Step(ctx, attr.Work, func() error { return fault.Wait(ctx, d) })
}

// PruneAt is when what the request stores may be removed: never, for an ordinary tenant.
func (r *Request) PruneAt() time.Time {
	if r.Claims.Ordinary() {
		return time.Time{}
	}
	return r.Claims.Expires
}

// Step runs a wait under a span of its own.
func Step(ctx context.Context, name string, wait func() error) error {
	_, span := spans.Child(ctx, name)
	defer span.End()
	err := wait()
	noteCause(span, err)
	return err
}

func noteCause(span trace.Span, err error) {
	if cause, ok := errors.AsType[Cause](err); ok {
		span.SetAttributes(attr.CancelCause.String(string(cause)))
	}
}

// GivenUp reports whether err is the end of a request's context, and makes the answer if so.
// Only an inherited deadline or the service's own leaves a caller to read it.
func GivenUp(err error) (shop.Answer, bool) {
	if cause, ok := errors.AsType[Cause](err); ok {
		return shop.Timeout.Problem("given up: " + string(cause)).Answer(), true
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return shop.Timeout.Problem("the service's deadline passed").Answer(), true
	}
	return shop.Answer{}, false
}

const (
	defaultPage = 100
	// MaxPage is the most that a page of orders or charges holds.
	MaxPage = 1000
)

// Page reads the `after` and `limit` of a listing. It refuses any other parameter but filters,
// since a search with a misspelt one would find everything.
func (r *Request) Page(after encoding.TextUnmarshaler, filters ...string) (limit int, problem *shop.Problem) {
	query, err := url.ParseQuery(r.HTTP.URL.RawQuery)
	if err != nil {
		return 0, shop.BadRequest.Problem("the query is not URL-encoded: " + err.Error())
	}
	known := slices.Concat(filters, []string{"after", "limit"})
	for name := range query {
		if !slices.Contains(known, name) {
			return 0, shop.BadRequest.Problem(fmt.Sprintf("unknown parameter %.64q; the parameters are %s", name, strings.Join(known, ", ")))
		}
	}
	if query.Has("after") {
		if err := after.UnmarshalText([]byte(query.Get("after"))); err != nil {
			return 0, shop.BadRequest.Problem("after: " + err.Error())
		}
	}
	if !query.Has("limit") {
		return defaultPage, nil
	}
	limit, err = strconv.Atoi(query.Get("limit"))
	if err != nil || limit < 1 {
		return 0, shop.BadRequest.Problem(fmt.Sprintf("limit must be a whole number from 1; a page holds at most %d", MaxPage))
	}
	return min(limit, MaxPage), nil
}
