package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
)

// Histogram records durations.
type Histogram struct{ vec *prometheus.HistogramVec }

func (l *Lane) histogram(in []shop.Service, name, help string, labels ...string) Histogram {
	// A timeout ends just after its limit, and limits are round numbers. So the bounds lie just above
	// those: with a bucket from 1 s to 1.5 s, Prometheus would put a 1 s timeout's percentile near 1.5 s.
	bounds := []float64{
		.001, .0025, .005, .01, .025, .05, .075, .11, .16, .21, .26, .32, .42, .53, .65, .8, .95,
		1.05, 1.3, 1.6, 2.1, 2.6, 3.3, 4.2, 5.3, 6.5, 8.5, 10.5, 16,
	}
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
