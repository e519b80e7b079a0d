// Package timing holds durations as scenarios write them, and waits that a context can end.
package timing

import (
	"math"
	"strconv"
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

// Round keeps so many significant digits of d, and nothing finer than a microsecond.
func Round(d time.Duration, digits int) time.Duration {
	unit := time.Duration(math.Pow10(len(strconv.FormatInt(int64(d), 10)) - digits))
	return d.Round(max(unit, time.Microsecond))
}
