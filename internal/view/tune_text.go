package view

import (
	"fmt"
	"math"
	"strings"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/tune"
	"github.com/retrylab/retrylab/retry"
)

// Tuning is the answer of a search in words, for the terminal and for a page.
type Tuning struct {
	Title string
	Facts []string
	Chart TuneChart
	Rows  []TuneRow
	// Legend explains the columns.
	Legend string
	// Findings are what a reader should know about the best policy, or about why none will do.
	Findings []Note
	// Verdict is one word, and Reason a sentence.
	Verdict Note
	Reason  string
	// YAML and Go are empty unless a policy is recommended.
	YAML, Go string
}

// TuneRow is one lane. Each cell is a figure and its range.
type TuneRow struct {
	Mark, Name, Policy string
	// Cells are in the order of TuneColumns.
	Cells       [][2]string
	Contradicts bool
}

// TuneColumns are the titles of a row's cells.
func TuneColumns() []string {
	return []string{"success, model", "real", "load, model", "real", "if slow stays slow"}
}

// NewTuning puts an answer into words.
func NewTuning(a *tune.Answer) Tuning {
	t := Tuning{
		Title: fmt.Sprintf("Goal: %s of purchases confirmed within %s, at a load of at most %v",
			percent(a.Goal.Success), a.Goal.Within, a.Goal.MaxLoad),
		Facts: tuneFacts(a), Chart: newTuneChart(a),
		Legend: fmt.Sprintf("The model's figures are means over %s, with the range of 95%% of rounds. "+
			"\"If slow stays slow\" is the success when every attempt is as slow as its purchase's first.", Count(a.Rounds, "fresh seed", "fresh seeds")),
	}
	for i, l := range a.Lanes {
		success, load := [2]string{"-"}, [2]string{"-"}
		if l.Measured != nil {
			success[0], load[0] = successText(l.Measured.Success), loadText(l.Measured.Load)
		}
		t.Rows = append(t.Rows, TuneRow{
			Mark: laneMark(a, i), Name: l.Name, Policy: describePolicy(l.Client), Contradicts: l.Contradicts(),
			Cells: [][2]string{successCell(l.Predicted), success, loadCell(l.Predicted), load, successCell(l.Sticky)},
		})
	}
	t.Verdict, t.Reason = tuneVerdict(a)
	t.Findings = tuneFindings(a)
	if a.Met {
		t.YAML, t.Go = tune.YAML(a.Lanes[0].Client), tune.Go(a.Lanes[0].Client)
	}
	return t
}

func tuneFacts(a *tune.Answer) []string {
	orders := a.Lanes[0].Services.Orders
	facts := []string{fmt.Sprintf("%s, seed %d: %v purchases a second for %s. %s tried, on %s purchases in all.", a.Scenario, a.Seed,
		a.Load.Rate, a.Load.Duration, Count(a.PoliciesTried, "policy", "policies"), Number(int(a.IntentsSimulated)))}
	if work := orders.Work; work.Varies() {
		facts = append(facts, fmt.Sprintf("Work: median %s, p90 %s, p99 %s, p99.9 %s, mean %s.", Duration(work.Quantile(0.5)),
			Duration(work.Quantile(0.9)), Duration(work.Quantile(0.99)), Duration(work.Quantile(0.999)), Duration(work.Mean())))
	}
	if orders.Workers != lane.Unlimited {
		facts = append(facts, fmt.Sprintf("With no fault and no retry, the work takes %.0f%% of what %s can do.",
			100*a.Utilization, Count(int(orders.Workers), "worker", "workers")))
	}
	for _, f := range a.Lanes[0].Services.Faults {
		facts = append(facts, "Fault: "+DescribeFault(f))
	}
	return facts
}

// successText rounds down, so that a miss never reads as the goal.
func successText(share float64) string {
	return fmt.Sprintf("%.2f%%", math.Floor(1e4*share+1e-6)/100)
}

func loadText(load float64) string { return fmt.Sprintf("%.3f", load) }

func successCell(p tune.Prediction) [2]string {
	return [2]string{successText(p.Success), strings.TrimSuffix(successText(p.SuccessLow), "%") + " to " + successText(p.SuccessHigh)}
}

func loadCell(p tune.Prediction) [2]string {
	return [2]string{loadText(p.Load), loadText(p.LoadLow) + " to " + loadText(p.LoadHigh)}
}

func ranged(cell [2]string) string { return cell[0] + " (" + cell[1] + ")" }

func describePolicy(c lane.Client) string {
	parts := []string{Count(c.Attempts, "attempt", "attempts"), "deadline " + c.Deadline.String()}
	for _, limit := range []struct {
		name   string
		length lane.Limit
	}{{"timeout", c.Timeouts.Attempt}, {"response timeout", c.Timeouts.Server}, {"pool-wait timeout", c.Timeouts.PoolWait}} {
		if limit.length > 0 {
			parts = append(parts, limit.name+" "+limit.length.String())
		}
	}
	if c.Hedge != nil {
		parts = append(parts, "hedge after "+c.Hedge.After.String())
	}
	if backoff := "no backoff"; c.Attempts > 1 {
		if c.Backoff.Kind != retry.None {
			backoff = fmt.Sprintf("%s %s", c.Backoff.Kind, c.Backoff.Base)
		}
		parts = append(parts, backoff)
	}
	if c.Budget != nil {
		parts = append(parts, fmt.Sprintf("budget %d + %v", c.Budget.Tokens, c.Budget.Refill))
	}
	if c.Key != lane.KeyPerIntent {
		parts = append(parts, "key "+string(c.Key))
	}
	return strings.Join(parts, ", ")
}

func tuneVerdict(a *tune.Answer) (Note, string) {
	best := a.Lanes[0]
	figures := fmt.Sprintf("%s at a load of %s", successText(best.Predicted.Success), loadText(best.Predicted.Load))
	caveat := ""
	if !a.Goal.MetBy(best.Sticky.Figures) {
		caveat = fmt.Sprintf(" If slow stays slow, it has %s at %s.", successText(best.Sticky.Success), loadText(best.Sticky.Load))
	}
	switch {
	case a.Contradicted() && len(a.Spoiled) > 0:
		return Note{caution, "SPOILED"}, "The real run differs from the model, and the machine disturbed it. Nothing is recommended. Run it again on a quieter machine."
	case a.Contradicted():
		return Note{bad, "CONTRADICTED"}, "The real run differs from the model by more than chance. Nothing is recommended."
	case a.Interrupted && a.Met:
		return Note{caution, "INTERRUPTED"}, "The best policy so far meets the goal in the model, with " + figures + "."
	case a.Interrupted:
		return Note{caution, "INTERRUPTED"}, "No policy so far is known to meet the goal and recover from an outage. The nearest has " + figures + "."
	case a.Met && best.Measured == nil:
		return Note{good, "MET"}, "The best policy has " + figures + " in the model. It was not played on real sockets." + caveat
	case a.Met:
		return Note{good, "MET"}, "The best policy has " + figures + ", and the real run agrees with the model." + caveat
	case a.Goal.MetBy(best.Predicted.Figures):
		return Note{bad, "NOT MET"}, "No policy that was tried both meets the goal and recovers from an outage."
	default:
		return Note{bad, "NOT MET"}, "No policy that was tried meets the goal. The nearest has " + figures + "."
	}
}
