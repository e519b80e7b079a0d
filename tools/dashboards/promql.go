package main

import (
	"fmt"
	"strings"
)

// series selects a metric in the chosen scenarios and lanes.
func series(metric string, matchers ...string) string {
	matchers = append([]string{`scenario=~"$scenario"`, `lane=~"$lane"`}, matchers...)
	return fmt.Sprintf("retrylab_%s{%s}", metric, strings.Join(matchers, ", "))
}

// sumBy is the only way that a query adds up. It keeps lessons apart, since many name their lanes alike.
func sumBy(labels, expr string) string {
	return fmt.Sprintf("sum by (scenario, %s) (%s)", labels, expr)
}

// current adds up a metric's present values for each combination of the labels in by.
func current(by, metric string, matchers ...string) string {
	return sumBy(by, series(metric, matchers...))
}

// perSecond adds up a counter's rates for each combination of the labels in by.
func perSecond(by, metric string, matchers ...string) string {
	return sumBy(by, fmt.Sprintf("rate(%s[$__rate_interval])", series(metric, matchers...)))
}

// perIntent divides a rate, whose labels include the lane, by that lane's rate of intents.
func perIntent(rate string) string {
	return over(rate, perSecond("lane", "intents_total"))
}

// over divides lane by lane, and leaves a gap where the divisor is zero.
func over(dividend, divisor string) string {
	return fmt.Sprintf("%s / on (scenario, lane) group_left () (%s > 0)", dividend, divisor)
}

// quantile estimates a histogram's quantile for each combination of the labels in by.
func quantile(q float64, by, metric string, matchers ...string) string {
	return fmt.Sprintf("histogram_quantile(%g, %s)", q, perSecond("le, "+by, metric+"_bucket", matchers...))
}

// whileMoving leaves out the series that are zero, where there would be too many to read.
func whileMoving(expr string) string {
	return expr + " > 0"
}

func is(label, value string) string {
	return fmt.Sprintf("%s=%q", label, value)
}
