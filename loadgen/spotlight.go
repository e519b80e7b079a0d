package loadgen

import (
	"cmp"
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/retry"
)

// Spotlight chooses the intent whose traces best show how the lanes differ, among those for
// which usable is true in every lane. It returns its number, or 0 for none.
func (r *Result) Spotlight(usable func(*Intent) bool) int {
	best, bestScore := 0, 0
	duringFaults := intentsDuringFaults(r.Report.Lanes[0])
	across := make([]*Intent, len(r.Intents))
	for i := range slices.MinFunc(r.Intents, func(a, b []Intent) int { return len(a) - len(b) }) {
		for lane := range across {
			across[lane] = &r.Intents[lane][i]
		}
		if slices.ContainsFunc(across, func(intent *Intent) bool { return intent.span == nil || !usable(intent) }) {
			continue
		}
		if score := interest(across, across[0].Number > duringFaults); best == 0 || score > bestScore {
			best, bestScore = i+1, score
		}
	}
	return best
}

// intentsDuringFaults counts the intents that were due before the lane's faults had ended and it
// had had time to recover. That is all of them, unless it has faults and each has an end.
func intentsDuringFaults(l report.Lane) (count int) {
	const timeToRecover = 2 * time.Second
	var end time.Duration
	for _, f := range l.Settings.Faults {
		if f.Enabled && f.Until == 0 {
			return l.Intents
		} else if f.Enabled {
			end = max(end, time.Duration(f.Until))
		}
	}
	for _, at := range l.Timeline {
		if end == 0 || time.Duration(at.Second)*time.Second < end+timeToRecover {
			count += at.Intents
		}
	}
	return count
}

// outcome is how an intent ended, without the details that a reader would not tell apart.
type outcome struct {
	belief                   report.Belief
	stop                     retry.Stop
	orders, charges          int
	replayed, pending, found bool
	timedOut                 [4]bool
}

func outcomeOf(intent *Intent) outcome {
	f := outcome{
		belief: intent.Belief, stop: intent.Stop, orders: min(intent.Orders, 2), charges: min(intent.Charges, 2),
		replayed: intent.Replayed && intent.Orders < 2, pending: intent.Pending, found: len(intent.Findings()) > 0,
	}
	for phase, count := range intent.Timeouts {
		f.timedOut[phase] = count > 0
	}
	return f
}

// interest is highest where the lanes' outcomes differ and something went wrong. Among equals it
// prefers a remedy that worked, and then the fewest attempts, which draw the shortest waterfalls.
// Where every lane ends alike, it is the time that tells them apart. A difference that has outlasted
// the faults beats all of that.
func interest(across []*Intent, afterFaults bool) (score int) {
	outcomes, wrong := map[outcome]bool{}, 0
	for _, intent := range across {
		f, retried := outcomeOf(intent), intent.Attempts > 1
		outcomes[f] = true
		if f.found || f.pending {
			wrong++
		}
		if f.timedOut != [4]bool{} || retried || !intent.inLedger && !intent.accepted {
			score += 200
		}
		if retried && intent.inLedger {
			score += 100
		}
		if intent.OrderOf != 0 { // the timeout that led to it shows nothing wrong
			score += 500
		}
		score -= intent.Attempts
	}
	if len(outcomes) > 1 && afterFaults {
		score += 5000
	}
	if len(outcomes) == 1 {
		byLatency := func(a, b *Intent) int { return cmp.Compare(a.Latency, b.Latency) }
		gap := slices.MaxFunc(across, byLatency).Latency - slices.MinFunc(across, byLatency).Latency
		score += min(int(gap/(250*time.Millisecond)), 50)
	}
	return score + 1000*len(outcomes) + 500*min(wrong, 1) + 50*wrong
}
