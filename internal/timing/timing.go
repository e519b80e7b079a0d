// Package timing holds durations as scenarios write them, and waits that a context can end.
package timing

import (
	"fmt"
	"math"
	"time"
)

// Duration is written with its unit, such as 300ms.
type Duration time.Duration

func (d Duration) String() string { return time.Duration(d).String() }

func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

// Latency is a log-normal distribution of durations. A plain duration has P99 equal to P50.
type Latency struct {
	P50 Duration `json:"p50" yaml:"p50"`
	P99 Duration `json:"p99" yaml:"p99"`
}

// Quantile returns the duration that the share q of all draws stays under.
func (l Latency) Quantile(q float64) time.Duration {
	if l.P50 <= 0 || l.P99 <= l.P50 {
		return time.Duration(l.P50)
	}
	// The tail is cut at a day so that no draw overflows.
	deviations := math.Erfinv(2*q-1) / math.Erfinv(2*0.99-1)
	return time.Duration(min(float64(l.P50)*math.Pow(float64(l.P99)/float64(l.P50), deviations), float64(24*time.Hour)))
}

func (l Latency) String() string {
	if l.P99 > l.P50 {
		return fmt.Sprintf("p50 %s p99 %s", l.P50, l.P99)
	}
	return l.P50.String()
}
