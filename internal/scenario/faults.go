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
		item.note(faultIndex(into.Len()))
		into.Set(reflect.Append(into, reflect.ValueOf(f)))
	}
	return nil
}

// faultIndex stands for a fault in places, since its address changes as the list grows.
type faultIndex int

func readFault(v value) (lane.Fault, error) {
	var ownKeys []string // those that only some kinds take
	for _, d := range fault.All() {
		for _, key := range d.Keys {
			ownKeys = append(ownKeys, key.Name)
		}
	}
	f := lane.NewFault("", "")
	err := cmp.Or(decode(v, &f, ownKeys...), v.require("at", "orders"), v.require("kind", "drop-response"))
	if err == nil {
		f.Action, err = readAction(v, f.Kind.Descriptor())
	}
	switch _, atCommit := f.Action.(fault.AtCommit); {
	case err != nil:
		return f, err
	case atCommit && f.At != shop.Orders:
		return f, v.child("at").refuse("only orders can crash: the points of a crash lie in its commit", "Write `at: orders`.")
	case f.Kind == fault.Slow && f.At == shop.Gateway:
		return f, v.child("at").refuse("slow stretches a service's work, and the gateway has none", "Write `at: orders`, or use a delay.")
	case f.Until != 0 && time.Duration(f.From) >= time.Duration(f.Until):
		return f, v.child("until").refuse(fmt.Sprintf("%s is not after from, which is %s", f.Until, f.From),
			"Both count from the start of the round: make until the later one.")
	}
	return f, nil
}

func faultKinds() (kinds []fault.Kind) {
	for _, d := range fault.All() {
		kinds = append(kinds, d.Kind)
	}
	return kinds
}

// readAction reads the keys of one kind, and refuses those of any other.
func readAction(v value, d fault.Descriptor) (fault.Action, error) {
	for _, other := range fault.All() {
		for _, key := range other.Keys {
			if v.Has(key.Name) && !slices.ContainsFunc(d.Keys, func(own fault.Key) bool { return own.Name == key.Name }) {
				return nil, v.child(key.Name).refuse(fmt.Sprintf("belongs to a %s fault, not to %s", other.Kind, d.Kind), "Remove it, or change the kind.")
			}
		}
	}
	action := reflect.New(reflect.TypeOf(d.Action)).Elem()
	for i, key := range d.Keys {
		if key.Optional && !v.Has(key.Name) {
			continue
		}
		into := action.Field(i)
		if err := cmp.Or(v.require(key.Name, key.Example), readerOfKey(key, into)(v.child(key.Name), into)); err != nil {
			return nil, err
		}
	}
	return action.Interface().(fault.Action), nil
}

func readerOfKey(key fault.Key, field reflect.Value) reader {
	switch field.Interface().(type) {
	case bool:
		return readSwitch
	case int:
		return whole(int64(key.Min), int64(key.Max), key.Example)
	case float64:
		return number(key.Min, key.Max, key.Example)
	case lane.Latency:
		return readLatency
	case lane.Duration:
		if key.WholeSeconds {
			return wholeSeconds(duration(key.Shortest, key.Example))
		}
		return duration(key.Shortest, key.Example)
	default:
		return oneOf(key.Words...)
	}
}
