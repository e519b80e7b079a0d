package web

import (
	"io"
	"math"
	"slices"

	"github.com/retrylab/retrylab/internal/tune"
	"github.com/retrylab/retrylab/internal/view"
)

// tunePage draws the chart in an area of 800 by 300.
type tunePage struct {
	view.Tuning
	Columns []string
}

func (tunePage) X(share float64) float64 { return math.Round(800 * share) }
func (tunePage) Y(share float64) float64 { return math.Round(300 * (1 - share)) }

// WriteTuning writes the answer of a search as a page that needs no other file.
func WriteTuning(out io.Writer, a *tune.Answer) error {
	page := tunePage{Tuning: view.NewTuning(a), Columns: view.TuneColumns()}
	slices.Reverse(page.Chart.Lanes) // so that the best is drawn on top
	return writeStandalone(out, "Which policy?", "tune", page)
}
