package metrics

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/shop"
)

// exemplarGap spares the cost of exemplars that no scrape would see, since a bucket shows only its latest.
const exemplarGap = 100 * time.Millisecond

// Histogram is one series of durations.
type Histogram struct {
	series prometheus.Observer
	bounds []float64
	began  time.Time
	// due is when each bucket may have its next exemplar, as a time since began.
	due []atomic.Int64
}

func (l *Lane) histograms(in []shop.Service, name, help string, labels ...string) func(values ...string) *Histogram {
	bounds := []float64{.001, .0025, .005, .01, .025, .05, .1, .15, .25, .35, .5, .75, 1, 1.5, 2.5, 5, 10}
	vec := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: prefix + name, Help: help, ConstLabels: l.labels, Buckets: bounds}, labels)
	l.serve(in, vec)
	return func(values ...string) *Histogram {
		return &Histogram{series: vec.WithLabelValues(values...), bounds: bounds, began: time.Now(), due: make([]atomic.Int64, len(bounds)+1)}
	}
}

// Observe records a duration, and offers its trace as the exemplar if that trace is kept.
func (h *Histogram) Observe(d time.Duration, span trace.SpanContext) {
	if exemplars, ok := h.series.(prometheus.ExemplarObserver); ok && span.IsSampled() && h.takeTurn(d) {
		exemplars.ObserveWithExemplar(d.Seconds(), prometheus.Labels{"trace_id": span.TraceID().String()})
		return
	}
	h.series.Observe(d.Seconds())
}

func (h *Histogram) takeTurn(d time.Duration) bool {
	bucket, _ := slices.BinarySearch(h.bounds, d.Seconds())
	now, due := time.Since(h.began), h.due[bucket].Load()
	return int64(now) >= due && h.due[bucket].CompareAndSwap(due, int64(now+exemplarGap))
}
