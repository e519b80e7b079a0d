package view

import (
	"fmt"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/phase"
)

// Each function here gives one clause of a lane's sentence, or "" if the lane gives no cause for it.

// notableLoad is in calls an intent.
const notableLoad = 1.75

// notableWaitMs is a median wait that a customer would remark on.
const notableWaitMs = 1000

func aftermath(l report.Lane) string {
	switch sum, _ := l.Aftermath(); {
	case sum.Intents == 0:
		return ""
	case 10*sum.Confirmed < sum.Intents:
		return "the lane stayed down after the fault had ended"
	case 4*sum.Confirmed > 3*sum.Intents:
		return "the lane was up again after the fault"
	default:
		return ""
	}
}

func resends(l report.Lane) string {
	hidden := l.Arrivals.Gateway - l.Attempts
	if hidden <= 0 {
		return ""
	}
	return "the gateway got " + Count(hidden, "request", "requests") + " more than the client's attempts"
}

func lookups(l report.Lane) string {
	if l.Lookups == 0 {
		return ""
	}
	return "the client made " + Count(l.Lookups, "lookup", "lookups") + " by reference instead of retrying blindly"
}

func recovery(l report.Lane) string {
	switch {
	case l.RecoveryCalls == 0:
		return ""
	case l.Pending == 0:
		return "recovery got every order paid, in " + Count(l.RecoveryCalls, "call", "calls")
	default:
		return "recovery made " + Count(l.RecoveryCalls, "call", "calls")
	}
}

func shed(l report.Lane) string {
	if l.Shed == 0 {
		return ""
	}
	return Count(l.Shed, "request was", "requests were") + " refused at once for lack of room"
}

func unread(l report.Lane) string {
	if l.Settings.Client.ReadBody || l.Connections.Client == 0 {
		return ""
	}
	return "leaving bodies unread, the client opened " + Count(l.Connections.Client, "connection", "connections")
}

func wait(l report.Lane) string {
	if l.LatencyMs.P50 < notableWaitMs {
		return ""
	}
	return "the median wait was " + Milliseconds(l.LatencyMs.P50)
}

func replays(l report.Lane) string {
	if l.Replayed == 0 {
		return ""
	}
	if l.Lost > 0 { // the order that was replayed may be someone else's
		return Count(l.Replayed, "request", "requests") + " got an earlier order back"
	}
	return Count(l.Replayed, "repeat", "repeats") + " replayed an order instead of creating another"
}

func refusals(l report.Lane) string {
	if l.Answers.KeyReused == 0 {
		return ""
	}
	return Count(l.Answers.KeyReused, "request was", "requests were") + " refused for changing the order under an old key"
}

// held names what most often kept the client from an attempt that it had left.
func held(l report.Lane) string {
	switch most := max(l.Stops.Budget, l.Stops.Breaker, l.Stops.RetryAfter); most {
	case 0:
		return ""
	case l.Stops.Budget:
		return "an empty retry budget stopped " + Count(most, "customer's retry", "customers' retries")
	case l.Stops.Breaker:
		return "the open breaker turned " + Count(most, "customer", "customers") + " away"
	default:
		return Count(most, "customer", "customers") + " could not wait as long as Retry-After asked"
	}
}

// busiest names the service with the largest figure, and among equals the last in the chain.
func busiest(figures report.ByService) (service string, most int) {
	switch most = max(figures.Gateway, figures.Orders, figures.Payments); most {
	case figures.Payments:
		return "the payment service", most
	case figures.Orders:
		return "the order service", most
	default:
		return "the gateway", most
	}
}

func amplification(l report.Lane) string {
	service, calls := busiest(l.Arrivals)
	if float64(calls) < notableLoad*float64(l.Intents) {
		return ""
	}
	return fmt.Sprintf("%s took %s calls per customer", service, decimal(float64(calls)/float64(l.Intents), 1))
}

// notableWaste leaves out the moment that any service needs to notice a hang-up.
func notableWaste(l report.Lane, ms int) bool {
	return ms >= max(l.Intents, 1)*int(noticeMoment.Milliseconds())
}

func wasted(l report.Lane) string {
	service, ms := busiest(l.WastedMs)
	if !notableWaste(l, ms) {
		return ""
	}
	return service + " spent " + Milliseconds(ms) + " on work whose caller had left"
}

// timeouts names the phase that holds most of the timeouts of the hop that has most.
func timeouts(l report.Lane) string {
	hop, byPhase := "the client", l.Timeouts.Client
	if l.Timeouts.Gateway.Total() > byPhase.Total() {
		hop, byPhase = "the gateway", l.Timeouts.Gateway
	}
	if l.Timeouts.Orders.Total() > byPhase.Total() {
		hop, byPhase = "the order service", l.Timeouts.Orders
	}
	total := byPhase.Total()
	if total == 0 {
		return ""
	}
	clause := hop + " timed out " + Number(total) + " times"
	if hop == "the client" && byPhase.Server == total && l.Settings.Client.Protocol == lane.HTTP2 && l.Connections.Client == 0 {
		clause += " without losing a connection"
	}
	for _, p := range phase.Phases() {
		switch n := *byPhase.Of(p); {
		case n == 1 && total == 1:
			return hop + " timed out once, " + during(p)
		case n == total:
			return clause + ", always " + during(p)
		case 2*n > total:
			return clause + ", mostly " + during(p)
		}
	}
	return clause + ", in several phases"
}

func during(p phase.Phase) string {
	switch p {
	case phase.PoolWait:
		return "waiting for a free connection"
	case phase.Connect:
		return "while connecting"
	case phase.Server:
		return "waiting for the server"
	default:
		return "reading the body"
	}
}
