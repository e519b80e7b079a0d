package view

import (
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/retry"
)

const acked = "TCP ACKed"

// Note is a few words beside a span.
type Note struct {
	Tone tone
	Text string
}

// notesOf says what happened in a span. What a span shares with its phases or its caller is said
// once, where it tells most.
func notesOf(r traces.Row) []Note {
	var notes []Note
	add := func(applies bool, t tone, text string) {
		if applies {
			notes = append(notes, Note{t, text})
		}
	}
	attempt, arrival := r.Kind == trace.SpanKindClient, r.Kind == trace.SpanKindServer
	if r.Blamed() {
		add(true, bad, "◄ "+describeTimeout(*r.Timeout))
		add(r.AllAcked && r.Phase == phase.Server, faint, acked)
		return notes
	}
	add(reused(r), faint, "reused")
	add(r.Attributes[tracing.Hedge] == "true", notable, "hedge")
	add(r.Fault != "", caution, "fault: "+string(r.Fault))
	notes = append(notes, answerNotes(r)...)
	if t := r.Timeout; t != nil && t.Clock == phase.ClockDeadline {
		add(r.Remaining > 0 && r.Remaining < t.Limit-t.Limit/10, plain, "had "+Duration(r.Remaining)+" left")
	}
	add(r.Timeout != nil && r.Status == 0, bad, "timed out")
	add(r.Timeout != nil && r.Status != 0, bad, "then timed out")
	add(r.Cancel != "" && arrival, faint, describeCancel(r))
	overtaken := r.Cancel == retry.ErrOvertaken.Error()
	add(overtaken && attempt, faint, "canceled: another attempt won")
	add(r.Cancel != "" && !overtaken && !arrival && r.Phase == "" && (r.Cancel != "crash" || r.Name != tracing.Background), faint, "canceled")
	add(r.Cancel == "crash" && r.Name == tracing.Background, faint, describeCancel(r))
	add(r.PacketsLost > 0, caution, Count(r.PacketsLost, "packet lost", "packets lost"))
	add(r.AnswerTo != "", bad, "read the answer to "+truncate(sanitize(r.AnswerTo), 20))
	add(r.HiddenResends > 0, caution, Count(r.HiddenResends, "hidden resend", "hidden resends"))
	add(r.Wasted > report.WasteThreshold, caution, "worked on for "+Duration(r.Wasted))

	// An effect is shown on the span that had it and on the outermost request that led to it.
	outermost := (attempt && r.Service == shop.Loadgen) || (arrival && r.Depth == 0)
	if outermost || r.Name == tracing.CreateOrder || r.Name == tracing.ReplayOrder {
		orders := effectNotes(r.Orders)
		if unconfirmed := r.Status/100 != 2 || r.Failed; outermost && unconfirmed && len(orders) > 0 {
			orders[0].Text = "yet " + orders[0].Text
		}
		notes = append(notes, orders...)
	}
	if outermost || r.Name == tracing.CreateCharge || r.Name == tracing.ReplayCharge {
		notes = append(notes, effectNotes(r.Charges)...)
	}
	add(r.Belief != "" && r.Name == tracing.PlaceOrder, beliefTone(r.Belief), describeBelief(r))
	for _, finding := range r.Findings {
		add(true, bad, crossMark+" "+string(finding))
		add(finding == report.Lost && r.Attributes[tracing.AuditDetail] == "", plain, "the confirmed order is not theirs")
	}
	add(r.Attributes[tracing.AuditDetail] != "", plain, truncate(sanitize(r.Attributes[tracing.AuditDetail]), 60))
	add(r.Attributes[tracing.AuditOrders] != "", plain, "ledger: "+truncate(sanitize(r.Attributes[tracing.AuditOrders]), 60))
	add(r.Attributes["backoff.retry_after"] == "true", plain, "as Retry-After asked")
	return notes
}

// reused reports a connect phase that found its connection open.
func reused(r traces.Row) bool {
	return r.Phase == phase.Connect && r.Attributes["connection.reused"] == "true"
}

// answerNotes give a request's status, and how it failed if not by a timeout.
func answerNotes(r traces.Row) []Note {
	var notes []Note
	status := strconv.Itoa(r.Status)
	if r.Status != 0 {
		notes = append(notes, Note{statusTone(r.Status), strings.TrimSpace(status + " " + string(r.Problem))})
	}
	switch {
	case r.Timeout != nil || r.ErrorType == "" || r.ErrorType == status || r.Kind == trace.SpanKindServer:
		return notes
	case r.Phase != "":
		return append(notes, Note{bad, "◄ failed here"})
	default:
		return append(notes, Note{bad, strings.ReplaceAll(r.ErrorType, "_", " ")})
	}
}

// describeTimeout names the limit that fired, as in "the 1 s response timeout fired".
func describeTimeout(t traces.Timeout) string {
	limit, name := decimal(t.Limit.Seconds(), 3)+" s", string(t.Clock)+" timeout"
	if t.Limit < time.Second {
		limit = decimal(1000*t.Limit.Seconds(), 3) + " ms"
	}
	switch {
	case t.Clock == phase.ClockDeadline:
		name = "deadline"
	case t.Clock == phase.ClockPhase && t.Phase == phase.Server:
		name = "response timeout"
	case t.Clock == phase.ClockPhase:
		name = string(t.Phase) + " timeout"
	}
	return "the " + limit + " " + name + " fired"
}

func describeCancel(r traces.Row) string {
	switch r.Cancel {
	case "caller-left":
		return "caller left"
	case "inherited-deadline":
		return "caller's deadline passed"
	case "crash":
		return "process died"
	case "sealed":
		return "round ended"
	default:
		return "canceled: " + r.Cancel
	}
}

func describeBelief(r traces.Row) string {
	if r.Belief == report.Confirmed || r.Stop == "" {
		return string(r.Belief)
	}
	return string(r.Belief) + ": " + DescribeStop(r.Stop)
}

// effectNotes names the first few different effects, and counts the rest.
func effectNotes(effects []traces.Effect) []Note {
	const named = 3
	var notes []Note
	seen := map[traces.Effect]bool{}
	for _, e := range effects {
		if !seen[e] && len(seen) < named {
			t := notable
			if e.Outcome == shop.Replayed {
				t = good
			}
			notes = append(notes, Note{t, e.String()})
		}
		seen[e] = true
	}
	if len(seen) > named {
		notes = append(notes, Note{notable, "and " + Number(len(seen)-named) + " more"})
	}
	return notes
}

func statusTone(status int) tone {
	if status >= 400 {
		return bad
	}
	return plain
}

func beliefTone(b report.Belief) tone {
	if b == report.Confirmed {
		return good
	}
	return caution
}
