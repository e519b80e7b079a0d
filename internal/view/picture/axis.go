package picture

import (
	"math"
	"strconv"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
)

// A plot over time lies between these, in percent of its panel. The axis is below it.
const plotLeft, plotRight, plotBottom = 1.5, 97.5, 93.0

// timeAxis runs from the lanes' start to this time.
type timeAxis time.Duration

func (a timeAxis) x(at time.Duration) float64 {
	return plotLeft + (plotRight-plotLeft)*min(max(float64(at)/float64(a), 0), 1)
}

// draw writes the axis, and shades the times of those faults that do not last the whole round.
func (a timeAxis) draw(c *canvas, faults []lane.Fault) {
	for _, f := range faults {
		if !f.Enabled || f.Probability == 0 || f.From == 0 && f.Until == 0 || time.Duration(f.From) >= time.Duration(a) {
			continue
		}
		from, to := a.x(time.Duration(f.From)), plotRight
		if f.Until > 0 {
			to = a.x(time.Duration(f.Until))
		}
		c.rect("fault-time", from, 7, to-from, plotBottom-7)
		c.text("fault-name end", to-1, 10, "fault")
	}
	c.line("axis", plotLeft, plotBottom, plotRight, plotBottom)
	step := time.Duration(roundUp(float64(a) / 5))
	for at := time.Duration(0); at <= time.Duration(a); at += step {
		c.line("axis", a.x(at), plotBottom, a.x(at), plotBottom+1.2)
		c.text("tick middle", a.x(at), 97.5, tickText(at))
	}
}

func tickText(at time.Duration) string {
	if at == 0 {
		return "0"
	}
	return strconv.FormatFloat(float64(at.Microseconds())/1e6, 'f', -1, 64) + " s"
}

// roundUp returns the least of 1, 2, 5, 10, 20 and so on that is not below x.
func roundUp(x float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(max(x, 1))))
	for _, step := range []float64{1, 2, 5} {
		if step*unit >= x {
			return step * unit
		}
	}
	return 10 * unit
}
