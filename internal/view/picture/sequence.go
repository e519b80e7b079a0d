package picture

import (
	"fmt"
	"html/template"
	"slices"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/view"
)

const (
	// A step's height is in em. To fit --picture-height, it falls to the lower one, and then the text shrinks.
	roomyStep, tightStep = 1.6, 1.3
	// fittedSteps is the most that are made to fit. More could not be read.
	fittedSteps = 16
	// These are the least widths that the stylesheet gives a sequence, in the units of at. Over
	// three lanes get narrow panels.
	narrowPanel, widePanel = 17 * em, 21.5 * em
	// firstLifeline leaves space for the times.
	firstLifeline, lastLifeline = 19.0, 86.0
)

// Sequence draws who sent what to whom in each lane, a step in each row.
func Sequence(lanes []Lane, o Options) template.HTML {
	f := figure{Crowded: len(lanes) > 3, Note: "Time runs down, not to scale. #1 is the first attempt, and K1 the first idempotency key."}
	sequences := make([]view.Sequence, len(lanes))
	for i, lane := range lanes {
		sequences[i] = view.NewSequence(lane.Traces...)
		f.Steps = max(f.Steps, len(sequences[i].Steps))
	}
	lifelines := view.Lifelines(sequences...)
	if slices.Contains(lifelines, shop.Payments) {
		f.Note += " P1 is the first key of a charge."
	}
	for i, sequence := range sequences {
		p := panel{Title: lanes[i].Title}
		if len(sequence.Steps) > 0 {
			d := diagram{lifelines: lifelines, rows: f.Steps, width: widePanel}
			if f.Crowded {
				d.width = narrowPanel
			}
			p.Plot = d.draw(sequence.Steps, o)
			p.Sentences, p.Captions = sequenceWords(sequence, o)
		}
		f.Panels = append(f.Panels, p)
	}
	return f.html(report.SequencePicture, o)
}

func sequenceWords(sequence view.Sequence, o Options) (sentences []string, captions []key) {
	for _, step := range sequence.Steps {
		sentences = append(sentences, step.Sentence)
	}
	for _, note := range sequence.Ending {
		captions = append(captions, key{Text: note.Text, Tone: string(note.Tone)})
	}
	if link := o.link(sequence.Steps[0].Trace); link != "" {
		captions = append(captions, key{Text: "trace", Link: link})
	}
	return sentences, captions
}

// diagram is one lane's sequence.
type diagram struct {
	canvas
	lifelines []shop.Service
	rows      int
	width     float64 // the least that the panel may have
}

func (d *diagram) x(service shop.Service) float64 {
	return firstLifeline + (lastLifeline-firstLifeline)*float64(slices.Index(d.lifelines, service))/float64(len(d.lifelines)-1)
}

// y is the middle of a row, which counts from 0. The names are above that, at -1.
func (d *diagram) y(row float64) float64 { return 100 * (row + 1.6) / (float64(d.rows) + 1.2) }

func (d *diagram) draw(steps []view.Step, o Options) template.HTML {
	for _, service := range d.lifelines {
		d.line("lifeline service-"+string(service), d.x(service), d.y(-0.75), d.x(service), 100)
		d.text("name middle service-"+string(service), d.x(service), d.y(-1.2), view.ServiceName(service))
	}
	// The bars come first, so that none lies over an earlier step's label.
	for row, step := range steps {
		d.mark("busy", "Handling a request", "", func() { d.drawBusy(step.Busy, float64(row)) })
	}
	var told time.Duration
	for row, step := range steps {
		y := d.y(float64(row))
		class := strings.TrimSpace(fmt.Sprintf("step %s %s", step.Kind, step.Tone))
		d.mark(class, view.Duration(step.At)+": "+step.Sentence, o.link(step.Trace), func() {
			d.rect("row", 0, d.y(float64(row)-0.5), 100, d.y(1)-d.y(0))
			if row == 0 || step.At-told >= 50*time.Millisecond {
				told = step.At
				d.text("tick", 0, y, tickText(step.At.Round(50*time.Millisecond)))
			}
			if step.Message() {
				d.drawMessage(step, y)
			} else {
				d.drawEvent(step, y)
			}
		})
	}
	rows := float64(d.rows) + 1.2
	size := `height="` + number(rows*roomyStep) + `em"`
	if d.rows <= fittedSteps {
		size += ` data-fitted="" font-size="min(1rem, var(--picture-height, 40rem) / ` + number(rows*tightStep) + `)"`
	}
	return d.svg(size, "A sequence diagram of "+view.Count(len(steps), "step", "steps")+", listed below.")
}

// drawBusy thickens the lifelines from the row before, with bars side by side for requests that overlap.
func (d *diagram) drawBusy(busy []shop.Service, row float64) {
	const apart, most = 2.2, 3
	drawn := map[shop.Service]int{}
	for _, service := range busy {
		if x := d.x(service) + apart*float64(drawn[service]); drawn[service] < most {
			d.line("service-"+string(service), x, d.y(row-1), x, d.y(row))
		}
		drawn[service]++
	}
}

func (d *diagram) drawMessage(step view.Step, y float64) {
	from, to := d.x(step.From), d.x(step.To)
	head, hop := arrowRight, d.x(shop.Gateway)-d.x(shop.Loadgen)
	if to < from {
		head, hop = arrowLeft, -hop
	}
	if step.Lost {
		head, to = cross, to-hop/5
	}
	length := max(to-from, from-to)/100*d.width - 24
	if status, _, coded := strings.Cut(step.Label, " "+step.Problem); coded && step.Problem != "" && textWidth(step.Label) > length {
		step.Label = status
	}
	label := textWidth(step.Label)
	chip := 0.0
	if step.Key != "" {
		chip = textWidth(step.Key) + 12
	}
	// A label that would cover a short arrow stands beside it.
	middle, shift := (from+to)/2, 0.0
	if label+chip > length {
		if middle, shift = min(from, to, d.x(step.To)), -(label+chip)/2-10; middle < 50 {
			middle, shift = max(from, to), (label+chip)/2+10
		}
		shift = d.keepInside(middle, shift, label+chip)
	}
	d.line("arrow", from, y, to, y)
	d.at(middle, y, func() {
		d.label("message", shift-chip/2, 0, step.Label)
		if step.Key != "" {
			class := "later-key"
			if step.Key[1:] == "1" {
				class = "first-key"
			}
			d.label(class, shift+label/2+3, 0, step.Key)
		}
	})
	d.shape("head", head, to, y)
}

func (d *diagram) drawEvent(step view.Step, y float64) {
	x, shift, width := d.x(step.From), 0.0, textWidth(step.Label)
	if step.From == shop.Loadgen {
		shift = width/2 - 3 // clear of the times
	}
	d.at(x, y, func() { d.label("event", d.keepInside(x, shift, width), 0, step.Label) })
}

// keepInside changes a label's shift from x so that it stays in the panel.
func (d *diagram) keepInside(x, shift, width float64) float64 {
	half := width/2 + 6
	return max(min(shift, (100-x)/100*d.width-half), half-x/100*d.width)
}
