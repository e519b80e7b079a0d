// Package observed turns latencies that someone has measured into a distribution. It reads a
// Prometheus histogram in text form, or one duration a line.
package observed

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/retrylab/retrylab/internal/timing"
)

// MaxBytes is the largest file that is read.
const MaxBytes = 16 << 20

// Latencies is what a file says.
type Latencies struct {
	Distribution timing.Latency
	// Beyond is the share of a histogram's requests that took longer than its last bound, Bound.
	// They are taken to last up to twice as long.
	Beyond float64
	Bound  time.Duration
	// Notes say what the file left open, in whole sentences.
	Notes []string
}

// Read takes a histogram or a list. unit is that of numbers for which the file names none, or 0.
func Read(r io.Reader, unit time.Duration) (Latencies, error) {
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())), MaxBytes+1))
	if err != nil {
		return Latencies{}, err
	}
	if len(content) > MaxBytes {
		return Latencies{}, fmt.Errorf("the file has more than %d MiB; keep one histogram, or a sample of the lines", MaxBytes>>20)
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content)), "\n")
	if slices.ContainsFunc(lines, isBucket) {
		return readHistogram(lines, unit)
	}
	return readList(lines, unit)
}

const unitRemedy = "add --latency-unit s or --latency-unit ms"

var letters = regexp.MustCompile(`\pL+`)

// ParseUnit returns 0 for a word that is no unit of time.
func ParseUnit(word string) time.Duration {
	switch strings.ToLower(word) {
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "ms", "msec", "millis", "millisecond", "milliseconds":
		return time.Millisecond
	case "us", "µs", "μs", "usec", "micros", "microsecond", "microseconds":
		return time.Microsecond
	case "ns", "nanos", "nanosecond", "nanoseconds":
		return time.Nanosecond
	default:
		return 0
	}
}

// unitOf reads the unit with which a metric's or a column's name ends. Without one it is given.
func unitOf(name string, given time.Duration) (time.Duration, error) {
	words := letters.FindAllString(name, -1)
	if len(words) == 0 {
		return given, nil
	}
	switch named := ParseUnit(words[len(words)-1]); {
	case named == 0:
		return given, nil
	case given != 0 && given != named:
		return 0, fmt.Errorf("%.80q names another unit than --latency-unit; leave the flag out", name)
	default:
		return named, nil
	}
}

func durationOf(number float64, unit time.Duration) (time.Duration, bool) {
	nanoseconds := number * float64(unit)
	return time.Duration(math.Round(nanoseconds)), nanoseconds >= 0 && nanoseconds <= float64(timing.Longest)
}

// percentileAt rounds to what is worth writing in a scenario. Only the very shortest may be 0,
// since a median of 0 means no work at all.
func percentileAt(share float64, d time.Duration) timing.Percentile {
	p := timing.Percentile{Percent: math.Round(share*1e6) / 1e4, Duration: timing.Duration(timing.Round(d, 4))}
	if p.Percent > 0 {
		p.Duration = max(p.Duration, timing.Duration(time.Microsecond))
	}
	return p
}

// fit describes percentiles, which are in order, by as few of them as come within 1% of all. It
// always adds the one that is missed by most, so it finds the edge between fast and slow requests.
func fit(all []timing.Percentile) (timing.Latency, error) {
	all = slices.CompactFunc(all, func(a, b timing.Percentile) bool { return a.Percent == b.Percent })
	if len(all) <= timing.MaxPercentiles {
		return timing.NewLatency(all)
	}
	chosen := []timing.Percentile{all[0], all[len(all)-1]}
	for {
		latency, err := timing.NewLatency(chosen)
		if err != nil || len(chosen) == timing.MaxPercentiles {
			return latency, err
		}
		worst, worstMiss := -1, 0.01
		for i, p := range all {
			// The fastest requests, and the few beyond p99.9, count for less, or they would use up the points.
			miss := math.Abs(float64(latency.Quantile(p.Percent/100))-float64(p.Duration)) / float64(max(p.Duration, all[len(all)/2].Duration))
			miss *= min(10*(100-p.Percent), 1)
			if miss > worstMiss && !slices.Contains(chosen, p) {
				worst, worstMiss = i, miss
			}
		}
		if worst < 0 {
			return latency, nil
		}
		chosen = append(chosen, all[worst])
	}
}
