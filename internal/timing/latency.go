package timing

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// MaxPercentiles is how many a distribution may be given, beside p50 and p99. Each travels in a lane's token.
	MaxPercentiles = 32
	// Longest cuts the tail of a distribution, so that no draw overflows.
	Longest = 24 * time.Hour
)

// Latency is a distribution of durations, given by its percentiles. Between two of them, and beyond
// the outer ones, it follows the log-normal curve through the nearest two. Next to p0 and p100, which
// no such curve reaches, durations are spread evenly. A plain duration has P99 equal to P50.
type Latency struct {
	P50 Duration `json:"p50"`
	P99 Duration `json:"p99"`

	// points has all percentiles in order, unless P50 and P99 are the only ones. It is an array so
	// that settings can be compared with ==.
	points [MaxPercentiles + 2]Percentile
	count  int
}

// Percentile says that Percent of all draws take at most Duration.
type Percentile struct {
	Percent  float64
	Duration Duration
}

// Key is the percentile's name, such as p99.9.
func (p Percentile) Key() string { return "p" + strconv.FormatFloat(p.Percent, 'f', -1, 64) }

var percentileKey = regexp.MustCompile(`^p(100|(0|[1-9]\d?)(\.\d{0,5}[1-9])?)$`)

// ParsePercent reads the name of a percentile, from p0 to p100. Each has only one spelling.
func ParsePercent(key string) (percent float64, ok bool) {
	percent, _ = strconv.ParseFloat(strings.TrimPrefix(key, "p"), 64) // the pattern says whether it is a number
	return percent, percentileKey.MatchString(key)
}

// OrderError is a percentile that is shorter than a lower one.
type OrderError struct{ Lower, Higher Percentile }

func (e OrderError) Error() string {
	return fmt.Sprintf("%s is below %s, which is %s", e.Higher.Duration, e.Lower.Key(), e.Lower.Duration)
}

// NewLatency makes the distribution with these percentiles. It adds p50 and p99 if they are missing.
func NewLatency(given []Percentile) (Latency, error) {
	points := slices.SortedFunc(slices.Values(given), byPercent)
	if len(points) < 2 {
		return Latency{}, errors.New("a distribution needs at least two percentiles")
	}
	for i, p := range points[1:] {
		if p.Duration < points[i].Duration {
			return Latency{}, OrderError{points[i], p}
		}
	}
	ensure := func(percent float64) Duration {
		i, found := slices.BinarySearchFunc(points, Percentile{Percent: percent}, byPercent)
		if !found {
			derived := Duration(max(interpolate(points, percent/100).Round(time.Microsecond), time.Microsecond))
			points = slices.Insert(points, i, Percentile{percent, derived})
		}
		return points[i].Duration
	}
	l := Latency{P50: ensure(50), P99: ensure(99)}
	if len(points) > len(l.points) {
		return Latency{}, fmt.Errorf("a distribution takes at most %d percentiles beside p50 and p99", MaxPercentiles)
	}
	if len(points) > 2 {
		l.count = copy(l.points[:], points)
	}
	return l, nil
}

func byPercent(a, b Percentile) int { return cmp.Compare(a.Percent, b.Percent) }

// Percentiles lists them from the lowest up.
func (l Latency) Percentiles() []Percentile {
	if l.count == 0 {
		return []Percentile{{50, l.P50}, {99, l.P99}}
	}
	return slices.Clone(l.points[:l.count])
}

// Varies is false for a plain duration.
func (l Latency) Varies() bool { return l.count > 0 || (l.P50 > 0 && l.P99 > l.P50) }

// Quantile returns the duration that the share q of all draws stays under.
func (l Latency) Quantile(q float64) time.Duration {
	switch {
	case l.count > 0:
		return interpolate(l.points[:l.count], q)
	case l.Varies():
		return logNormal(l.P50, l.P99, math.Erfinv(2*q-1)/math.Erfinv(2*0.99-1))
	default:
		return time.Duration(l.P50)
	}
}

func interpolate(points []Percentile, q float64) time.Duration {
	above, _ := slices.BinarySearchFunc(points, Percentile{Percent: 100 * q}, byPercent)
	above = min(max(above, 1), len(points)-1)
	low, high := points[above-1], points[above]
	from, to := low.Percent/100, high.Percent/100
	if from == 0 || to == 1 || low.Duration == 0 {
		even := float64(low.Duration) + float64(high.Duration-low.Duration)*(q-from)/(to-from)
		return time.Duration(min(max(even, 0), float64(Longest)))
	}
	start := math.Erfinv(2*from - 1)
	return logNormal(low.Duration, high.Duration, (math.Erfinv(2*q-1)-start)/(math.Erfinv(2*to-1)-start))
}

// logNormal is low at 0 and high at 1, where way counts in standard deviations.
func logNormal(low, high Duration, way float64) time.Duration {
	return time.Duration(min(float64(low)*math.Pow(float64(high)/float64(low), way), float64(Longest)))
}

// Mean sums over slices of equal width in standard deviations, which are thin where the tail is.
func (l Latency) Mean() time.Duration {
	const steps, reach = 8000, 8.0
	share := func(step float64) float64 { return (1 + math.Erf(reach*(2*step/steps-1)/math.Sqrt2)) / 2 }
	sum := 0.0
	for step := range steps {
		at := float64(step)
		sum += float64(l.Quantile(share(at+0.5))) * (share(at+1) - share(at))
	}
	return time.Duration(sum).Round(time.Microsecond)
}

func (l Latency) String() string {
	if !l.Varies() {
		return l.P50.String()
	}
	return l.join("%s %s", " ")
}

// YAML is the distribution as a scenario writes it.
func (l Latency) YAML() string {
	if !l.Varies() {
		return l.P50.String()
	}
	return "{" + l.join("%s: %s", ", ") + "}"
}

func (l Latency) MarshalJSON() ([]byte, error) { return []byte("{" + l.join("%q:%q", ",") + "}"), nil }

func (l Latency) join(format, separator string) string {
	var parts []string
	for _, p := range l.Percentiles() {
		parts = append(parts, fmt.Sprintf(format, p.Key(), p.Duration))
	}
	return strings.Join(parts, separator)
}

func (l *Latency) UnmarshalJSON(text []byte) (err error) {
	var byKey map[string]Duration
	if err := json.Unmarshal(text, &byKey); err != nil {
		return err
	}
	*l = Latency{P50: byKey["p50"], P99: byKey["p99"]}
	if len(byKey) <= 2 {
		return nil
	}
	var points []Percentile
	for key, duration := range byKey {
		percent, ok := ParsePercent(key)
		if !ok {
			return fmt.Errorf("%q is no percentile", key)
		}
		points = append(points, Percentile{percent, duration})
	}
	*l, err = NewLatency(points)
	return err
}
