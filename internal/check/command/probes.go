package command

import (
	"bytes"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/proxy"
	"github.com/retrylab/retrylab/internal/timing"
)

const (
	lostReply   = "lost-reply"
	serverError = "server-error"
	cutBody     = "cut-body"
	inProgress  = "in-progress"
	noAnswer    = "no-answer"
	slowBody    = "slow-body"
	outage      = "outage"
	retryAfter  = "retry-after"
	badRequest  = "bad-request"
)

const (
	// outageRuns is how often the outage is played, to tell jitter from a busy machine.
	outageRuns = 5
	// repeatedWaits is how many waits the repeats measure, after which their outage ends.
	repeatedWaits = 3

	askedWait = 2 * time.Second
	dripEvery = 100 * time.Millisecond
)

// probe is what the attempts of one call meet.
type probe struct {
	name, title string
	// first is for the first attempts, in order. Later ones pass, unless the probe lasts.
	first []proxy.Treatment
	lasts bool
	// holds means that the first attempt is never finished: only the client can end it.
	holds     bool
	needsBody bool
}

func probes() []probe {
	meets := func(treatments ...proxy.Treatment) []proxy.Treatment { return treatments }
	status := func(action fault.StatusAction) proxy.Treatment { return proxy.Inject(fault.Status, action) }
	reset := proxy.Inject(fault.Reset, nil)
	return []probe{
		{name: lostReply, title: "handled, then reset", first: meets(reset)},
		{name: serverError, title: "handled, then 502", first: meets(status(fault.StatusAction{Status: http.StatusBadGateway, Handled: true}))},
		{name: cutBody, title: "200, half a body", first: meets(proxy.Inject(fault.CutBody, nil)), needsBody: true},
		{name: inProgress, title: "reset, then 409", first: meets(reset, status(fault.StatusAction{Status: http.StatusConflict}))},
		{name: noAnswer, title: "silence", first: meets(proxy.Inject(fault.DropRequest, nil)), holds: true},
		{name: slowBody, title: "200, a slow body", first: meets(proxy.Inject(fault.Drip, fault.DripAction{Every: timing.Duration(dripEvery)})), holds: true, needsBody: true},
		{name: outage, title: "503 every time", first: meets(status(fault.StatusAction{Status: http.StatusServiceUnavailable})), lasts: true},
		{name: retryAfter, title: "429, Retry-After: 2", first: meets(status(fault.StatusAction{Status: http.StatusTooManyRequests, RetryAfter: timing.Duration(askedWait)}))},
		{name: badRequest, title: "400 every time", first: meets(status(fault.StatusAction{Status: http.StatusBadRequest})), lasts: true},
	}
}

// ProbeNames lists the probes in the order of a report.
func ProbeNames() (names []string) {
	for _, p := range probes() {
		names = append(names, p.name)
	}
	return names
}

// treatment is what the call's nth attempt meets, counted from 0.
func (r *run) treatment(n int, limit time.Duration) (t proxy.Treatment) {
	switch p := r.probe; {
	case r.repeat && n >= repeatedWaits:
	case n < len(p.first):
		t = p.first[n]
	case p.lasts:
		t = p.first[len(p.first)-1]
	}
	if r.probe.name == slowBody && n == 0 {
		t.Wrap = func(next http.Handler) http.Handler { return padded(next, int(limit/dripEvery)+1) }
	}
	return t
}

// padded adds spaces to a body. In JSON they come first, since a decoder may stop at the value's end.
func padded(next http.Handler, spaces int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r = r.Clone(r.Context())
		r.Header.Del("Accept-Encoding")
		writer := &padWriter{ResponseWriter: w, padding: bytes.Repeat([]byte{' '}, spaces)}
		next.ServeHTTP(writer, r)
		writer.pad()
	}
}

type padWriter struct {
	http.ResponseWriter
	padding []byte
}

func (w *padWriter) WriteHeader(status int) {
	if length, err := strconv.Atoi(w.Header().Get("Content-Length")); err == nil {
		w.Header().Set("Content-Length", strconv.Itoa(length+len(w.padding)))
	}
	w.ResponseWriter.WriteHeader(status)
	if strings.Contains(w.Header().Get("Content-Type"), "json") {
		w.pad()
	}
}

func (w *padWriter) pad() {
	_, _ = w.Write(w.padding) // the drip keeps the error
	w.padding = nil
}
