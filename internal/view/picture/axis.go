package picture

import (
	"cmp"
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

// window is the time of a fault that does not last the whole round.
type window struct{ from, until time.Duration }

func windowsOf(faults []lane.Fault) (windows []window) {
	for _, f := range faults {
		if f.Enabled && f.Probability > 0 && (f.From > 0 || f.Until > 0) {
			windows = append(windows, window{time.Duration(f.From), cmp.Or(time.Duration(f.Until), math.MaxInt64)})
		}
	}
	return windows
}

func (a timeAxis) drawFaults(c *canvas, faults []lane.Fault) {
	for _, w := range windowsOf(faults) {
		if from, to := a.x(w.from), a.x(w.until); to > from {
			c.rect("fault-time", from, 7, to-from, plotBottom-7)
			c.text("fault-name end", max(to-1, 18), 10, "fault")
		}
	}
}

func (a timeAxis) draw(c *canvas) {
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
