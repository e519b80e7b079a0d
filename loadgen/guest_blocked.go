package loadgen

import (
	"fmt"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
)

// whyBlocked says why no retry can be expected to place a reference, or returns "".
func whyBlocked(services lane.Services, reference int) string {
	const nearlyAll = 0.01 // the quantile that stands for the least of a distribution
	delays := map[shop.Service]time.Duration{}
	for _, f := range services.Faults {
		always := f.Enabled && f.Probability >= 1 && f.First == 0 && f.From == 0 && f.Until == 0 && (f.Intent == 0 || f.Intent == reference)
		if !always || f.At == shop.Payments { // an order is stored before it is charged
			continue
		}
		if f.Kind == fault.DropRequest || f.Kind == fault.Status {
			return "A fault stops every attempt for it."
		}
		if delay, ok := f.Action.(fault.Delaying); ok {
			delays[f.At] += delay.Delay(nearlyAll)
		}
	}
	gateway, delay := services.Gateway, delays[shop.Gateway]+delays[shop.Orders]
	behindGateway := delays[shop.Orders] + services.Orders.Work.Quantile(nearlyAll)
	outlasts := func(wait time.Duration, limit lane.Limit) bool { return limit > 0 && wait >= time.Duration(limit) }
	for _, limit := range []lane.Limit{gateway.Timeouts.Server, gateway.Timeouts.Attempt, gateway.Deadline} {
		// A delay in front of the gateway uses none of its time, but a client need not be more patient than the gateway is.
		if delay > 0 && (outlasts(behindGateway, limit) || (limit == gateway.Deadline && outlasts(delay, limit))) {
			return fmt.Sprintf("A fault delays every attempt for it by %s, and the gateway itself waits only %s for an order.",
				delay.Round(time.Millisecond), time.Duration(limit))
		}
	}
	return ""
}
