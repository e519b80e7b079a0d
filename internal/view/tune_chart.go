package view

import (
	"math"
	"slices"
	"strconv"

	"github.com/retrylab/retrylab/internal/tune"
)

// TuneChart is success against load. Places run from 0 to 1, from the left and from the bottom.
type TuneChart struct {
	// Policies are those that were tried, but for the Hidden ones, whose load is off the chart.
	Policies []Point
	Hidden   int
	Lanes    []MarkedPoint
	// Goal is the lower right corner of the area that meets it.
	Goal          Point
	Success, Load []Tick
}

// Point is a place in a chart.
type Point struct{ X, Y float64 }

// MarkedPoint is a lane in a chart.
type MarkedPoint struct {
	Point
	Mark, Name string
	Proposed   bool
}

// Tick is a label on an axis.
type Tick struct {
	At    float64
	Label string
}

// laneMark is a star for the best policy, a digit for a runner-up, and a letter for a lane of the file.
func laneMark(a *tune.Answer, i int) string {
	switch own := slices.IndexFunc(a.Lanes, func(l tune.Lane) bool { return !l.Proposed }); {
	case i == 0:
		return "★"
	case i < own:
		return strconv.Itoa(i)
	default:
		return string(rune('A' + i - own))
	}
}

// nines counts the nines of a success, so that 99% lies as far from 90% as from 99.9%.
func nines(success float64) float64 { return -math.Log10(max(1-success, 1e-9)) }

func newTuneChart(a *tune.Answer) TuneChart {
	// The screening cannot tell finer than one failure in 10,000, so the chart ends there unless the goal is finer.
	top := min(max(math.Ceil(nines(a.Goal.Success)-1e-6)+1, 2), max(4, math.Ceil(nines(min(a.Goal.Success, 0.999999))-1e-6)))
	widest := max(1+2*(a.Goal.MaxLoad-1), 1.1)
	for _, l := range a.Lanes {
		widest = max(widest, l.Predicted.Load)
	}
	const steps = 4
	unit := math.Pow(10, math.Floor(math.Log10((widest-1)/steps))) / 2
	step := unit * math.Ceil((widest-1)/steps/unit-1e-9)
	place := func(f tune.Figures) Point { return Point{(f.Load - 1) / (steps * step), min(nines(f.Success)/top, 1)} }

	c := TuneChart{Goal: place(tune.Figures{Success: a.Goal.Success, Load: a.Goal.MaxLoad})}
	for _, f := range a.Screened {
		if p := place(f); p.X <= 1 {
			c.Policies = append(c.Policies, p)
		} else {
			c.Hidden++
		}
	}
	for i, l := range a.Lanes {
		c.Lanes = append(c.Lanes, MarkedPoint{place(l.Predicted.Figures), laneMark(a, i), l.Name, l.Proposed})
	}
	for i := range steps + 1 {
		c.Load = append(c.Load, Tick{float64(i) / steps, decimal(1+float64(i)*step, 3)})
	}
	for n := 0.0; n <= top; n++ {
		c.Success = append(c.Success, Tick{n / top, decimal(100-100*math.Pow(10, -n), 4) + "%"})
	}
	c.Success[int(top)].Label = "≥" + c.Success[int(top)].Label
	return c
}

// LoadTitle names the horizontal axis.
func (c TuneChart) LoadTitle() string {
	if c.Hidden == 0 {
		return "attempts for each purchase"
	}
	return "attempts for each purchase; " + Count(c.Hidden, "policy is", "policies are") + " further right"
}
