package view

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/tune"
	"github.com/retrylab/retrylab/internal/tune/model"
)

// noticeableLoss is a difference in mean success that the fresh seeds do not give by chance.
const noticeableLoss = 0.002

// findingList collects sentences.
type findingList []Note

func (f *findingList) add(t tone, format string, values ...any) {
	*f = append(*f, Note{t, fmt.Sprintf(format, values...)})
}

func tuneFindings(a *tune.Answer) []Note {
	var f findingList
	switch {
	case a.Contradicted():
		f.contradictions(a)
	case a.Met:
		f.winner(a)
	case a.Shortfall != nil:
		f.shortfall(a)
	}
	if workers, mean := a.Lanes[0].Services.Orders.Workers, a.Lanes[0].Services.Orders.Work.Mean(); workers != lane.Unlimited && mean < 10*model.UsualOverhead {
		f.add(caution, "The lab's own commit holds a worker for about %s more, which is much beside this work. The model includes it.", Duration(model.UsualOverhead))
	}
	var others []string
	for _, l := range a.Lanes {
		if !reflect.DeepEqual(l.Services, a.Lanes[0].Services) {
			others = append(others, l.Name)
		}
	}
	if len(others) > 0 {
		f.add(plain, "The search changes only the first lane's client. These lanes also differ in their services or faults: %s.", strings.Join(others, ", "))
	}
	for _, note := range a.Notes {
		f.add(caution, "%s", note)
	}
	for _, reason := range a.Spoiled {
		f.add(caution, "The machine disturbed the real run: %s.", reason)
	}
	return f
}

func (f *findingList) contradictions(a *tune.Answer) {
	for _, l := range a.Lanes {
		if l.Contradicts() {
			expected := tune.Prediction{Range: l.Plausible}
			f.add(bad, "%s had %s at a load of %s. In 99.9%% of rounds the model has %s, at %s.", l.Name,
				successText(l.Measured.Success), loadText(l.Measured.Load), successCell(expected)[1], loadCell(expected)[1])
		}
	}
}

func (f *findingList) winner(a *tune.Answer) {
	best := a.Lanes[0]
	if best.Predicted.SuccessLow < a.Goal.Success || best.Predicted.LoadHigh > a.Goal.MaxLoad {
		f.add(caution, "It meets the goal on average. A single round of %s purchases may miss it by chance.", Number(a.Load.Intents()))
	}
	f.add(plain, "It is back to its usual success %s after an outage of %s: %s, against %s with no outage.",
		seconds(tune.RecoveryLimit), seconds(tune.OutageLength), ranged(successCell(best.Recovery.After)), successText(best.Recovery.Usual.Success))
	if a.BrownOutWaived {
		f.add(caution, "That holds for a stall and for 503s. After %s the service needs longer even with no retries, so no policy was held to that.", describeOutage(tune.BrownOut))
	}
	if a.Utilization > 1 {
		f.add(caution, "The workers cannot do all the work that is asked for. The goal is met only because slow requests are given up, or because the round is short.")
	} else if a.Utilization >= 0.9 {
		f.add(caution, "The workers have little or nothing to spare. Tune again for the most traffic that you expect.")
	}
	if best.Recovery.Usual.SuccessHigh < a.Goal.Success {
		f.add(caution, "Under a lasting load it stays below the goal. Lengthen the file's duration to tune for that.")
	}
	switch sticky := ranged(successCell(best.Sticky)); {
	case !model.Varies(a.Lanes[0].Services):
	case a.Goal.MetBy(best.Sticky.Figures):
		f.add(plain, "It also meets the goal if a slow purchase is slow on every attempt, with %s.", sticky)
	default:
		f.add(caution, "It counts on a new attempt being faster. If a slow purchase is slow on every attempt, it has %s at a load of %s, "+
			"and misses the goal. Check in your traces which is true.", sticky, ranged(loadCell(best.Sticky)))
	}
	today := a.Lanes[slices.IndexFunc(a.Lanes, func(l tune.Lane) bool { return !l.Proposed })]
	if !a.Goal.MetBy(best.Sticky.Figures) && model.Varies(best.Services) && best.Sticky.Success < today.Sticky.Success-noticeableLoss {
		f.add(caution, "In that case it is worse than %s, which has %s.", today.Name, ranged(successCell(today.Sticky)))
	}
	if cutsWorkShort(best) {
		f.add(caution, "It assumes that the service stops work when an attempt times out, which frees the key for the retry. "+
			"If yours goes on, tune again with `on-cancel: finish` for orders and `propagate: false` for the client.")
	}
	if today.Client.Key != lane.KeyPerIntent {
		f.add(caution, "It keeps one key for each purchase, which %s does not.", today.Name)
	}
}

// cutsWorkShort reports a policy that retries work which is still running, at a service that then drops it.
func cutsWorkShort(l tune.Lane) bool {
	orders := l.Services.Orders
	cuts := func(timeout lane.Limit) bool {
		return timeout > 0 && time.Duration(timeout) < orders.Work.Quantile(0.999)
	}
	stops := orders.OnCancel == lane.Abandon || (l.Client.Propagate && l.Services.Gateway.Propagate)
	return l.Client.Attempts > 1 && stops && (cuts(l.Client.Timeouts.Attempt) || cuts(l.Client.Timeouts.Server))
}

func (f *findingList) shortfall(a *tune.Answer) {
	s, best, workers := a.Shortfall, a.Lanes[0], a.Lanes[0].Services.Orders.Workers
	switch r := best.Recovery; {
	case !a.Goal.MetBy(best.Predicted.Figures):
	case r.Outage == "":
		f.add(bad, "The nearest policy meets the goal only in the file's round. Under a lasting, steady load it has %s.", ranged(successCell(r.Usual)))
	default:
		f.add(bad, "The nearest policy meets the goal, but %s after %s it is still at %s, against %s with no outage.",
			seconds(tune.RecoveryLimit), describeOutage(r.Outage), ranged(successCell(r.After)), successText(r.Usual.Success))
	}
	switch {
	case s.Workers > 0 && s.Pool > 0:
		f.add(strong, "There are too few workers and connections. %s workers would do, with pools of %s at the client and the gateway.", Number(s.Workers), Number(s.Pool))
	case s.Workers > 0:
		f.add(strong, "The workers have too little to spare: the work alone takes %.0f%% of what they can do. %s workers would do, in place of %s.",
			100*a.Utilization, Number(s.Workers), Number(int(workers)))
	case s.Pool > 0:
		f.add(strong, "Requests wait for connections. Pools of %s at the client and the gateway would do.", Number(s.Pool))
	case s.Unlimited != nil:
		f.add(strong, "More workers or connections would not be enough: with plenty of both, the nearest policy has %s. "+
			"What remains is the work's own latency, the faults, and the limits on time and load.", ranged(successCell(*s.Unlimited)))
	}
	if s.Heavier != nil {
		f.add(strong, "More load would do: a policy has %s at a load of %s. Raise --max-load to allow it.", ranged(successCell(*s.Heavier)), ranged(loadCell(*s.Heavier)))
	}
}

func describeOutage(o tune.Outage) string {
	switch o {
	case tune.BrownOut:
		return fmt.Sprintf("%s in which the work takes %d times as long", seconds(tune.OutageLength), tune.BrownOutFactor)
	case tune.Stall:
		return seconds(tune.OutageLength) + " in which every request is held up"
	default:
		return seconds(tune.OutageLength) + " of 503s"
	}
}

func seconds(d time.Duration) string { return fmt.Sprintf("%v s", d.Seconds()) }
