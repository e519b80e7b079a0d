package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/view"
)

const (
	headlines = 3
	// Lanes differ if they are this share of the largest figure apart. A figure that no rule is about must differ more.
	notableContrast, starkContrast = 0.08, 0.5
	// noiseMs keeps a few milliseconds from counting as a difference.
	noiseMs = 1000
)

// headline is a figure that may stand large at the top of each lane.
type headline struct {
	label string
	// word is how a scenario's rules name it.
	word      string
	selection string
	harm, ms  bool
	value     func(*report.Lane) float64
}

const timeoutsLabel = "timeouts"

// candidates are in order of preference among equals.
func candidates() []headline {
	n := func(count func(*report.Lane) int) func(*report.Lane) float64 {
		return func(l *report.Lane) float64 { return float64(count(l)) }
	}
	finding := func(name, word string, harm bool) headline {
		s, _ := Select(name)
		return headline{label: s.Many, word: word, selection: name, harm: harm, value: n(s.Count)}
	}
	count := func(label, word string, of func(*report.Lane) int) headline {
		return headline{label: label, word: word, value: n(of)}
	}
	duration := func(label, word string, of func(*report.Lane) float64) headline {
		return headline{label: label, word: word, ms: true, value: of}
	}
	return []headline{
		finding("duplicates", "duplicates", true),
		finding("orphans", "orphans", true),
		finding("lost", "lost", true),
		finding("double-charges", "double_charges", true),
		finding("pending", "pending", true),
		count("calls to payments", "arrivals.payments", func(l *report.Lane) int { return l.Arrivals.Payments }),
		count("connections opened", "connections", func(l *report.Lane) int { return l.Connections.Client }),
		duration("wasted work", "wasted_ms", n(func(l *report.Lane) int { return max(l.WastedMs.Gateway, l.WastedMs.Orders, l.WastedMs.Payments) })),
		count(timeoutsLabel, "timeouts", func(l *report.Lane) int { return commonestTimeout(l).count(l) }),
		count("409 key-reused", "key_reused", func(l *report.Lane) int { return l.Answers.KeyReused }),
		count("409 in-progress", "in_progress", func(l *report.Lane) int { return l.Answers.InProgress }),
		count("lookups", "lookups", func(l *report.Lane) int { return l.Lookups }),
		finding("replays", "replayed", false),
		duration("last attempt", "last_attempt_ms", func(l *report.Lane) float64 { return l.LastAttemptMs.P50 }),
		count("confirmed", "confirmed", func(l *report.Lane) int { return l.Belief.Confirmed }),
		duration("median wait", "latency_ms.p50", func(l *report.Lane) float64 { return l.LatencyMs.P50 }),
		count("attempts", "attempts", func(l *report.Lane) int { return l.Attempts }),
		duration("p99 wait", "latency_ms.p99", func(l *report.Lane) float64 { return l.LatencyMs.P99 }),
		count("calls to orders", "arrivals.orders", func(l *report.Lane) int { return l.Arrivals.Orders }),
		count("calls to the gateway", "arrivals.gateway", func(l *report.Lane) int { return l.Arrivals.Gateway }),
		count("orders", "orders", func(l *report.Lane) int { return l.Orders }),
		count("shed", "shed", func(l *report.Lane) int { return l.Shed }),
	}
}

// chooseHeadlines goes by the lesson's first round, so that the choice holds still, and a figure
// that an edit has cured stays in sight as a zero. Only harm may push in later.
func chooseHeadlines(s *scenario.Scenario, first, latest *report.Report) []headline {
	var rules strings.Builder
	for _, l := range append([]scenario.Lane{{Expect: s.Expect}}, s.Lanes...) {
		for _, rule := range l.Expect {
			rules.WriteString(rule.Text + "\n")
		}
	}
	all, ranks := candidates(), map[string]rank{}
	for _, h := range all {
		ranks[h.label] = h.rank(first.Lanes, strings.Contains(rules.String(), h.word))
		if h.harm && ranks[h.label] == dull && h.rank(latest.Lanes, false) != dull {
			ranks[h.label] = newHarm
		}
	}
	slices.SortStableFunc(all, func(a, b headline) int { return cmp.Compare(ranks[b.label], ranks[a.label]) })
	return all[:headlines]
}

// rank says how well a figure shows a scenario's point.
type rank int

const (
	dull rank = iota
	basic
	differing
	ruled
	harmful
	ruledAndDiffering
	newHarm
)

func (h headline) rank(lanes []report.Lane, inRules bool) rank {
	least, most, kinds := h.value(&lanes[0]), 0.0, map[timeoutKind]bool{}
	for i := range lanes {
		least, most = min(least, h.value(&lanes[i])), max(most, h.value(&lanes[i]))
		kinds[commonestTimeout(&lanes[i])] = true
	}
	contrast := (most - least) / (most + noiseMs*float64(oneIf(h.ms)))
	if h.label == timeoutsLabel && len(kinds) > 1 {
		contrast = 1
	}
	switch {
	case most == 0:
		return dull
	case inRules && contrast > notableContrast:
		return ruledAndDiffering
	case h.harm:
		return harmful
	case inRules:
		return ruled
	case contrast > starkContrast:
		return differing
	case h.label == "confirmed" || h.label == "attempts" || h.label == "orders":
		return basic
	default:
		return dull
	}
}

func commonestTimeout(l *report.Lane) timeoutKind {
	return slices.MaxFunc(timeoutKinds(), func(a, b timeoutKind) int { return cmp.Compare(a.count(l), b.count(l)) })
}

func (h headline) figure(l *report.Lane, link linker) Figure {
	value := h.value(l)
	f := Figure{Label: h.label, Value: view.Number(int(value)), Zero: value == 0, Harm: h.harm && value > 0}
	if s, known := Select(h.selection); known && value == 1 {
		f.Label = s.One
	}
	if h.ms {
		f.Value, f.Unit, _ = strings.Cut(view.Milliseconds(value), " ")
	}
	if h.label == timeoutsLabel && value > 0 {
		kind := commonestTimeout(l)
		f.Label, h.selection = "timeouts in "+string(kind.phase), kind.name()
		if kind.hop != "client" {
			f.Label += ", at " + kind.hop
		}
	}
	f.Link = link(h.selection)
	return f
}
