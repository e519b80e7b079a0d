package scenario

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
)

// readFaults adds to the faults that are already there.
func readFaults(v value, faults []lane.Fault) []lane.Fault {
	for _, item := range v.list("[{at: orders, kind: drop-response}]") {
		if len(faults) == MaxFaults {
			item.refuse(fmt.Sprintf("a lane meets more than %d faults, the shared ones included", MaxFaults), "Remove a fault.")
			break
		}
		v.places[faultIndex(len(faults))] = item.place
		faults = append(faults, readFault(item))
	}
	return faults
}

// faultIndex stands for a fault in places, since its address changes as the list grows.
type faultIndex int

func readFault(v value) lane.Fault {
	var ownKeys []string // those that only some kinds take
	for _, d := range fault.All() {
		for _, key := range d.Keys {
			ownKeys = append(ownKeys, key.Name)
		}
	}
	f := lane.NewFault("", "")
	decode(v, &f, ownKeys...)
	at := v.require("at", "orders")
	v.require("kind", "drop-response")
	if v.err != nil { // the kind may be unknown
		return f
	}
	f.Action = readAction(v, f.Kind.Descriptor())
	switch _, atCommit := f.Action.(fault.AtCommit); {
	case atCommit && f.At != shop.Orders:
		at.refuse("only orders can crash: the points of a crash lie in its commit", "Write `at: orders`.")
	case f.Kind == fault.Slow && f.At == shop.Gateway:
		at.refuse("slow stretches a service's work, and the gateway has none", "Write `at: orders`, or use a delay.")
	case f.Until != 0 && time.Duration(f.From) >= time.Duration(f.Until):
		v.child("until").refuse(fmt.Sprintf("%s is not after from, which is %s", f.Until, f.From),
			"Both count from the start of the round: make until the later one.")
	}
	return f
}

func faultKinds() (kinds []fault.Kind) {
	for _, d := range fault.All() {
		kinds = append(kinds, d.Kind)
	}
	return kinds
}

// readAction reads the keys of one kind, and refuses those of any other.
func readAction(v value, d fault.Descriptor) fault.Action {
	for _, other := range fault.All() {
		for _, key := range other.Keys {
			if v.has(key.Name) && !slices.ContainsFunc(d.Keys, func(own fault.Key) bool { return own.Name == key.Name }) {
				v.child(key.Name).refuse(fmt.Sprintf("belongs to a %s fault, not to %s", other.Kind, d.Kind), "Remove it, or change the kind.")
			}
		}
	}
	action := reflect.New(reflect.TypeOf(d.Action)).Elem()
	for i, key := range d.Keys {
		if field := action.Field(i); !key.Optional || v.has(key.Name) {
			set(field, readParameter(v.require(key.Name, key.Example), key, field.Interface()))
		}
	}
	return action.Interface().(fault.Action)
}

// readParameter goes by the type of the action's field, whose zero value it is given.
func readParameter(v value, key fault.Key, zero any) any {
	switch zero.(type) {
	case bool:
		return v.boolean()
	case int:
		return v.whole(int(key.Min), int(key.Max), key.Example)
	case float64:
		return v.number(key.Min, key.Max, key.Example)
	case lane.Latency:
		return readLatency(v)
	case lane.Duration:
		d := v.duration(key.Shortest, key.Example)
		if key.WholeSeconds && d%time.Second != 0 {
			v.refuseAsNot("a whole number of seconds, as the header must be", "2s")
		}
		return d
	default:
		return oneOf(v, key.Words...)
	}
}
