package view

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/tracing/traces"
)

const (
	// comfortableSteps is how long a sequence may be before its repeated attempts are folded.
	comfortableSteps = 15
	maxSteps         = 60
)

// Sequence is who sent what to whom for one purchase, in order. The terminal and the picture both draw it.
type Sequence struct {
	Steps []Step
	// Ending is what the client knows, what was created, and what the audit found.
	Ending []Note
}

// StepKind says how a step is drawn.
type StepKind string

const (
	RequestStep StepKind = "request"
	ReplyStep   StepKind = "reply"
	LookupStep  StepKind = "lookup"
	CommitStep  StepKind = "commit"
	WaitStep    StepKind = "wait"
	// FailureStep is a timeout, a broken connection, work that was given up, or a crash.
	FailureStep StepKind = "failure"
	// FoldedStep stands for steps that are left out.
	FoldedStep StepKind = "folded"
)

// Step is a message, or else something that happens at From, which To then equals.
type Step struct {
	Kind     StepKind
	At       time.Duration
	From, To shop.Service
	// Lost means that the message did not get through its last hop.
	Lost bool
	Tone tone
	// Label is a few words, and Sentence says it in full.
	Label, Sentence string
	// Key is the short name of a request's key, such as K1.
	Key string
	// Problem is the code with which the label of a refusal ends.
	Problem string
	// Busy has a service once for each request that it has been handling since the step before.
	Busy  []shop.Service
	Trace trace.TraceID

	attempt string // the client's, on whose behalf this happens
}

// Message reports a request or a reply.
func (s Step) Message() bool { return s.Kind == RequestStep || s.Kind == ReplyStep }

// NewSequence reads the traces of one purchase, which follow one another and share the names of keys.
func NewSequence(waterfalls ...traces.Waterfall) Sequence {
	waterfalls = slices.DeleteFunc(slices.Clone(waterfalls), func(w traces.Waterfall) bool { return len(w.Rows) == 0 })
	steps := readSteps(waterfalls, false)
	if len(steps) > comfortableSteps {
		steps = readSteps(waterfalls, true)
	}
	if len(steps) > maxSteps {
		last, text := steps[maxSteps-1], Count(len(steps)-maxSteps+1, "more step", "more steps")
		steps = append(steps[:maxSteps-1], Step{
			Kind: FoldedStep, At: last.At, From: shop.Loadgen, To: shop.Loadgen, Tone: faint, Trace: last.Trace,
			Label: text, Sentence: text + " are left out.",
		})
	}
	return Sequence{Steps: steps, Ending: endingOf(waterfalls)}
}

func readSteps(waterfalls []traces.Waterfall, fold bool) []Step {
	r := stepReader{fold: fold, keys: map[string][]string{}}
	for _, w := range waterfalls {
		r.trace = w.TraceID
		roots, _ := spanTree(w.Rows, 0, w.Start.Sub(waterfalls[0].Start))
		r.readAll(roots)
	}
	slices.SortStableFunc(r.steps, func(a, b Step) int { return cmp.Compare(a.At, b.At) })
	steps := joinForwarded(r.steps)
	overlap := attemptsOverlap(steps)
	for i := range steps {
		step := &steps[i]
		if overlap && step.Kind != RequestStep && step.attempt != "" {
			step.Label, step.Sentence = "#"+step.attempt+" "+step.Label, "Attempt "+step.attempt+": "+step.Sentence
		}
		step.Label, step.Sentence = truncate(sanitize(step.Label), 32), truncate(sanitize(step.Sentence), 200)
		for _, h := range r.handled {
			if h.from < step.At && step.At <= h.to {
				step.Busy = append(step.Busy, h.service)
			}
		}
	}
	return steps
}

// joinForwarded makes one step of a message that the gateway only passed on.
func joinForwarded(steps []Step) (joined []Step) {
	for _, step := range steps {
		if n := len(joined); n > 0 && forwards(joined[n-1], step) {
			step.From, step.At = joined[n-1].From, joined[n-1].At
			joined = joined[:n-1]
		}
		joined = append(joined, step)
	}
	return joined
}

func forwards(first, next Step) bool {
	passedOn := first.Message() && !first.Lost && first.To == shop.Gateway && next.From == shop.Gateway
	same := first.Kind == next.Kind && first.attempt == next.attempt && first.Key == next.Key
	return passedOn && same && (first.Label == next.Label || next.Lost && next.Kind == ReplyStep)
}

// attemptsOverlap reports that the order of the steps does not tell whose each is, as when one
// attempt goes on after the next has begun.
func attemptsOverlap(steps []Step) bool {
	var begun []string
	for _, step := range steps {
		switch at := slices.Index(begun, step.attempt); {
		case step.attempt == "":
		case at < 0 && len(begun) > 0 && step.Kind != RequestStep: // no arrow announces it
			return true
		case at < 0:
			begun = append(begun, step.attempt)
		case at < len(begun)-1:
			return true
		}
	}
	return false
}

func endingOf(waterfalls []traces.Waterfall) (ending []Note) {
	var orders, charges []traces.Effect
	var findings []report.Finding
	whole := true
	for _, w := range waterfalls {
		for _, row := range w.Rows {
			if row.Belief != "" {
				ending = []Note{{beliefTone(row.Belief), "client: " + truncate(sanitize(string(row.Belief)), 20)}}
			}
			findings = append(findings, row.Findings...)
			orders, charges = addCreated(orders, row.Orders), addCreated(charges, row.Charges)
		}
		whole = whole && w.Whole()
	}
	if len(waterfalls) > 0 {
		ending = append(ending, Note{strong, Count(len(orders), "new order", "new orders")})
	}
	if len(charges) > 0 {
		ending = append(ending, Note{strong, Count(len(charges), "charge", "charges")})
	}
	for _, finding := range findings {
		ending = append(ending, Note{bad, crossMark + " " + truncate(sanitize(string(finding)), 20)})
	}
	if !whole {
		ending = append(ending, Note{caution, "some spans are missing"})
	}
	return ending
}

func addCreated(created, effects []traces.Effect) []traces.Effect {
	for _, effect := range effects {
		if effect.Outcome == shop.Created && !slices.Contains(created, effect) {
			created = append(created, effect)
		}
	}
	return created
}

// Lifelines lists who takes part in any of the sequences, from left to right.
func Lifelines(sequences ...Sequence) []shop.Service {
	lifelines := []shop.Service{shop.Loadgen, shop.Gateway, shop.Orders}
	for _, s := range sequences {
		if slices.ContainsFunc(s.Steps, func(step Step) bool { return step.From == shop.Payments || step.To == shop.Payments }) {
			return append(lifelines, shop.Payments)
		}
	}
	return lifelines
}

// ServiceName calls the load generator by its part in the story.
func ServiceName(service shop.Service) string {
	if service == shop.Loadgen {
		return "client"
	}
	return string(service)
}

// subject begins a sentence with a service.
func subject(service shop.Service) string {
	name := object(service)
	return strings.ToUpper(name[:1]) + name[1:]
}

func object(service shop.Service) string {
	if service == shop.Loadgen || service == shop.Gateway {
		return "the " + ServiceName(service)
	}
	return "the " + strings.TrimSuffix(string(service), "s") + " service"
}
