package web

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/retry"
)

// Chart is one lane's seconds. Its paths count seconds across, and from 0 at the top to 100.
type Chart struct {
	Title string
	// Top is the value at the top edge, the same in every lane. It is empty if no lane has anything to show.
	Top    string
	Curves []Curve
}

// Curve is a line, or an area that stands on those before it.
type Curve struct {
	Name, Class string
	// Figure is the last second's value on a live chart, and else the sum of a count.
	Figure string
	Path   string
	Line   bool
}

type series struct {
	name, class string
	line        bool
	of          func(report.Sample) float64
}

type chartKind struct {
	title  string
	ms     bool
	series []series
}

func chartKinds() []chartKind {
	timeouts, gaveUp := chartKind{title: "Timeouts"}, chartKind{title: "Gave up"}
	for _, p := range phase.Phases() {
		var names []report.Name
		for _, caller := range report.Callers() {
			names = append(names, report.TimeoutName(caller, p))
		}
		timeouts.series = append(timeouts.series, series{name: string(p), class: "phase-" + string(p), of: sumOf(names...)})
	}
	for _, stop := range retry.Stops() {
		if stop != retry.StopConfirmed {
			gaveUp.series = append(gaveUp.series,
				series{name: view.DescribeStop(stop), class: "stop-" + string(stop), of: sumOf(report.StopName(stop))})
		}
	}
	return []chartKind{
		{title: "Purchases", series: []series{
			{"confirmed", "confirmed", false, sumOf("stops.confirmed")},
			{"begun", "begun", true, sumOf("intents")},
		}},
		{title: "Load", series: []series{
			{"gateway", "service-gateway", true, sumOf("arrivals.gateway")},
			{"orders", "service-orders", true, sumOf("arrivals.orders")},
			{"payments", "service-payments", true, sumOf("arrivals.payments")},
		}},
		{title: "Wait", ms: true, series: []series{
			{"median", "median", false, func(s report.Sample) float64 { return s.Latency.P50 }},
			{"p99", "p99", true, func(s report.Sample) float64 { return s.Latency.P99 }},
		}},
		timeouts, gaveUp,
	}
}

func sumOf(names ...report.Name) func(report.Sample) float64 {
	return func(s report.Sample) (sum float64) {
		for _, name := range names {
			sum += float64(s.Counts[name])
		}
		return sum
	}
}

// draw returns each lane's chart, all on one scale.
func (k chartKind) draw(scene Scene) []Chart {
	lanes, top := scene.Plan.Lanes, 0.0
	for _, second := range scene.History {
		for _, lane := range lanes {
			stacked := 0.0
			for _, m := range k.series {
				value := m.of(second.Lanes[lane.Name])
				if !m.line {
					stacked += value
				}
				top = max(top, value, stacked)
			}
		}
	}
	charts := make([]Chart, len(lanes))
	for i, lane := range lanes {
		if charts[i].Title = k.title; top > 0 {
			charts[i].Top, charts[i].Curves = k.format(roundUp(top)), k.curves(scene, lane.Name, roundUp(top))
			if !k.ms {
				charts[i].Top += "/s"
			}
		}
	}
	return charts
}

func (k chartKind) curves(scene Scene, lane string, top float64) (curves []Curve) {
	history := scene.History
	floor := make([]float64, len(history))
	for _, m := range k.series {
		values := make([]float64, len(history))
		for i, second := range history {
			values[i] = m.of(second.Lanes[lane])
		}
		if slices.Max(values) == 0 && m.class != "confirmed" {
			continue
		}
		curve := Curve{Name: m.name, Class: m.class, Line: m.line, Figure: k.figure(values, scene.Live)}
		if m.line {
			curve.Path = linePath(values, top, k.ms)
		} else {
			curve.Path = areaPath(floor, values, top)
		}
		curves = append(curves, curve)
	}
	return curves
}

func (k chartKind) figure(values []float64, live bool) string {
	last, sum := values[len(values)-1], 0.0
	for _, value := range values {
		sum += value
	}
	switch {
	case live && k.ms && last == 0: // no intent ended, which is not a latency of zero
		return "–"
	case live:
		return k.format(last)
	case k.ms: // percentiles do not add up, and the table has those of the round
		return ""
	default:
		return k.format(sum)
	}
}

func (k chartKind) format(value float64) string {
	if k.ms {
		return view.Milliseconds(value)
	}
	return view.Number(int(value))
}

// roundUp leaves some space above value, and returns a round figure so that the scale seldom moves.
func roundUp(value float64) float64 {
	value = max(value*1.05, 4)
	unit := math.Pow(10, math.Floor(math.Log10(value)))
	for _, step := range []float64{1, 1.5, 2, 3, 4, 6, 8} {
		if step*unit >= value {
			return step * unit
		}
	}
	return 10 * unit
}

func height(value, top float64) string { return strconv.Itoa(int(math.Round(100 - 100*value/top))) }

// linePath holds each value for its second.
func linePath(values []float64, top float64, zeroIsGap bool) string {
	var path strings.Builder
	drawing := false
	for i, value := range values {
		switch {
		case zeroIsGap && value == 0:
			drawing = false
		case drawing:
			path.WriteString("V" + height(value, top) + "h1")
		default:
			drawing = true
			path.WriteString("M" + strconv.Itoa(i) + " " + height(value, top) + "h1")
		}
	}
	return path.String()
}

// areaPath lays values on floor, and raises floor by them.
func areaPath(floor, values []float64, top float64) string {
	back := "V100H0"
	if slices.Max(floor) > 0 {
		var steps strings.Builder
		for _, value := range slices.Backward(floor) {
			steps.WriteString("V" + height(value, top) + "h-1")
		}
		back = steps.String()
	}
	for i, value := range values {
		floor[i] += value
	}
	return linePath(floor, top, false) + back + "z"
}
