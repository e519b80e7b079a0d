package observed

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/retrylab/retrylab/internal/timing"
)

const (
	minDurations = 10
	// enoughDurations puts ten beyond the 99th percentile.
	enoughDurations = 1000
	// fittedRanks is how many evenly spaced durations of a long list are fitted, and how many of its slowest.
	fittedRanks = 2000
	// padding is what a spreadsheet leaves around the one cell of a row.
	padding = " \t\u00a0\",;"
)

var (
	numberAndUnit = regexp.MustCompile(`^(\+?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[ \x{a0}]*(\pL*)$`)
	startsAsValue = regexp.MustCompile(`^[-+−.<>~']?\d`)
	// cellError is a spreadsheet's failed value, such as #N/A or #DIV/0!, which looks like a comment.
	cellError = regexp.MustCompile(`^#(N/A|[A-Z/0]+[!?])$`)
)

func readList(lines []string, unit time.Duration) (Latencies, error) {
	var durations []time.Duration
	header := ""
	for i, line := range lines {
		var err error
		switch line = strings.Trim(line, padding); {
		case line == "" || (line[0] == '#' && !cellError.MatchString(line) && (len(durations) > 0 || header != "")):
		case len(durations) == 0 && isHeader(line, header):
			header = line // the last line before the values, since titles may come before it
		default:
			if len(durations) == 0 {
				if unit, err = unitOf(header, unit); err != nil {
					return Latencies{}, err
				}
			}
			d, err := parseDuration(line, unit)
			if err != nil {
				return Latencies{}, fmt.Errorf("line %d: %.60q %w", i+1, line, err)
			}
			durations = append(durations, d)
		}
	}
	if len(durations) < minDurations {
		return Latencies{}, fmt.Errorf("found no histogram buckets and %d durations; give lines such as "+
			`name_seconds_bucket{le="0.1"} 240, or at least %d durations such as 120ms, one a line`, len(durations), minDurations)
	}
	slices.Sort(durations)
	var all []timing.Percentile
	last := len(durations) - 1
	for i, d := range durations {
		if i%(last/fittedRanks+1) == 0 || last-i < fittedRanks {
			all = append(all, percentileAt(float64(i)/float64(last), d))
		}
	}
	var found Latencies
	if len(durations) < enoughDurations {
		found.Notes = []string{fmt.Sprintf("The list has only %d durations, which say little about the slowest 1%% of requests.", len(durations))}
	}
	var err error
	found.Distribution, err = fit(all)
	return found, err
}

// isHeader takes no word for one once a header has named the unit: that is a first value such as NaN.
func isHeader(line, above string) bool {
	unit, _ := unitOf(line, 0)
	unitAbove, _ := unitOf(above, 0) // neither can conflict with no unit
	return !startsAsValue.MatchString(line) && (unit != 0 || unitAbove == 0 || above[0] == '#')
}

// parseDuration's error goes on from the text, as in: "12" has no unit.
func parseDuration(text string, unit time.Duration) (time.Duration, error) {
	var number float64
	parts := numberAndUnit.FindStringSubmatch(text)
	switch compound, err := time.ParseDuration(text); {
	case parts != nil && parts[2] == "" && unit == 0:
		return 0, fmt.Errorf("has no unit; write 120ms, begin with a header such as latency_ms, or %s", unitRemedy)
	case parts != nil && (parts[2] == "" || ParseUnit(parts[2]) != 0):
		number, _ = strconv.ParseFloat(parts[1], 64) // one that is too large is infinite
		if parts[2] != "" {
			unit = ParseUnit(parts[2])
		}
	case err == nil: // such as 1m30s
		number, unit = float64(compound), time.Nanosecond
	case strings.ContainsAny(text, ",;\t"):
		return 0, errors.New("has several columns, or a comma in its number; write one duration a line, such as 1234.5ms")
	default:
		return 0, errors.New("is not a duration such as 120ms")
	}
	d, ok := durationOf(number, unit)
	if !ok {
		return 0, fmt.Errorf("is not from 0 to %g hours", timing.Longest.Hours())
	}
	return d, nil
}
