package metrics

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/phase"
)

const prefix = "retrylab_"

// Lane is one lane's series in one service. Those that the service has no use for are not served.
type Lane struct {
	Service shop.Service

	Wasted, Attempts, Connections prometheus.Counter
	Outcomes                      *prometheus.CounterVec // by outcome
	Faults                        *prometheus.CounterVec // by kind
	Timeouts                      *prometheus.CounterVec // by phase and clock
	Phases                        Histogram              // by phase
	IntentDuration                Histogram

	figures map[report.Name]prometheus.Counter
	labels  prometheus.Labels
	served  []prometheus.Collector
	expires time.Time

	mu      sync.Mutex
	sources map[Source]func(Gauges)
}

func newLane(service shop.Service, name laneName) *Lane {
	l := &Lane{
		Service: service,
		labels:  prometheus.Labels{"service": string(service), "scenario": name.scenario, "lane": name.lane},
		sources: map[Source]func(Gauges){},
	}
	l.addFigures()
	called := []shop.Service{shop.Gateway, shop.Orders, shop.Payments}
	callers := []shop.Service{shop.Loadgen, shop.Gateway, shop.Orders}
	client := []shop.Service{shop.Loadgen}

	l.Faults = l.counter(append(client, called...), "faults_total", "Faults that acted.", "kind")
	l.Wasted = l.counter(called, "wasted_seconds_total", "Time spent on requests whose caller had left.").WithLabelValues()
	l.Outcomes = l.counter([]shop.Service{shop.Orders}, "orders_total", "Requests that reached the order store, by outcome.", "outcome")
	if service == shop.Payments {
		l.Outcomes = l.counter(called, "charges_total", "Requests that reached the charge store, by outcome.", "outcome")
	}
	l.Attempts = l.counter(callers, "attempts_total", "Attempts that the service made.").WithLabelValues()
	l.Connections = l.counter(callers, "connections_opened_total", "Connections opened for an attempt.").WithLabelValues()
	l.Timeouts = l.counter(callers, "timeouts_total", "Attempts ended by a limit of the service's own.", "phase", "clock")
	l.Phases = l.histogram(callers, "phase_duration_seconds", "Time that attempts spent in each phase.", "phase")
	l.IntentDuration = l.histogram(client, "intent_duration_seconds", "Time from an intent's scheduled arrival to its end.")

	// Each series starts at 0, so that a rate sees its first step.
	l.IntentDuration.vec.WithLabelValues()
	for _, outcome := range []shop.Outcome{shop.Created, shop.Replayed, shop.Refused} {
		l.Outcomes.WithLabelValues(string(outcome))
	}
	for _, p := range phase.Phases() {
		l.Phases.vec.WithLabelValues(string(p))
		for _, clock := range []phase.Clock{phase.ClockPhase, phase.ClockIdle, phase.ClockAttempt, phase.ClockDeadline} {
			l.Timeouts.WithLabelValues(string(p), string(clock))
		}
	}
	return l
}

// addFigures makes the counters that the table of figures gives to this service.
func (l *Lane) addFigures() {
	l.figures = map[report.Name]prometheus.Counter{}
	for _, f := range report.Figures() {
		if m := f.Metric; m.Service == l.Service {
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

func (l *Lane) counter(in []shop.Service, name, help string, labels ...string) *prometheus.CounterVec {
	vec := prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help, ConstLabels: l.labels}, labels)
	l.serve(in, vec)
	return vec
}

func (l *Lane) serve(in []shop.Service, collector prometheus.Collector) {
	if slices.Contains(in, l.Service) {
		l.served = append(l.served, collector)
	}
}
