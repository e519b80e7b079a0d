package picture

import (
	"fmt"
	"html"
	"html/template"
	"math"
	"strconv"
	"strings"
)

// canvas writes SVG. Places are in percent of the panel, so a plot takes any width while its text
// keeps its size. Classes and paths are this package's own; all other text is escaped here.
type canvas struct{ strings.Builder }

func number(x float64) string { return strconv.FormatFloat(math.Round(x*100)/100, 'f', -1, 64) }

// svg ends the drawing. size holds further attributes of the root, and description is its text alternative.
func (c *canvas) svg(size, description string) template.HTML {
	return template.HTML(fmt.Sprintf(`<svg class="drawing" %s role="img" aria-label="%s">%s</svg>`, size, html.EscapeString(description), c.String()))
}

// mark groups what draw draws, with a tooltip and perhaps a link. The keyboard does not stop at
// each of hundreds of marks: the captions have its links.
func (c *canvas) mark(class, tooltip, link string, draw func()) {
	element, target := "g", ""
	if link != "" {
		element, target = "a", ` href="`+html.EscapeString(link)+`" tabindex="-1"`
	}
	fmt.Fprintf(c, `<%s class="%s"%s><title>%s</title>`, element, class, target, html.EscapeString(tooltip))
	draw()
	fmt.Fprintf(c, "</%s>", element)
}

func (c *canvas) rect(class string, x, y, width, height float64) {
	fmt.Fprintf(c, `<rect class="%s" x="%s%%" y="%s%%" width="%s%%" height="%s%%"/>`, class, number(x), number(y), number(width), number(height))
}

func (c *canvas) line(class string, x1, y1, x2, y2 float64) {
	fmt.Fprintf(c, `<line class="%s" x1="%s%%" y1="%s%%" x2="%s%%" y2="%s%%"/>`, class, number(x1), number(y1), number(x2), number(y2))
}

func (c *canvas) text(class string, x, y float64, content string) {
	fmt.Fprintf(c, `<text class="%s" x="%s%%" y="%s%%">%s</text>`, class, number(x), number(y), html.EscapeString(content))
}

// path draws points that are in percent too. Its stroke is not stretched with them.
func (c *canvas) path(class, points string) {
	fmt.Fprintf(c, `<svg viewBox="0 0 100 100" preserveAspectRatio="none"><path class="stretched %s" d="%s"/></svg>`, class, points)
}

// em is the size of the page's text in the units of at.
const em = 16

// at lets draw use a fixed scale about a place, for shapes that must keep their form.
func (c *canvas) at(x, y float64, draw func()) {
	fmt.Fprintf(c, `<svg x="%s%%" y="%s%%" width="1em" height="1em" viewBox="0 0 %d %d">`, number(x), number(y), em, em)
	draw()
	c.WriteString("</svg>")
}

// shape is a path about its own centre, in the units of at.
type shape string

const (
	dot        shape = "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0"
	cross      shape = "M-4-4 4 4M4-4-4 4"
	diamond    shape = "M0-5 5 0 0 5-5 0z"
	arrowRight shape = "M0 0-10-5v10z"
	arrowLeft  shape = "M0 0 10-5v10z"
)

func (c *canvas) shape(class string, s shape, x, y float64) {
	if s == cross {
		class += " cross"
	}
	c.at(x, y, func() { fmt.Fprintf(c, `<path class="shape %s" d="%s"/>`, class, s) })
}

// textWidth estimates a label's width in the units of at. The font is the viewer's, so the label is
// then fitted to it.
func textWidth(content string) (width float64) {
	for _, r := range content {
		switch {
		case strings.ContainsRune(" .,:'ijlftr", r):
			width += 4.6
		case strings.ContainsRune("mwMWO#", r) || r > 0x2000:
			width += 11.5
		default:
			width += 8.2
		}
	}
	return width
}

// label writes text in a box, within at. It is centred on x and y.
func (c *canvas) label(class string, x, y float64, content string) {
	const padding, height = 5, 19
	width := textWidth(content)
	fmt.Fprintf(c, `<g class="label %s"><rect x="%s" y="%s" width="%s" height="%d" rx="4"/><text x="%s" y="%s" textLength="%s" lengthAdjust="spacingAndGlyphs">%s</text></g>`,
		class, number(x-width/2-padding), number(y-height/2.0), number(width+2*padding), height, number(x), number(y), number(width), html.EscapeString(content))
}
