package proxy

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/fault"
)

// Line is what `retrylab proxy` prints for a request.
type Line struct {
	N      int       `json:"n"`
	Time   time.Time `json:"time"`
	Method string    `json:"method"`
	Path   string    `json:"path"`
	// Key is a digest: see Exchange.Key.
	Key            string       `json:"key,omitempty"`
	Faults         []fault.Kind `json:"faults"`
	Forwarded      bool         `json:"forwarded"`
	UpstreamStatus int          `json:"upstream_status,omitzero"`
	UpstreamError  string       `json:"upstream_error,omitempty"`
	Outcome        string       `json:"outcome"`
	Status         int          `json:"status,omitzero"`
	Milliseconds   float64      `json:"duration_ms"`
	TraceID        string       `json:"trace_id,omitempty"`
	Repeat         *Repeat      `json:"repeat,omitzero"`
}

// Outcome names the end of an exchange in JSON and on spans.
func Outcome(end judge.End) string {
	switch end {
	case judge.Answered:
		return "answered"
	case judge.HungUp:
		return "caller-left"
	case judge.Waiting:
		return "proxy-stopped"
	default:
		return "connection-closed"
	}
}

// Line describes an exchange that is done.
func (e *Exchange) Line() Line {
	return Line{
		N: e.N, Time: e.Began, Method: e.Method, Path: e.Path, Key: e.Key(), Faults: e.Faults,
		Forwarded: e.Forwarded, UpstreamStatus: e.UpstreamStatus, UpstreamError: e.UpstreamError,
		Outcome: Outcome(e.End), Status: e.Status, Milliseconds: float64(e.Ended.Sub(e.Began).Microseconds()) / 1000,
		TraceID: e.TraceID, Repeat: e.Repeat,
	}
}

func (l Line) String() string {
	parts := append(make([]string, 0, 8), l.Time.Format("15:04:05.000"), "#"+strconv.Itoa(l.N), l.Method+" "+l.Path)
	if l.Key != "" {
		parts = append(parts, "key "+l.Key[:6])
	} else if unsafeToRepeat(l.Method) {
		parts = append(parts, "no key")
	}
	parts = append(parts, l.result(), strconv.FormatFloat(l.Milliseconds, 'f', 1, 64)+" ms")
	for _, kind := range l.Faults {
		parts = append(parts, "fault "+string(kind))
	}
	if l.Repeat != nil {
		parts = append(parts, l.Repeat.String())
	}
	return strings.Join(parts, "  ")
}

// result says what the caller got, and what the upstream did if that is not the same.
func (l Line) result() string {
	caller := strconv.Itoa(l.Status)
	if l.Outcome != Outcome(judge.Answered) {
		caller = strings.ReplaceAll(l.Outcome, "-", " ")
	} else if l.Status == l.UpstreamStatus {
		return caller
	}
	switch {
	case l.UpstreamError != "":
		return caller + " (upstream: " + l.UpstreamError + ")"
	case l.UpstreamStatus != 0:
		return caller + " (upstream answered " + strconv.Itoa(l.UpstreamStatus) + ")"
	case l.Forwarded:
		return caller + " (upstream had not answered)"
	default:
		return caller + " (not forwarded)"
	}
}

func (r Repeat) String() string {
	how := "with no key in common"
	if r.NewKey {
		how = "under another key"
	}
	text := fmt.Sprintf("the write of #%d reached the upstream again %s", r.Of, how)
	if r.InDoubt {
		return "DUPLICATE? " + text
	}
	return text
}
