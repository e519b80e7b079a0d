package metrics

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/phase"
)

const prefix = "retrylab_"

// Lane is one lane's series in one service. Those that the service has no use for are not served.
// Counters start at 0, so that a rate sees their first step.
type Lane struct {
	Arrivals prometheus.Counter
	Wasted   prometheus.Counter
	Outcomes map[shop.Outcome]prometheus.Counter

	Attempts    prometheus.Counter
	Connections prometheus.Counter
	Phases      map[phase.Phase]Histogram
	Timeouts    map[Timeout]prometheus.Counter

	IntentDuration Histogram

	figures map[report.Name]prometheus.Counter
	faults  *prometheus.CounterVec
	service shop.Service
	labels  prometheus.Labels
	served  []prometheus.Collector
	expires time.Time

	mu      sync.Mutex
	sources map[Source]func(Gauges)
}

// Timeout is the labels of a timeout.
type Timeout struct {
	Phase phase.Phase
	Clock phase.Clock
}

func newLane(service shop.Service, name laneName) *Lane {
	l := &Lane{
		service: service,
		labels:  prometheus.Labels{"service": string(service), "scenario": name.scenario, "lane": name.lane},
		sources: map[Source]func(Gauges){},
	}
	l.addFigures()
	called := []shop.Service{shop.Gateway, shop.Orders, shop.Payments}
	callers := []shop.Service{shop.Loadgen, shop.Gateway, shop.Orders}
	client := []shop.Service{shop.Loadgen}

	l.faults = l.counter(append(client, called...), "faults_total", "Faults that acted.", "kind")
	l.Arrivals = l.figures["arrivals."+report.Name(service)]
	l.Wasted = l.counter(called, "wasted_seconds_total", "Time spent on requests whose caller had left.").WithLabelValues()
	stored := l.counter([]shop.Service{shop.Orders}, "orders_total", "Requests that reached the order store, by outcome.", "outcome")
	if service == shop.Payments {
		stored = l.counter(called, "charges_total", "Requests that reached the charge store, by outcome.", "outcome")
	}
	l.Outcomes = each(stored.WithLabelValues, shop.Created, shop.Replayed, shop.Refused)

	l.Attempts = l.counter(callers, "attempts_total", "Attempts that the service made.").WithLabelValues()
	l.Connections = l.counter(callers, "connections_opened_total", "Connections opened for an attempt.").WithLabelValues()
	phases := phase.Phases()
	l.Phases = each(l.histograms(callers, "phase_duration_seconds", "Time that attempts spent in each phase.", "phase"), phases[:]...)
	timeouts := l.counter(callers, "timeouts_total", "Attempts ended by a limit of the service's own.", "phase", "clock")
	l.Timeouts = map[Timeout]prometheus.Counter{}
	for _, p := range phases {
		for _, c := range report.Clocks() {
			l.Timeouts[Timeout{p, c}] = timeouts.WithLabelValues(string(p), string(c))
		}
	}

	l.IntentDuration = l.histograms(client, "intent_duration_seconds", "Time from an intent's scheduled arrival to its end.")()
	return l
}

// addFigures makes the counters that the table of figures gives to this service.
func (l *Lane) addFigures() {
	l.figures = map[report.Name]prometheus.Counter{}
	for _, f := range report.Figures() {
		if m := f.Metric; m.Service == l.service {
			labels := maps.Clone(l.labels)
			if m.Label != "" {
				labels[m.Label] = m.Value
			}
			l.figures[f.Name] = prometheus.NewCounter(prometheus.CounterOpts{Name: prefix + m.Name, Help: m.Help, ConstLabels: labels})
			l.served = append(l.served, l.figures[f.Name])
		}
	}
}

// Add raises a figure's counter, if it has one in this service.
func (l *Lane) Add(figure report.Name, n int) {
	if counter := l.figures[figure]; counter != nil {
		counter.Add(float64(n))
	}
}

// Fault returns the count of a kind of fault.
func (l *Lane) Fault(kind fault.Kind) prometheus.Counter {
	return l.faults.WithLabelValues(string(kind))
}

func (l *Lane) counter(in []shop.Service, name, help string, labels ...string) *prometheus.CounterVec {
	vec := prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help, ConstLabels: l.labels}, labels)
	l.serve(in, vec)
	return vec
}

func (l *Lane) serve(in []shop.Service, collector prometheus.Collector) {
	if slices.Contains(in, l.service) {
		l.served = append(l.served, collector)
	}
}

func each[Label ~string, Series any](child func(...string) Series, labels ...Label) map[Label]Series {
	children := make(map[Label]Series, len(labels))
	for _, label := range labels {
		children[label] = child(string(label))
	}
	return children
}
