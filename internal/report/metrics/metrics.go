// Package metrics is a service's /metrics: a bounded set of series for each lane.
package metrics

import (
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
)

// keptLanes bounds the series: the lanes of the last few scenarios.
const keptLanes = 32

// Metrics holds one service's series.
type Metrics struct {
	service  shop.Service
	registry *prometheus.Registry

	mu       sync.Mutex
	ordinary *Lane
	lanes    *simplelru.LRU[laneName, *Lane]
}

type laneName struct{ scenario, lane string }

// New makes the metrics of a service.
func New(service shop.Service) *Metrics {
	m := &Metrics{service: service, registry: prometheus.NewRegistry(), ordinary: newLane(service, laneName{})}
	m.lanes, _ = simplelru.NewLRU[laneName, *Lane](keptLanes, nil) // fails only for a size below 1
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), m)
	return m
}

// Handler serves OpenMetrics to those who ask for it, since only that text format has exemplars.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{EnableOpenMetrics: true, DisableCompression: true, MaxRequestsInFlight: 8})
}

// Lane returns the series of a verified token, and keeps them until it expires.
func (m *Metrics) Lane(claims *lane.Claims) *Lane {
	if claims.Ordinary() {
		return m.ordinary
	}
	if claims.Concealed { // its series are never served
		return newLane(m.service, laneName{})
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	name := laneName{claims.Scenario, claims.Lane}
	series, known := m.lanes.Get(name)
	if !known {
		series = newLane(m.service, name)
		m.lanes.Add(name, series)
	}
	if claims.Expires.After(series.expires) {
		series.expires = claims.Expires
	}
	return series
}

// Describe sends nothing, since lanes come and go.
func (*Metrics) Describe(chan<- *prometheus.Desc) {}

// Collect sends the series of every lane that has not expired.
func (m *Metrics) Collect(out chan<- prometheus.Metric) {
	m.mu.Lock()
	for _, name := range m.lanes.Keys() {
		if series, _ := m.lanes.Peek(name); time.Now().After(series.expires) {
			m.lanes.Remove(name)
		}
	}
	lanes := m.lanes.Values()
	m.mu.Unlock()
	if m.service != shop.Loadgen {
		lanes = append(lanes, m.ordinary)
	}
	for _, series := range lanes {
		series.collect(out)
	}
}
