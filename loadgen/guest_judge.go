package loadgen

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/report/tally"
	"github.com/retrylab/retrylab/internal/shop"
)

// guestCall is the gateway's record of one reference.
type guestCall struct {
	tally.GuestRecord
	reference int
	// incomplete means that the record lacks requests that reached the services.
	incomplete bool
	// resent means that the judge found an unsafe resend in it.
	resent bool
}

func guestCalls(count int, gateway tally.Tally) []guestCall {
	calls := make([]guestCall, count)
	for i := range calls {
		record := gateway.References[i+1]
		slices.SortStableFunc(record.Requests, func(a, b tally.GuestRequest) int { return cmp.Compare(a.BeganMs, b.BeganMs) })
		calls[i] = guestCall{GuestRecord: record, reference: i + 1, incomplete: record.Cut || gateway.Partial}
	}
	return calls
}

func (c guestCall) open() bool {
	return slices.ContainsFunc(c.Requests, func(r tally.GuestRequest) bool { return r.Open })
}

// judgeGuest fills in the lane's findings. With gaps, any call may have had more attempts than are recorded.
func judgeGuest(l *report.Lane, calls []guestCall, gaps bool) judge.Result {
	uniqueReference := l.Settings.Orders.UniqueReference
	asked := make([]judge.Call, len(calls))
	for i, c := range calls {
		asked[i] = judge.Call{ID: i, Method: http.MethodPost, Incomplete: gaps || c.incomplete || c.open()}
		for _, request := range c.Requests {
			if uniqueReference {
				request.Key = strconv.Itoa(c.reference)
			}
			asked[i].Attempts = append(asked[i].Attempts, attemptOf(request))
		}
	}
	result := judge.Client(asked, judge.Options{MustResolve: true})
	l.Tested, l.Untested = result.Tested, result.Untested
	if i := slices.Index(l.Tested, judge.UnsafeResend); i >= 0 && uniqueReference { // any key would have done
		l.Tested, l.Untested = slices.Delete(l.Tested, i, i+1), slices.Insert(l.Untested, 0, judge.UnsafeResend)
	}
	for _, f := range result.Findings {
		found := report.GuestFinding{Rule: f.Rule, Verdict: f.Verdict, Detail: f.Detail, Advice: f.Advice, Lesson: f.Rule.Lesson()}
		for _, evidence := range f.Evidence {
			c := &calls[evidence.Call]
			found.References, c.resent = append(found.References, c.reference), c.resent || f.Rule == judge.UnsafeResend
		}
		for _, index := range f.Evidence[0].Attempts {
			found.Evidence = append(found.Evidence, calls[f.Evidence[0].Call].Requests[index].GuestAttempt)
		}
		l.Findings = append(l.Findings, found)
	}
	return result
}

func attemptOf(r tally.GuestRequest) judge.Attempt {
	duration := func(ms float64) time.Duration { return time.Duration(ms * float64(time.Millisecond)) }
	a := judge.Attempt{
		Began: duration(r.BeganMs), Ended: duration(r.EndedMs), Key: r.Key, Body: r.Body, Lookup: r.Lookup, Found: r.Found,
		Status: r.Status, RetryAfter: duration(float64(r.RetryAfterMs)), Final: r.Code == shop.KeyReused,
	}
	switch {
	case r.Open: // nothing is known yet of how it ends
		a.End, a.Ended = judge.Broken, a.Began
	case r.HungUp:
		a.End = judge.HungUp
	case r.Status == 0:
		a.End = judge.Broken
	}
	return a
}

// whyDuplicated excuses a guest that kept its key from a store that did not.
func (c guestCall) whyDuplicated(orders lane.Orders) (cause string, excused bool) {
	flaw := ""
	if orders.Idempotency != lane.Atomic {
		flaw = "the store (idempotency: " + string(orders.Idempotency) + ") can place one key twice"
	} else if ttl := time.Duration(orders.KeyTTL); ttl < shop.KeyTTL {
		flaw = "the store forgets a key after " + ttl.String()
	}
	switch {
	case c.resent:
		return "Its attempts did not share one key, so a repeat looked like a new order.", false
	case c.incomplete || flaw == "":
		return "The gateway's record does not show why.", flaw != ""
	case c.Count == 1:
		return "The client sent it once. The gateway repeated it, and " + flaw + ".", true
	default:
		return "The client sent nothing unsafe, but " + flaw + ".", true
	}
}

// whyMissing excuses a guest that the scenario did not allow to place the order.
func (c guestCall) whyMissing(services lane.Services) (cause string, excused bool) {
	var last tally.GuestRequest
	for _, request := range c.Requests {
		if !request.Lookup {
			last = request
		}
	}
	injected, blocked := last.Detail == fault.StatusDetail, whyBlocked(services, c.reference)
	switch refused := attemptOf(last).RefusedForGood(); {
	case refused && injected:
		return "A fault refused it for good, with " + strconv.Itoa(last.Status) + ".", true
	case blocked != "" && c.Count > 1:
		return blocked, true
	case c.incomplete:
		return "The gateway's record does not show why.", false
	case c.Count == 0:
		return "No attempt reached the gateway.", false
	case c.open():
		return "An attempt is still at work.", false
	case last.Code == shop.KeyReused: // its detail names an order, which would give each reference a cause of its own
		return "Its key had already placed another order.", false
	case refused:
		return "The request was refused with " + strconv.Itoa(last.Status) + " " + string(last.Code) + ": " + last.Detail + ".", false
	case last.Status/100 == 2:
		return "The answer was a success, but the ledger has no order with this reference.", false
	default:
		return "The client stopped before an attempt had placed the order. Keep trying, with pauses and the same key, until the answer is 200 or 201.", false
	}
}
