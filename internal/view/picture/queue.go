package picture

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/view"
)

// hatching tells wasted work from useful work without colour. The stylesheet refers to it.
const hatching = `<pattern id="hatching" width="1.6" height="100" patternUnits="userSpaceOnUse"><rect width="1.2" height="100"/></pattern>`

// band is one of the three charts that share a lane's time axis.
type band struct {
	title       string
	top, bottom float64
	// layers gives the lane's series, and the time that each value covers.
	layers func(report.Lane, report.Workload) ([]layer, time.Duration)
}

// layer is an area from the band's floor. Each lies over those before it.
type layer struct {
	class  string
	values []float64
}

func bands() []band {
	return []band{
		{"Attempts a second", 7, 30, func(l report.Lane, _ report.Workload) ([]layer, time.Duration) {
			return []layer{
				{"area load", valuesOf(l.Timeline, func(s report.Second) float64 { return float64(s.Attempts) })},
				{"area confirmed", valuesOf(l.Timeline, func(s report.Second) float64 { return float64(s.Confirmed) })},
				{"curve purchases", valuesOf(l.Timeline, func(s report.Second) float64 { return float64(s.Intents) })},
			}, time.Second
		}},
		{"Queue at orders", 39, 65, func(_ report.Lane, w report.Workload) ([]layer, time.Duration) {
			return []layer{{"area service-orders", meanRequests(w, report.Queued)}}, w.Period
		}},
		{"Busy workers at orders", 74, plotBottom, func(_ report.Lane, w report.Workload) ([]layer, time.Duration) {
			return []layer{
				{"area harm hatched", meanRequests(w, report.Useful, report.Abandoned, report.Wasted)},
				{"area abandoned", meanRequests(w, report.Useful, report.Abandoned)},
				{"area confirmed", meanRequests(w, report.Useful)},
			}, w.Period
		}},
	}
}

func valuesOf[T any](items []T, value func(T) float64) []float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return values
}

// meanRequests is how many requests were in any of the activities, in each period.
func meanRequests(w report.Workload, activities ...report.Activity) []float64 {
	return valuesOf(w.Spent, func(spent [report.Wasted + 1]time.Duration) (mean float64) {
		for _, activity := range activities {
			mean += float64(spent[activity]) / float64(w.Period)
		}
		return mean
	})
}

func peakOf(values []float64) float64 { return slices.Max(append([]float64{0}, values...)) }

func queueBuiltUp(r report.Record) bool { return peakOf(meanRequests(r.Workload, report.Queued)) >= 1 }

func drawQueue(r Round, o Options) figure {
	f := figure{Legend: []key{
		{Class: "dash purchases", Text: "new purchases"}, {Class: "load", Text: "attempts"},
		{Class: "confirmed", Text: "confirmed; useful work"},
		{Class: "abandoned", Text: "abandoned: its caller gave up part-way"}, {Class: "harm hatched", Text: "wasted: its caller had left"},
	}}
	axis, tops := timeAxis(time.Second), make([]float64, len(bands()))
	for i, record := range r.Records {
		for b, band := range bands() {
			layers, period := band.layers(r.Report.Lanes[i], record.Workload)
			for _, l := range layers {
				axis, tops[b] = max(axis, timeAxis(period)*timeAxis(len(l.values))), max(tops[b], peakOf(l.values), 1)
			}
		}
	}
	for i, record := range r.Records {
		lane, c := r.Report.Lanes[i], new(canvas)
		c.WriteString(hatching)
		axis.drawFaults(c, lane.Settings.Faults)
		axis.draw(c)
		for b, band := range bands() {
			layers, period := band.layers(lane, record.Workload)
			band.draw(c, axis, layers, period, tops[b])
		}
		drawColumns(c, axis, record.Customers, o)
		captions := countWork(lane, record, o)
		f.Panels = append(f.Panels, panel{Title: lane.Name, Captions: captions, Plot: c.svg("", describe("Load, queue and work over time", captions))})
	}
	return f
}

func (b band) draw(c *canvas, axis timeAxis, layers []layer, period time.Duration, top float64) {
	for _, l := range layers {
		var points strings.Builder
		fmt.Fprintf(&points, "M%s %s", number(plotLeft), number(b.bottom))
		for i, value := range l.values {
			fmt.Fprintf(&points, "V%sH%s", number(b.bottom-(b.bottom-b.top)*value/top), number(axis.x(time.Duration(i+1)*period)))
		}
		c.path(l.class, points.String()+"V"+number(b.bottom))
	}
	c.line("axis", plotLeft, b.bottom, plotRight, b.bottom)
	c.text("heading", plotLeft, b.top-3.5, b.title)
	peak := "none"
	if most := math.Ceil(peakOf(layers[0].values) - 0.01); most > 0 {
		peak = "up to " + view.Number(int(most))
	}
	c.text("tick end", plotRight, b.top-3.5, peak)
}

// drawColumns makes each stretch of time open the trace of a customer who came then.
func drawColumns(c *canvas, axis timeAxis, customers []report.Customer, o Options) {
	const columns = 40
	width := time.Duration(axis) / columns
	for from := time.Duration(0); from < time.Duration(axis) && len(customers) > 0; from += width {
		count := dueBefore(customers, from+width)
		if customer, link := firstTraced(customers[:count], o); link != "" {
			c.mark("column", fmt.Sprintf("Customer %s came at %s: %s", view.Number(customer.Number), view.Duration(customer.Due), customer.Belief), link, func() {
				c.rect("row", axis.x(from), 0, axis.x(from+width)-axis.x(from), plotBottom)
			})
		}
		customers = customers[count:]
	}
}

func firstTraced(customers []report.Customer, o Options) (report.Customer, string) {
	for _, customer := range customers {
		if link := o.link(customer.Trace); link != "" {
			return customer, link
		}
	}
	return report.Customer{}, ""
}

func countWork(lane report.Lane, record report.Record, o Options) []key {
	_, late := firstTraced(record.Customers[len(record.Customers)*3/4:], o)
	captions := []key{{Text: view.Number(lane.Belief.Confirmed) + " of " + view.Number(lane.Intents) + " confirmed", Link: late}}
	add := func(activity report.Activity, class, word string) {
		if total := record.Workload.Total(activity); total > 0 {
			captions = append(captions, key{Class: class, Text: view.Duration(total) + " " + word})
		}
	}
	add(report.Useful, "confirmed", "useful")
	add(report.Abandoned, "abandoned", "abandoned")
	add(report.Wasted, "harm hatched", "wasted")
	return captions
}
