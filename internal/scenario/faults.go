package scenario

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
)

// kindKey is a key that only one kind of fault takes.
type kindKey struct {
	kind    fault.Kind
	key     string
	example string // empty if the key may be left out
}

func kindKeys() []kindKey {
	return []kindKey{
		{fault.Delay, "for", "200ms"},
		{fault.Status, "status", "503"},
		{fault.Status, "retry-after", ""},
		{fault.Status, "handled", ""},
		{fault.Drip, "every", "100ms"},
		{fault.StaleConnection, "after", "500ms"},
		{fault.Crash, "point", string(fault.AfterOrder)},
	}
}

// readFaults adds to the faults that are already there.
func readFaults(v value, into reflect.Value) error {
	items, err := v.list("[{at: orders, kind: drop-response}]")
	if err != nil {
		return err
	}
	for _, item := range items {
		if into.Len() == MaxFaults {
			return item.refuse(fmt.Sprintf("a lane meets more than %d faults, the shared ones included", MaxFaults), "Remove a fault.")
		}
		f, err := readFault(item)
		if err != nil {
			return err
		}
		if item.places != nil {
			item.places[faultIndex(into.Len())] = item.place
		}
		into.Set(reflect.Append(into, reflect.ValueOf(f)))
	}
	return nil
}

// faultIndex stands for a fault in places, since its address changes as the list grows.
type faultIndex int

func readFault(v value) (lane.Fault, error) {
	f := lane.NewFault("", "")
	if err := cmp.Or(decode(v, &f), v.require("at", "orders"), v.require("kind", "drop-response")); err != nil {
		return f, err
	}
	if i := slices.IndexFunc(kindKeys(), func(k kindKey) bool { return k.kind != f.Kind && v.Has(k.key) }); i >= 0 {
		foreign := kindKeys()[i]
		return f, v.child(foreign.key).refuse(fmt.Sprintf("belongs to a %s fault, not to %s", foreign.kind, f.Kind), "Remove it, or change the kind.")
	}
	for _, k := range kindKeys() {
		if k.kind == f.Kind && k.example != "" && !v.Has(k.key) {
			return f, v.require(k.key, k.example)
		}
	}
	switch {
	case f.Kind == fault.Crash && f.At != shop.Orders:
		return f, v.child("at").refuse("only orders can crash: the points of a crash lie in its commit", "Write `at: orders`.")
	case f.Until != 0 && time.Duration(f.From) >= time.Duration(f.Until):
		return f, v.child("until").refuse(fmt.Sprintf("%s is not after from, which is %s", f.Until, f.From),
			"Both count from the start of the round: make until the later one.")
	}
	return f, nil
}
