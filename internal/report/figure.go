package report

import (
	"reflect"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
)

// Figure is one number of a lane, with all that the terminal, the pages and /metrics need to show it.
type Figure struct {
	Name Name
	// Section is the part of the table of results that has it, if any does.
	Section Section
	Label   string
	Unit    Unit
	// Harm means that anything but 0 is bad news for a customer.
	Harm   bool
	Metric Metric
	// When reports whether a lane makes the figure worth a row. By default, a value other than 0 does.
	When func(*Lane) bool
	// Derive computes a figure from others. Name is then its formula.
	Derive func(*Lane) float64
}

// Section is the title of a group of figures.
type Section string

// Unit is what a figure measures. The zero unit is a count.
type Unit string

const (
	Milliseconds Unit = "ms"
	Ratio        Unit = "ratio"
	Share        Unit = "share" // from 0 to 1
)

// Metric is the counter that one service keeps of a figure. It is zero for a figure that has none.
type Metric struct {
	Service    shop.Service
	Name, Help string
	// Label and Value tell apart the figures that share a counter's name.
	Label, Value string
}

// Named finds a figure.
func Named(name Name) (Figure, bool) {
	all := Figures()
	if i := slices.IndexFunc(all, func(f Figure) bool { return f.Name == name }); i >= 0 {
		return all[i], true
	}
	return Figure{}, false
}

// Names lists the names of all figures.
func Names() (names []Name) {
	for _, f := range Figures() {
		names = append(names, f.Name)
	}
	return names
}

// CountNames lists the figures that a Lane keeps in Counts: those that are neither derived nor a field.
func CountNames() (names []Name) {
	for _, f := range Figures() {
		if f.Derive == nil && !new(Lane).field(f.Name).IsValid() {
			names = append(names, f.Name)
		}
	}
	return names
}

// Of returns a lane's value.
func (f Figure) Of(l *Lane) float64 {
	if f.Derive != nil {
		return f.Derive(l)
	}
	if field := l.field(f.Name); field.IsValid() {
		return field.Convert(reflect.TypeFor[float64]()).Float()
	}
	return float64(l.Counts[f.Name])
}

// Measured is false for a percentile of nothing, which the JSON gives as 0.
func (f Figure) Measured(l *Lane) bool {
	group, _, _ := strings.Cut(string(f.Name), ".")
	return !slices.Contains(l.Unmeasured(), group)
}

// Notable reports whether a lane makes the figure worth a row.
func (f Figure) Notable(l *Lane) bool {
	if f.When != nil {
		return f.When(l)
	}
	return f.Of(l) != 0
}

// Unmeasured names the lane's spreads that summarise no duration at all, and the workers'
// share if they are unlimited or there was no load to measure it over.
func (l *Lane) Unmeasured() (names []string) {
	ended := l.Belief.Confirmed + l.Belief.Failed + l.Belief.Unknown // a guest reports none
	if ended == 0 {
		names = append(names, "latency_ms", "lag_ms")
	}
	if ended == 0 || l.Attempts == 0 {
		names = append(names, "last_attempt_ms")
	}
	if l.Belief.Confirmed == 0 {
		names = append(names, "confirmed_latency_ms")
	}
	if ended == 0 || l.Settings.Orders.Workers == lane.Unlimited {
		names = append(names, "workers_busy")
	}
	return names
}

// Add raises the lane's counts, each in its field if it has one, and otherwise in Counts.
func (l *Lane) Add(counts Counts) {
	if l.Counts == nil {
		l.Counts = Counts{}
	}
	for name, n := range counts {
		if field := l.field(name); field.CanInt() {
			field.SetInt(field.Int() + int64(n))
		} else {
			l.Counts[name] += n
		}
	}
}

// field follows a name through the JSON tags, so that a figure cannot differ from what rules read.
func (l *Lane) field(name Name) reflect.Value {
	v := reflect.ValueOf(l).Elem()
	for key := range strings.SplitSeq(string(name), ".") {
		v = fieldByTag(v, key)
	}
	return v
}

func fieldByTag(v reflect.Value, key string) reflect.Value {
	if v.Kind() == reflect.Struct {
		for field, value := range v.Fields() {
			if field.Tag.Get("json") == key {
				return value
			}
		}
	}
	return reflect.Value{}
}
