package lab

import (
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/internal/view"
)

// systemDrawing is the parts that a purchase passes through, with each fault where it acts.
type systemDrawing struct {
	report.Labels
	// Hops lead to the gateway, to orders and to payments.
	Hops []hop
	// AtCommit are the faults between orders and its database.
	AtCommit []faultMark
}

// hop is a service, and the way to it and back.
type hop struct {
	Service                       shop.Service
	Label                         string
	Unused                        bool
	OnRequest, InService, OnReply []faultMark
}

// faultMark names no lane and leaves out a fault's remarks, since either could answer a lesson's question.
type faultMark struct{ What, When string }

func systemOf(s *scenario.Scenario) systemDrawing {
	d := newSystem(s.Lesson.Labels, s.Pays())
	var drawn []lane.Fault
	for _, l := range s.Lanes {
		for _, f := range l.Settings.Faults {
			if !f.Enabled || slices.Contains(drawn, f) {
				continue
			}
			drawn = append(drawn, f)
			when := view.DescribeWhen(f)
			if slices.ContainsFunc(s.Lanes, func(other scenario.Lane) bool { return !slices.Contains(other.Settings.Faults, f) }) {
				when = append(when, "some clients only")
			}
			d.mark(f, strings.Join(when, ", "))
		}
	}
	return d
}

func newSystem(labels report.Labels, pays bool) systemDrawing {
	return systemDrawing{Labels: labels, Hops: []hop{
		{Service: shop.Gateway, Label: labels.Gateway},
		{Service: shop.Orders, Label: labels.Orders},
		{Service: shop.Payments, Label: labels.Payments, Unused: !pays},
	}}
}

func (d *systemDrawing) mark(f lane.Fault, when string) {
	h := &d.Hops[slices.IndexFunc(d.Hops, func(h hop) bool { return h.Service == f.At })]
	descriptor, place := f.Kind.Descriptor(), &h.OnRequest
	switch f.Action.(type) {
	case fault.AtCommit:
		place = &d.AtCommit
	case fault.InWork:
		place = &h.InService
	default:
		if descriptor.OnReply {
			place = &h.OnReply
		}
	}
	keys, _ := f.Action.Describe()
	*place = append(*place, faultMark{strings.TrimSpace(descriptor.Effect + " " + keys), when})
}
