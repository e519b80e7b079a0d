package picture

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/view"
	"github.com/retrylab/retrylab/phase"
)

const (
	maxRows = 100
	// waveBins is how many bars count the attempts that begin, above the rows.
	waveBins                 = 60
	wavesTop, wavesBottom    = 7.0, 21.0
	rowsBottom               = 91.5
	thinnestAttempt, tallest = 0.9, 8.0
)

func drawAttempts(r Round, o Options) figure {
	scale := scaleAttempts(r)
	f := figure{Note: "A row is one customer."}
	if scale.every > 1 {
		f.Note = "A row is drawn for one customer in " + view.Number(scale.every) + "; the counts are of all."
	}
	if scale.aligned {
		f.Note += " Time counts from their arrival, and later ones are lower."
	}
	if slices.ContainsFunc(r.Records, func(r report.Record) bool { return len(r.Customers) > report.TimedIntents }) {
		f.Note = "Only the first " + view.Number(report.TimedIntents) + " customers are here. " + f.Note
	}
	for _, p := range phase.Phases() {
		f.Legend = append(f.Legend, key{Class: "phase-" + string(p), Text: string(p)})
	}
	f.Legend = append(f.Legend, key{Class: "dash idle", Text: "wait before a retry"}, key{Class: "dash deadline", Text: "deadline"})
	for i, record := range r.Records {
		l, customers, c := r.Report.Lanes[i], inRows(timed(record)), new(canvas)
		if scale.aligned {
			scale.drawFaultRows(c, customers, l.Settings.Faults)
		} else {
			scale.drawFaults(c, l.Settings.Faults)
		}
		scale.draw(c)
		if scale.hasWaves() {
			scale.drawWaves(c, customers)
		}
		for n := 0; n < len(customers); n += scale.every {
			scale.drawRow(c, &customers[n], n/scale.every, o)
		}
		scale.drawDeadline(c, customers, time.Duration(l.Settings.Client.Deadline))
		captions := countAttempts(customers, o)
		f.Panels = append(f.Panels, panel{Title: l.Name, Captions: captions, Plot: c.svg("", describe("Each customer's attempts over time", captions))})
	}
	return f
}

func timed(record report.Record) []report.Customer {
	return record.Customers[:min(len(record.Customers), report.TimedIntents)]
}

// inRows puts customers who came together in the order of their ends, so that a wave is one block.
func inRows(customers []report.Customer) []report.Customer {
	return slices.SortedStableFunc(slices.Values(customers), func(a, b report.Customer) int {
		return cmp.Or(cmp.Compare(a.Due, b.Due), cmp.Compare(a.Ended, b.Ended))
	})
}

func (s attemptsScale) drawWaves(c *canvas, customers []report.Customer) {
	const width = (plotRight - plotLeft) / waveBins
	c.text("heading", plotLeft, 3, "Attempts that begin")
	c.line("axis", plotLeft, wavesBottom, plotRight, wavesBottom)
	for bin, count := range s.waves(customers) {
		if height := (wavesBottom - wavesTop) * float64(count) / float64(s.peak); count > 0 {
			c.mark("wave", view.Count(count, "attempt", "attempts")+" within "+view.Duration(time.Duration(s.timeAxis)/waveBins), "", func() {
				c.rect("load", plotLeft+float64(bin)*width, wavesBottom-height, width*0.9, height)
			})
		}
	}
}

// drawFaultRows shades the rows of the customers who came during a fault.
func (s attemptsScale) drawFaultRows(c *canvas, customers []report.Customer, faults []lane.Fault) {
	y := func(at time.Duration) float64 {
		return s.rowsTop() + float64(dueBefore(customers, at))/float64(s.every)*s.rowHeight()
	}
	for _, w := range windowsOf(faults) {
		if top, bottom := y(w.from), y(w.until); bottom > top {
			c.rect("fault-time", 0, top, 100, bottom-top)
			c.text("fault-name end", 99, top+3, "fault")
		}
	}
}

// dueBefore counts the customers who came before a time.
func dueBefore(customers []report.Customer, at time.Duration) int {
	count, _ := slices.BinarySearchFunc(customers, at, func(c report.Customer, at time.Duration) int { return cmp.Compare(c.Due, at) })
	return count
}

// drawDeadline joins the rows' deadlines, each of which counts from the customer's own start.
func (s attemptsScale) drawDeadline(c *canvas, customers []report.Customer, deadline time.Duration) {
	if deadline == 0 || len(customers) == 0 {
		return
	}
	var points []string
	for n := 0; n < len(customers) && customers[n].Due+deadline-s.origin(&customers[n]) <= time.Duration(s.timeAxis); n += s.every {
		x, y := number(s.place(&customers[n], customers[n].Due+deadline)), s.rowsTop()+float64(n/s.every)*s.rowHeight()
		points = append(points, x+" "+number(y+s.rowHeight()/2))
		if len(customers) == 1 {
			points = append(points, x+" "+number(rowsBottom))
		}
	}
	words := "deadline " + tickText(deadline)
	if len(points) == 0 {
		c.text("deadline-name end", plotRight, s.rowsTop()-3, words+" ►")
		return
	}
	c.path("deadline", "M"+strings.Join(points, " "))
	x, anchor := s.place(&customers[0], customers[0].Due+deadline), "middle"
	if x > 75 {
		anchor = "end"
	} else if x < 25 {
		anchor = "start"
	}
	c.text("deadline-name "+anchor, x, s.rowsTop()-3, words)
}

func (s attemptsScale) drawRow(c *canvas, customer *report.Customer, row int, o Options) {
	height := s.rowHeight()
	top := s.rowsTop() + float64(row)*height
	middle, phases := top+height/2, phase.Phases()
	tooltip := fmt.Sprintf("Customer %s: %s, %s after %s", view.Number(customer.Number),
		view.Count(len(customer.Attempts), "attempt", "attempts"), customer.Belief, view.Duration(customer.Ended-customer.Due))
	c.mark("customer", tooltip, o.link(customer.Trace), func() {
		c.rect("row", 0, top, 100, height)
		c.line("waiting-time", s.place(customer, customer.Due), middle, s.place(customer, customer.Ended), middle)
		end := s.place(customer, customer.Ended)
		attempts := slices.SortedFunc(slices.Values(customer.Attempts), func(a, b report.TimedAttempt) int { return cmp.Compare(a.Began, b.Began) })
		levelOf, levels := stack(attempts)
		for i, attempt := range attempts {
			pitch := height * 0.96 / float64(levels)
			y, thickness := top+pitch*(float64(levelOf[i])+0.1), pitch*0.8
			// The longest phase lies beneath the others, and gives a short attempt its colour.
			longest := slices.Index(attempt.Phases[:], slices.Max(attempt.Phases[:]))
			from := s.place(customer, attempt.Began)
			width := max(s.place(customer, attempt.Ended())-from, thinnestAttempt)
			c.rect("attempt phase-"+string(phases[longest]), from, y, width, thickness)
			end = max(end, from+width)
			at := attempt.Began
			for p, took := range attempt.Phases {
				if width := s.place(customer, at+took) - s.place(customer, at); p != longest && width > 0.2 {
					c.rect("phase-"+string(phases[p]), s.place(customer, at), y, width, thickness)
				}
				at += took
			}
		}
		ending := endingOf(customer.Belief)
		if s.rows > 30 {
			ending.class += " small"
		}
		c.shape("ending "+ending.class, ending.shape, end+1.2, middle)
	})
}

// stack gives each attempt the first level of its row that is free when it begins, since hedged
// attempts overlap. It also counts the levels.
func stack(attempts []report.TimedAttempt) (levelOf []int, levels int) {
	var freeAt []time.Duration
	for _, attempt := range attempts {
		level := slices.IndexFunc(freeAt, func(at time.Duration) bool { return at <= attempt.Began+time.Millisecond })
		if level < 0 {
			level, freeAt = len(freeAt), append(freeAt, 0)
		}
		levelOf, freeAt[level] = append(levelOf, level), attempt.Ended()
	}
	return levelOf, len(freeAt)
}

// ending is the mark for how a call ended.
type ending struct {
	class, symbol string
	shape         shape
}

func endingOf(belief report.Belief) ending {
	switch belief {
	case report.Confirmed:
		return ending{"confirmed", "●", dot}
	case report.Failed:
		return ending{"harm", "✕", cross}
	default:
		return ending{"doubt", "◆", diamond}
	}
}

func (e ending) key(text, link string) key {
	return key{Class: "bare " + e.class, Symbol: e.symbol, Text: text, Link: link}
}

func countAttempts(customers []report.Customer, o Options) []key {
	attempts, beliefs, links := 0, map[report.Belief]int{}, map[report.Belief]string{}
	var timeouts [4]int
	for _, customer := range customers {
		attempts += len(customer.Attempts)
		if beliefs[customer.Belief]++; links[customer.Belief] == "" {
			links[customer.Belief] = o.link(customer.Trace)
		}
		for _, attempt := range customer.Attempts {
			if at := slices.Index(new(phase.Phases())[:], attempt.TimedOut); at >= 0 {
				timeouts[at]++
			}
		}
	}
	captions := []key{{Text: view.Count(attempts, "attempt", "attempts")}}
	for i, p := range phase.Phases() {
		if timeouts[i] > 0 {
			captions = append(captions, key{Class: "phase-" + string(p), Text: view.Count(timeouts[i], string(p)+" timeout", string(p)+" timeouts")})
		}
	}
	for _, belief := range report.AllBeliefs() {
		if count := beliefs[belief]; count > 0 {
			captions = append(captions, endingOf(belief).key(view.Number(count)+" "+string(belief), links[belief]))
		}
	}
	return captions
}
