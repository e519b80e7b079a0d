package metrics

import (
	"maps"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
)

// Source names something of a lane's that has gauges.
type Source string

const (
	Hop      Source = "hop"
	Capacity Source = "capacity"
	Faults   Source = "faults"
)

// Watch has read called at every scrape, in place of the source's earlier one.
func (l *Lane) Watch(source Source, read func(Gauges)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sources[source] = read
}

func (l *Lane) collect(out chan<- prometheus.Metric) {
	for _, collector := range l.served {
		collector.Collect(out)
	}
	l.mu.Lock()
	sources := slices.Collect(maps.Values(l.sources))
	l.mu.Unlock()
	for _, read := range sources {
		read(Gauges{labels: l.labels, out: out})
	}
}

// Gauges takes a source's readings during one scrape.
type Gauges struct {
	labels prometheus.Labels
	out    chan<- prometheus.Metric
}

// With adds a label to the readings.
func (g Gauges) With(label, value string) Gauges {
	g.labels = maps.Clone(g.labels)
	g.labels[label] = value
	return g
}

// Set gives a reading. The name has no prefix.
func (g Gauges) Set(name, help string, value float64) {
	g.out <- prometheus.MustNewConstMetric(prometheus.NewDesc(prefix+name, help, nil, g.labels), prometheus.GaugeValue, value)
}

// Flag gives a reading of 1 or 0.
func (g Gauges) Flag(name, help string, on bool) {
	value := 0.0
	if on {
		value = 1
	}
	g.Set(name, help, value)
}
