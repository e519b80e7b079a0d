package picture

import (
	"cmp"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/view"
)

// maxSquares is the most customers that get a square each.
const maxSquares = 400

// fewestColumns keeps a handful of squares from growing huge.
const fewestColumns = 5

// outcome is a way for a purchase to end.
type outcome struct {
	class, symbol, words string
	applies              func(*report.Customer) bool
}

// outcomes are the worst first. A customer has the first that applies.
func outcomes() []outcome {
	return []outcome{
		{"harm duplicate", "2", "got two or more orders", func(c *report.Customer) bool { return c.Orders > 1 }},
		{"harm double-charge", "$$", "paid twice or more", func(c *report.Customer) bool { return c.Charges > 1 }},
		{"harm wrong-order", "≠", "told of another's order", func(c *report.Customer) bool { return c.WrongOrder }},
		{"harm hollow lost", "!", "confirmed, with no order", func(c *report.Customer) bool { return c.Lost && c.Orders == 0 }},
		{"harm lost", "!", "told of a wrong order", func(c *report.Customer) bool { return c.Lost }},
		{"harm hollow unpaid", "$0", "got an order, never paid", func(c *report.Customer) bool { return c.Unpaid > 0 }},
		{"doubt orphan", "?", "got an order, not told", func(c *report.Customer) bool { return c.Orders > 0 && c.Belief != report.Confirmed }},
		{"doubt hollow undecided", "…", "cut off by the round's end", func(c *report.Customer) bool { return c.Undecided }},
		{"idle hollow missing", "–", "got no order", func(c *report.Customer) bool { return c.Orders == 0 }},
		{"confirmed", "", "got one order", func(*report.Customer) bool { return true }},
	}
}

// square is some customers with the same outcome, of whom it links to the first that has a trace.
type square struct {
	outcome, customers int
	first              int
	link               string
}

func drawCustomers(r Round, o Options) figure {
	most := 1
	for _, record := range r.Records {
		most = max(most, len(record.Customers))
	}
	group := int(roundUp(math.Ceil(float64(most) / maxSquares)))
	f := figure{Note: "A square is one customer, and has the same place in each lane."}
	if group > 1 {
		f.Note = "A square is up to " + view.Number(group) + " customers with the same outcome."
	}
	lanes, places := make([][]square, len(r.Records)), 1
	for i, record := range r.Records {
		lanes[i] = squaresOf(record.Customers, group, o)
		places = max(places, len(lanes[i]))
	}
	// The grid is about as wide as its panel: fewer lanes have wider ones.
	columns := max(int(math.Ceil(math.Sqrt(float64(places)*max(1, 3/float64(len(lanes)))))), fewestColumns)
	for i, squares := range lanes {
		captions := countSquares(squares)
		f.Panels = append(f.Panels, panel{
			Title: r.Report.Lanes[i].Name, Captions: captions,
			Plot: drawSquares(squares, columns).svg(fmt.Sprintf(`viewBox="0 0 %d %d"`, 10*columns, 10*((places+columns-1)/columns)), describe("Customers by outcome", captions)),
		})
	}
	return f
}

// squaresOf keeps the customers' order if each has a square, and else sorts them by outcome.
func squaresOf(customers []report.Customer, group int, o Options) (squares []square) {
	all := outcomes()
	filling := map[int]int{} // the place of each outcome's latest square
	for i := range customers {
		customer := &customers[i]
		kind := slices.IndexFunc(all, func(o outcome) bool { return o.applies(customer) })
		at, begun := filling[kind]
		if !begun || squares[at].customers == group {
			at, filling[kind] = len(squares), len(squares)
			squares = append(squares, square{outcome: kind, first: customer.Number})
		}
		if squares[at].customers++; squares[at].link == "" {
			squares[at].link = o.link(customer.Trace)
		}
	}
	if group > 1 {
		slices.SortStableFunc(squares, func(a, b square) int { return a.outcome - b.outcome })
	}
	return squares
}

func drawSquares(squares []square, columns int) *canvas {
	c, all := new(canvas), outcomes()
	for i, s := range squares {
		kind, who := all[s.outcome], "Customer "+view.Number(s.first)
		if s.customers > 1 {
			who = view.Number(s.customers) + " customers"
		}
		c.mark("square "+kind.class, who+": "+kind.words, s.link, func() {
			x, y := 10*(i%columns), 10*(i/columns)
			fmt.Fprintf(c, `<rect x="%d.8" y="%d.8" width="8.4" height="8.4" rx="1.4"/>`, x, y)
			if kind.symbol != "" {
				fmt.Fprintf(c, `<text x="%d" y="%d">%s</text>`, x+5, y+5, html.EscapeString(kind.symbol))
			}
		})
	}
	return c
}

func countSquares(squares []square) (captions []key) {
	for i, kind := range outcomes() {
		count, link := 0, ""
		for _, s := range slices.Backward(squares) {
			if s.outcome == i {
				count, link = count+s.customers, cmp.Or(s.link, link)
			}
		}
		if count > 0 {
			captions = append(captions, key{Class: kind.class, Symbol: kind.symbol, Text: view.Number(count) + " " + kind.words, Link: link})
		}
	}
	return captions
}

// describe makes a plot's text alternative.
func describe(what string, captions []key) string {
	texts := make([]string, len(captions))
	for i, caption := range captions {
		texts[i] = caption.Text
	}
	return what + ": " + strings.Join(texts, "; ") + "."
}
