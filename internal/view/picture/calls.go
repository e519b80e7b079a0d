package picture

import (
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/internal/view"
)

// The tree lies between these, in percent of its panel. The counts are to its left.
const treeLeft, treeRight, treeTop, treeBottom = 22.0, 99.0, 9.0, 89.0

// call is a purchase, or a POST that reached a service for it.
type call struct {
	level    int // the service's place in callLevels
	ending   report.Belief
	tooltip  string
	children []*call
}

func callLevels() []shop.Service {
	return []shop.Service{shop.Loadgen, shop.Gateway, shop.Orders, shop.Payments}
}

// callTree leaves out a recovery's calls, which no attempt of the purchase led to.
func callTree(w traces.Waterfall) *call {
	root := &call{ending: w.Rows[0].Belief, tooltip: "The purchase: " + string(w.Rows[0].Belief)}
	callers := []*call{root}
	for _, row := range w.Rows {
		level := slices.Index(callLevels(), row.Service)
		if row.Kind != trace.SpanKindServer || row.Late || level < 1 || !strings.HasPrefix(row.Name, "POST") {
			continue
		}
		c := &call{level: level, ending: report.Unknown, tooltip: "At " + string(row.Service) + ": no answer"}
		if row.Status != 0 {
			c.ending, c.tooltip = report.Failed, "At "+string(row.Service)+": "+strconv.Itoa(row.Status)
		}
		if row.Status/100 == 2 {
			c.ending = report.Confirmed
		}
		callers = slices.DeleteFunc(callers, func(caller *call) bool { return caller.level >= level })
		caller := callers[len(callers)-1]
		caller.children, callers = append(caller.children, c), append(callers, c)
	}
	return root
}

func (c *call) leaves() (n int) {
	for _, child := range c.children {
		n += child.leaves()
	}
	return max(n, 1)
}

// count adds the tree's calls to those of each level.
func (c *call) count(levels []int) []int {
	for len(levels) <= c.level {
		levels = append(levels, 0)
	}
	levels[c.level]++
	for _, child := range c.children {
		levels = child.count(levels)
	}
	return levels
}

func drawCalls(lanes []Lane, o Options) figure {
	f := figure{Note: "A mark is one request, and all of them are for one purchase.", Legend: []key{
		endingOf(report.Confirmed).key("success", ""), endingOf(report.Failed).key("error", ""), endingOf(report.Unknown).key("outcome unknown", ""),
	}}
	roots, leaves, levels := make([]*call, len(lanes)), 9, 3
	for i, lane := range lanes {
		if len(lane.Traces) > 0 && len(lane.Traces[0].Rows) > 0 {
			roots[i] = callTree(lane.Traces[0])
			leaves, levels = max(leaves, roots[i].leaves()), max(levels, len(roots[i].count(nil)))
		}
	}
	for i, root := range roots {
		p := panel{Title: lanes[i].Title}
		if root != nil {
			w := lanes[i].Traces[0]
			t := tree{levels: levels, leafWidth: (treeRight - treeLeft) / float64(leaves), link: o.link(w.TraceID)}
			counts := t.drawCounts(root.count(make([]int, levels)))
			t.draw(root, (treeLeft+treeRight)/2)
			p.Plot, p.Captions = t.svg("", describe("The tree of calls", counts)), []key{{Text: counts[levels-1].Text, Link: t.link}}
			if !w.Whole() {
				p.Captions = append(p.Captions, key{Text: "some spans are missing", Tone: "caution"})
			}
		}
		f.Panels = append(f.Panels, p)
	}
	return f
}

// tree is one lane's calls.
type tree struct {
	canvas
	levels    int
	leafWidth float64
	link      string
}

func (t *tree) y(level int) float64 {
	return treeTop + (treeBottom-treeTop)*float64(level)/float64(t.levels-1)
}

func (t *tree) drawCounts(counts []int) (words []key) {
	for level, count := range counts {
		service := callLevels()[level]
		name, text := "at "+string(service), view.Count(count, "request", "requests")+" at "+string(service)
		if level == 0 {
			name, text = "purchase", "1 purchase"
		}
		t.text("count service-"+string(service), 0, t.y(level)-2, view.Number(count))
		t.text("name service-"+string(service), 0, t.y(level)+6, name)
		words = append(words, key{Text: text})
	}
	return words
}

func (t *tree) draw(c *call, x float64) {
	left := x - float64(c.leaves())*t.leafWidth/2
	for _, child := range c.children {
		width := float64(child.leaves()) * t.leafWidth
		t.line("branch service-"+string(callLevels()[child.level]), x, t.y(c.level)+3, left+width/2, t.y(child.level)-3)
		t.draw(child, left+width/2)
		left += width
	}
	ending := endingOf(c.ending)
	t.mark("call at-"+string(callLevels()[c.level]), c.tooltip, t.link, func() {
		t.rect("row", x-t.leafWidth/2, t.y(c.level)-4, t.leafWidth, 8)
		t.shape("ending "+ending.class, ending.shape, x, t.y(c.level))
	})
}
