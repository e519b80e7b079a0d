package scenario

import (
	"fmt"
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

func (s *Scenario) readLanes(root value, opts Options) {
	lanes := root.child("lanes")
	items := atMost(lanes.list(lanesExample), MaxLanes, "lanes", "Split the scenario in two.")
	if len(items) == 0 {
		lanes.refuse("a scenario needs at least one lane", lanes.example(lanesExample))
	}
	s.Faults = readFaults(root.child("faults"), lane.Defaults().Faults)
	defaults := root.child("defaults")
	s.SharedFaults = len(s.Faults) + len(defaults.child("faults").node.Content)
	for _, item := range items {
		l := s.readLane(defaults, item, opts)
		if slices.Contains(s.laneNames(), l.Name) {
			item.child("name").refuse(fmt.Sprintf("another lane is already named %q", l.Name), "Give each lane a name of its own.")
		}
		s.Lanes = append(s.Lanes, l)
	}
	if !s.Pays() {
		refusePayments(root, "no lane calls payments")
		refusePayments(defaults, "no lane calls payments")
	}
}

// readLane reads the defaults afresh for each lane, so that no two lanes share a pointer.
func (s *Scenario) readLane(defaults, v value, opts Options) Lane {
	settings := new(lane.Defaults())
	settings.Faults = append(settings.Faults, s.Faults...)
	decode(defaults, settings)
	decode(v, settings, "name", "expect")
	name := v.require("name", "same-key").name(maxLaneName)
	if via := settings.Client.Via; via != "" && !opts.AllowVia && !slices.Contains(opts.KnownVia, via) {
		v.fail(v.lastSet(&settings.Client.Via).error("via is accepted only from a file named on the command line",
			"Remove it, or save the scenario and play it with `retrylab run FILE`."))
	}
	for _, c := range conflicts(settings, s.Load) {
		if c.found {
			v.fail(v.lastSet(c.fields...).error(fmt.Sprintf("in lane %s, %s", name, c.reason), c.remedy))
		}
	}
	for i, f := range settings.Faults {
		v.fail(s.Load.checkIntent(v.places[faultIndex(i)], f.Intent))
		settings.Faults[i].Enabled = f.Enabled && policyToward(settings, f.At) != nil
	}
	if settings.Orders.Payment == nil {
		refusePayments(v, "lane "+name+" never calls payments")
	}
	return Lane{Name: name, Settings: *settings, Expect: readRules(v.child("expect"), rule.ForLane)}
}

// refusePayments refuses a block that has settings or a fault for payments.
func refusePayments(block value, reason string) {
	if payments := block.child("payments"); len(payments.node.Content) > 0 {
		payments.refuse(reason, paymentRemedy)
	}
	for _, f := range block.child("faults").list("") {
		if at := f.child("at"); at.text == string(shop.Payments) {
			at.refuse(reason, paymentRemedy)
		}
	}
}

func (s *Scenario) laneNames() []string {
	names := make([]string, len(s.Lanes))
	for i, l := range s.Lanes {
		names[i] = l.Name
	}
	return names
}
