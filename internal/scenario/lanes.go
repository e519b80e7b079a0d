package scenario

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario/rule"
	"github.com/retrylab/retrylab/internal/shop"
)

const (
	maxLaneName   = 32
	lanesExample  = "[{name: no-retry}, {name: same-key, client: {attempts: 3}}]"
	paymentRemedy = "Add `orders: {payment: {}}`, or remove this."
)

func (s *Scenario) readLanes(root value, opts Options) error {
	lanes := root.child("lanes")
	items, err := lanes.list(lanesExample)
	switch {
	case err != nil:
		return err
	case len(items) == 0:
		return lanes.refuse("a scenario needs at least one lane", lanes.example(lanesExample))
	case len(items) > MaxLanes:
		return items[MaxLanes].refuse(fmt.Sprintf("more than %d lanes", MaxLanes), "Split the scenario in two.")
	}
	for _, item := range items {
		l, err := s.readLane(root, item, opts)
		if err != nil {
			return err
		}
		if slices.Contains(s.laneNames(), l.Name) {
			return item.child("name").refuse(fmt.Sprintf("another lane is already named %q", l.Name), "Give each lane a name of its own.")
		}
		s.Lanes = append(s.Lanes, l)
	}
	if s.Pays() {
		return nil
	}
	const reason = "no lane calls payments"
	return cmp.Or(refusePayments(root, reason), refusePayments(root.child("defaults"), reason))
}

// readLane reads the shared settings afresh for each lane, so that no two lanes share a pointer.
func (s *Scenario) readLane(root, v value, opts Options) (Lane, error) {
	l := Lane{Settings: lane.Defaults()}
	at := places{}
	root.places, v.places = at, at
	settings := &l.Settings
	if err := cmp.Or(
		readFaults(root.child("faults"), reflect.ValueOf(&settings.Faults).Elem()),
		decode(root.child("defaults"), settings),
		decode(v, settings, "name", "expect"),
		v.require("name", "same-key"),
		name(maxLaneName)(v.child("name"), reflect.ValueOf(&l.Name).Elem()),
	); err != nil {
		return l, err
	}
	s.Faults = slices.Clone(settings.Faults[:len(root.child("faults").node.Content)])
	s.SharedFaults = len(s.Faults) + len(root.child("defaults").child("faults").node.Content)
	if via := settings.Client.Via; via != "" && !opts.AllowVia && !slices.Contains(opts.KnownVia, via) {
		return l, at.last(&settings.Client.Via).refuse("via is accepted only from a file named on the command line",
			"Remove it, or save the scenario and play it with `retrylab run FILE`.")
	}
	for _, c := range conflicts(settings, s.Load) {
		if c.found {
			return l, at.last(c.fields...).refuse(fmt.Sprintf("in lane %s, %s", l.Name, c.reason), c.remedy)
		}
	}
	for i := range settings.Faults {
		f := &settings.Faults[i]
		if err := s.Load.checkIntent(at[faultIndex(i)], f.Intent); err != nil {
			return l, err
		}
		f.Enabled = f.Enabled && policyToward(settings, f.At) != nil
	}
	if settings.Orders.Payment == nil {
		if err := refusePayments(v, "lane "+l.Name+" never calls payments"); err != nil {
			return l, err
		}
	}
	var err error
	l.Expect, err = readRules(v.child("expect"), rule.ForLane)
	return l, err
}

// refusePayments refuses a block that has settings or a fault for payments.
func refusePayments(block value, reason string) error {
	if payments := block.child("payments"); len(payments.node.Content) > 0 {
		return payments.refuse(reason, paymentRemedy)
	}
	faults, _ := block.child("faults").list("")
	for _, f := range faults {
		if at := f.child("at"); at.Text == string(shop.Payments) {
			return at.refuse(reason, paymentRemedy)
		}
	}
	return nil
}

func (s *Scenario) laneNames() []string {
	names := make([]string, len(s.Lanes))
	for i, l := range s.Lanes {
		names[i] = l.Name
	}
	return names
}
