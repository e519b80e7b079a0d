package view

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing"
	"github.com/retrylab/retrylab/phase"
)

// readAttempt reads a request as its sender saw it. A library or a proxy may have made several arrivals of it.
func (r *stepReader) readAttempt(attempt *span) {
	var last *span
	for _, child := range attempt.children {
		if child.isArrival() {
			r.readArrival(child, attempt, last != nil)
			last = child
		}
	}
	r.readAll(slices.DeleteFunc(slices.Clone(attempt.children), (*span).isArrival))
	if sent := attempt.phase(phase.Server); last == nil && sent != nil {
		request := r.request(attempt, calleeOf(attempt.Service), sent.Offset, false)
		if request.Lost = attempt.Status == 0; request.Lost {
			request.Sentence += " No span shows that it arrived."
		}
		r.add(request)
	}
	if lost := attempt.PacketsLost; lost > 0 {
		packets := Count(lost, "packet", "packets")
		r.add(Step{Kind: WaitStep, At: attempt.end(), From: attempt.Service, Tone: caution, Label: packets + " lost", Sentence: "The connection lost " + packets + " during this attempt."})
	}
	if intent, _, other := strings.Cut(truncate(sanitize(attempt.AnswerTo), 20), "/"); other {
		r.add(Step{
			Kind: FailureStep, At: headersAt(attempt), From: attempt.Service, Tone: bad,
			Label: "reads an old reply", Sentence: subject(attempt.Service) + " reads the reply to an earlier request, of purchase " + intent + ".",
		})
	} else if status := strconv.Itoa(attempt.Status); attempt.Status != 0 && (last == nil || last.Status != attempt.Status) {
		r.add(Step{
			Kind: WaitStep, At: headersAt(attempt), From: attempt.Service, Tone: statusTone(attempt.Status),
			Label: "gets " + status, Sentence: subject(attempt.Service) + " gets " + status + ", from a sender that left no span.",
		})
	}
	if body := attempt.phase(phase.BodyRead); body != nil && body.Duration >= notableWait && !body.Failed && body.Cancel == "" {
		r.add(Step{Kind: WaitStep, At: body.end(), From: attempt.Service, Label: "body complete", Sentence: subject(attempt.Service) + " has the whole body."})
	}
	r.readFailure(attempt)
}

func (r *stepReader) readFailure(attempt *span) {
	step := Step{Kind: FailureStep, At: attempt.end(), From: attempt.Service, Tone: bad}
	switch timeout := attempt.Timeout; {
	case timeout != nil:
		step.Label, step.Sentence = "timeout after "+Duration(attempt.Duration), describeTimeout(*timeout)
		if timeout.Clock == phase.ClockDeadline {
			step.Label = "deadline passed"
		}
	case attempt.Cancel != "" && attempt.Service == shop.Loadgen: // a service's only follows its caller's
		step.Tone, step.Label, step.Sentence = faint, "canceled", "it is canceled"
	case attempt.ErrorType != "" && attempt.ErrorType != strconv.Itoa(attempt.Status):
		step.Label = strings.ReplaceAll(attempt.ErrorType, "_", " ")
		step.Sentence = step.Label
	default:
		return
	}
	step.Sentence = subject(attempt.Service) + "'s attempt ends: " + step.Sentence + "."
	if attempt.phase(phase.PoolWait) != nil && attempt.phase(phase.Server) == nil {
		step.Sentence += " The request was never sent."
	}
	r.add(step)
}

// readArrival reads a request as its receiver saw it. attempt is nil if the sender's span is not here.
func (r *stepReader) readArrival(arrival, attempt *span, resent bool) {
	request := r.request(arrival, arrival.Service, arrival.Offset, resent)
	if request.Lost = arrival.Fault == fault.DropRequest || arrival.Fault == fault.StaleConnection; request.Lost {
		request.Sentence += " It is lost on the way."
		r.add(request)
		return
	}
	r.add(request)
	r.readAll(arrival.children)
	done := arrival.end()
	if arrival.Cancel == "crash" {
		r.add(crashIn(arrival))
	} else if reply, made := replyOf(arrival, attempt); made {
		r.add(reply)
		done = reply.At
	}
	r.handled = append(r.handled, handling{arrival.Service, arrival.Offset, done})
}

func crashIn(s *span) Step {
	return Step{Kind: FailureStep, At: s.end(), From: s.Service, Tone: bad, Label: "crash", Sentence: subject(s.Service) + " crashes."}
}

func (r *stepReader) request(s *span, to shop.Service, at time.Duration, resent bool) Step {
	step := Step{Kind: RequestStep, At: at, From: callerOf(to), To: to}
	if !strings.HasPrefix(s.Name, "POST") {
		step.Label, step.Sentence = "look order up", "The order is looked up."
		return step
	}
	noun := "order"
	if to == shop.Payments {
		noun = "charge"
	}
	step.Key, step.Label, step.Sentence = r.keyName(s.Attributes[tracing.Key], to), noun, "The "+noun+" is sent"
	path, _, namedResend := strings.Cut(s.path(), "r")
	if path != "" {
		step.Label, step.Sentence = "#"+path+" "+noun, "Attempt "+path+" sends the "+noun
	}
	if resent || namedResend {
		step.Label, step.Sentence = "#"+path+" resent", "A library or a proxy sends the "+noun+" of attempt "+path+" again"
	}
	if step.Key == "" {
		step.Sentence += " with no key."
	} else {
		step.Sentence += " with the key " + step.Key + "."
	}
	return step
}

// replyOf reports false if the receiver never had a reply to send.
func replyOf(arrival, attempt *span) (reply Step, made bool) {
	reply = Step{Kind: ReplyStep, At: arrival.end(), From: arrival.Service, To: callerOf(arrival.Service)}
	if arrival.Status != 0 && attempt != nil && attempt.AnswerTo != "" {
		reply.Lost, reply.Tone = true, bad
		reply.Label, reply.Sentence = "reply unread", "The reply to this request stays in the connection, unread."
		return reply, true
	}
	if arrival.Status != 0 && (attempt == nil || attempt.Status != 0) {
		reply.Label, reply.Tone = describeReply(arrival)
		reply.Problem = string(arrival.Problem)
		if attempt != nil {
			reply.At = min(reply.At, headersAt(attempt))
			if body := attempt.phase(phase.BodyRead); body != nil && (body.Failed || body.Duration >= notableWait) {
				reply.Label, reply.Tone = strconv.Itoa(arrival.Status)+" headers", plain
			}
		}
		reply.Sentence = "The reply reaches " + object(reply.To) + ": " + reply.Label + "."
		return reply, true
	}
	if reply.At, made = replyReadyAt(arrival); !made {
		return Step{}, false
	}
	reply.Lost, reply.Tone = true, bad
	reply.Label, reply.Sentence = "reply lost", "The reply never reaches "+object(reply.To)+"."
	if arrival.Wasted > 0 || attempt != nil && attempt.end() < reply.At {
		reply.Label, reply.Sentence = "reply too late", "The reply is ready, but "+object(reply.To)+" has stopped waiting."
	} else if arrival.Status != 0 && (attempt.Timeout != nil || attempt.Cancel != "") { // it may only have been slow
		reply.Label, reply.Sentence = "reply not read", "The reply is sent, but "+object(reply.To)+" stops waiting without having read it."
	}
	return reply, true
}

// replyReadyAt is when the work for a request was done. It goes by the work's own spans, so it
// also serves where no span names a fault.
func replyReadyAt(arrival *span) (at time.Duration, done bool) {
	at, done = arrival.Offset, arrival.Status != 0 || arrival.Fault == fault.DropResponse || arrival.Fault == fault.Reset
	for _, child := range arrival.children {
		at = max(at, child.end())
		if child.Cancel != "" || child.isStore() || child.isAttempt() {
			done = child.Cancel == ""
		}
	}
	return at, done && arrival.Cancel != "inherited-deadline"
}

func headersAt(attempt *span) time.Duration {
	return cmp.Or(attempt.phase(phase.Server), attempt).end()
}

func describeReply(arrival *span) (string, tone) {
	status, effects := strconv.Itoa(arrival.Status), arrival.Orders
	if arrival.Service == shop.Payments {
		effects = arrival.Charges
	}
	switch {
	case arrival.Status/100 != 2:
		return strings.TrimSpace(status + " " + string(arrival.Problem)), statusTone(arrival.Status)
	case arrival.Status == http.StatusAccepted: // whatever was committed came later
		return status + " accepted", plain
	case len(effects) == 0:
		return status, plain
	default:
		return effects[len(effects)-1].String(), good
	}
}
