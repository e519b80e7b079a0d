package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
)

// Histogram is one series of durations.
type Histogram struct{ series prometheus.Observer }

func (l *Lane) histograms(in []shop.Service, name, help string, labels ...string) func(values ...string) Histogram {
	bounds := []float64{.001, .0025, .005, .01, .025, .05, .1, .15, .25, .35, .5, .75, 1, 1.5, 2.5, 5, 10}
	vec := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: prefix + name, Help: help, ConstLabels: l.labels, Buckets: bounds}, labels)
	l.serve(in, vec)
	return func(values ...string) Histogram { return Histogram{vec.WithLabelValues(values...)} }
}

// Observe records a duration, and offers its trace as the exemplar if that trace is kept.
func (h Histogram) Observe(d time.Duration, span trace.SpanContext) {
	if exemplars, ok := h.series.(prometheus.ExemplarObserver); ok && span.IsSampled() {
		exemplars.ObserveWithExemplar(d.Seconds(), prometheus.Labels{"trace_id": span.TraceID().String()})
		return
	}
	h.series.Observe(d.Seconds())
}
