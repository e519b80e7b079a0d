package metrics

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
)

// Histogram records durations.
type Histogram struct{ vec *prometheus.HistogramVec }

func (l *Lane) histogram(in []shop.Service, name, help string, labels ...string) Histogram {
	// Users' queries name these bounds, so none may be removed.
	round := []float64{.001, .0025, .005, .01, .025, .05, .1, .15, .25, .35, .5, .75, 1, 1.5, 2.5, 5, 10}
	// A timeout ends just after its limit. In a bucket from 1 s to 1.5 s, Prometheus would put the
	// percentile of a 1 s timeout near 1.5 s. Each bound costs 13 series a lane, so only usual limits have one.
	aboveLimits := []float64{.53, 1.05, 1.6, 2.1, 3.2, 6.3, 10.5, 16}
	bounds := slices.Sorted(slices.Values(slices.Concat(round, aboveLimits)))
	vec := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: prefix + name, Help: help, ConstLabels: l.labels, Buckets: bounds}, labels)
	l.serve(in, vec)
	return Histogram{vec}
}

// Observe records a duration, and offers its trace as the exemplar if that trace is kept.
func (h Histogram) Observe(d time.Duration, span trace.SpanContext, labels ...string) {
	var exemplar prometheus.Labels // nil leaves the earlier one in place
	if span.IsSampled() {
		exemplar = prometheus.Labels{"trace_id": span.TraceID().String()}
	}
	h.vec.WithLabelValues(labels...).(prometheus.ExemplarObserver).ObserveWithExemplar(d.Seconds(), exemplar)
}
