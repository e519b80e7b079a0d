package lane

import (
	"strconv"
	"time"

	"github.com/retrylab/retrylab/internal/timing"
)

// Duration and Latency are also the types of a fault's keys.
type (
	Duration = timing.Duration
	Latency  = timing.Latency
)

// Limit is a duration, or 0 for `none`.
type Limit time.Duration

func (l Limit) String() string {
	if l == 0 {
		return "none"
	}
	return Duration(l).String()
}

func (l Limit) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

func (l *Limit) UnmarshalText(text []byte) error {
	if string(text) == "none" {
		*l = 0
		return nil
	}
	return (*Duration)(l).UnmarshalText(text)
}

// Count is a number of workers or of places in a queue.
type Count int

// Unlimited is written `unlimited`.
const Unlimited Count = -1

const unlimitedJSON = `"unlimited"`

func (c Count) MarshalJSON() ([]byte, error) {
	if c == Unlimited {
		return []byte(unlimitedJSON), nil
	}
	return strconv.AppendInt(nil, int64(c), 10), nil
}

func (c *Count) UnmarshalJSON(text []byte) error {
	if string(text) == unlimitedJSON {
		*c = Unlimited
		return nil
	}
	n, err := strconv.Atoi(string(text))
	*c = Count(n)
	return err
}
