package view

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/report"
)

// Difference is a setting in which lanes differ.
type Difference struct {
	Key    string   // as in a scenario file, such as client.timeouts.server
	Values []string // one for each lane; empty where the setting does not apply
}

// Differences lists what tells the lanes apart, in the order of the settings.
func Differences(lanes []report.Lane) []Difference {
	var all []Difference
	shared := len(SharedFaults(lanes))
	for i, l := range lanes {
		l.Settings.Faults = l.Settings.Faults[shared:]
		flatten("", reflect.ValueOf(l.Settings), func(key, value string) {
			at := slices.IndexFunc(all, func(d Difference) bool { return d.Key == key })
			if at < 0 {
				at, all = len(all), append(all, Difference{key, make([]string, len(lanes))})
			}
			all[at].Values[i] = value
		})
	}
	return slices.DeleteFunc(all, func(d Difference) bool {
		set := slices.DeleteFunc(slices.Clone(d.Values), func(value string) bool { return value == "" })
		return len(slices.Compact(set)) < 2
	})
}

// flatten walks the settings by their YAML names, so that a new one shows with no change here.
func flatten(key string, v reflect.Value, emit func(key, value string)) {
	if v.Kind() == reflect.Pointer && v.IsNil() {
		emit(key, "none")
		return
	}
	v = reflect.Indirect(v)
	if value, whole := describeSetting(v); whole {
		emit(key, value)
		return
	}
	emit(key, "set")
	for field, value := range v.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if field.IsExported() {
			flatten(strings.Trim(key+"."+name, "."), value, emit)
		}
	}
}

// describeSetting returns false for a group of settings that are told one by one.
func describeSetting(v reflect.Value) (string, bool) {
	switch s := v.Interface().(type) {
	case lane.Budget:
		return fmt.Sprintf("%s, refill %v", Count(s.Tokens, "token", "tokens"), s.Refill), true
	case lane.Hedge:
		return "after " + s.After.String(), true
	case lane.Breaker:
		return fmt.Sprintf("at %s in %s, open %s", percent(s.FailureRatio), s.Window, s.OpenFor), true
	case lane.Latency:
		return s.String(), true
	case lane.RetryOn:
		return join(s, func(f lane.Failure) string { return string(f) }, ", "), true
	case []lane.Fault:
		return cmp.Or(join(s, DescribeFault, "; "), "none"), true
	case lane.Count:
		if s == lane.Unlimited {
			return "unlimited", true
		}
	}
	if v.Kind() == reflect.Struct {
		return "", false
	}
	return cmp.Or(fmt.Sprint(v.Interface()), "none"), true
}

// SharedFaults are those that every lane meets.
func SharedFaults(lanes []report.Lane) []lane.Fault {
	if len(lanes) == 0 {
		return nil
	}
	shared := lanes[0].Settings.Faults
	for _, l := range lanes[1:] {
		n := 0
		for n < min(len(shared), len(l.Settings.Faults)) && shared[n] == l.Settings.Faults[n] {
			n++
		}
		shared = shared[:n]
	}
	return shared
}

// DescribeFault says what a fault does, where, and to which requests.
func DescribeFault(f lane.Fault) string {
	keys, remarks := f.Action.Describe()
	parts := append([]string{strings.TrimSpace(string(f.Kind)+" "+keys) + " at " + string(f.At)}, remarks...)
	return strings.Join(append(parts, DescribeWhen(f)...), ", ")
}

// DescribeWhen lists what limits a fault to some requests.
func DescribeWhen(f lane.Fault) (parts []string) {
	add := func(applies bool, part string) {
		if applies {
			parts = append(parts, part)
		}
	}
	add(f.Probability < 1 && f.InDialer(), percent(f.Probability)+" of new connections")
	add(f.Probability < 1 && f.InSocket(), percent(f.Probability)+" of packets")
	add(f.Probability < 1 && !f.InCaller(), percent(f.Probability)+" of the time")
	add(f.First == 1, "first attempt")
	add(f.First > 1, fmt.Sprintf("first %d attempts", f.First))
	add(f.Intent > 0, fmt.Sprintf("purchase %d", f.Intent))
	add(f.From > 0 && f.Until == 0, "from "+f.From.String())
	add(f.Until > 0, "from "+f.From.String()+" until "+f.Until.String())
	add(!f.Enabled, "switched off")
	return parts
}

func percent(share float64) string { return decimal(100*share, 3) + "%" }

func join[T any](items []T, describe func(T) string, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = describe(item)
	}
	return strings.Join(texts, separator)
}
