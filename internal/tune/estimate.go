package tune

import (
	"math"
	"slices"

	"github.com/retrylab/retrylab/internal/tune/model"
)

// The standard deviations that hold 95% and 99.9% of a normal distribution.
const z95, z999 = 1.96, 3.29

// sample is one figure over several rounds.
type sample struct {
	values          []float64
	mean, deviation float64
}

func sampleOf(values []float64) sample {
	s, n := sample{values: values}, float64(len(values))
	for _, v := range values {
		s.mean += v
	}
	s.mean /= n
	for _, v := range values {
		s.deviation += (v - s.mean) * (v - s.mean)
	}
	s.deviation = math.Sqrt(s.deviation / max(n-1, 1))
	return s
}

// reach is how far from the mean one more round may lie. z is widened as Student's t is, since the
// mean and the deviation are themselves estimates.
func (s sample) reach(z float64) float64 {
	freedom := max(float64(len(s.values)-1), 1)
	t := z * (1 + (z*z+1)/(4*freedom) + (5*z*z*z*z+16*z*z+3)/(96*freedom*freedom))
	return t * s.deviation * math.Sqrt(1+1/(freedom+1))
}

// beats reports a lead over the same rounds that is larger than chance, and than what is negligible.
func (s sample) beats(other sample, negligible float64) bool {
	leads := make([]float64, len(s.values))
	for i := range leads {
		leads[i] = s.values[i] - other.values[i]
	}
	lead := sampleOf(leads)
	return lead.mean > max(negligible, z95*lead.deviation/math.Sqrt(float64(len(leads))))
}

// estimate is how a policy did over several rounds.
type estimate struct {
	success, load sample
	intents       float64 // of one round
}

func estimateOf(rounds []model.Counts) estimate {
	var success, load []float64
	for _, counts := range rounds {
		success, load = append(success, counts.Success()), append(load, counts.Load())
	}
	return estimate{sampleOf(success), sampleOf(load), float64(max(rounds[0].Intents, 1))}
}

// Figures are a lane's success, from 0 to 1, and its attempts for each intent.
type Figures struct {
	Success float64 `json:"success"`
	Load    float64 `json:"load"`
}

// Range bounds both figures.
type Range struct {
	SuccessLow  float64 `json:"success_low"`
	SuccessHigh float64 `json:"success_high"`
	LoadLow     float64 `json:"load_low"`
	LoadHigh    float64 `json:"load_high"`
}

// Holds reports whether both figures are in the range.
func (r Range) Holds(f Figures) bool {
	return f.Success >= r.SuccessLow && f.Success <= r.SuccessHigh && f.Load >= r.LoadLow && f.Load <= r.LoadHigh
}

// Prediction is the mean over the rounds, and the range of 95% of them.
type Prediction struct {
	Figures
	Range
}

// prediction reads the range off the rounds if there are enough, since one that can collapse is far from normal.
func (e estimate) prediction() Prediction {
	mean, n := Figures{e.success.mean, e.load.mean}, len(e.success.values)
	rank := (n + 1) / 40 // one more round falls below the kth lowest with the chance k/(n+1)
	if rank == 0 {
		return Prediction{mean, e.bounds(z95, 0)}
	}
	success, load := slices.Sorted(slices.Values(e.success.values)), slices.Sorted(slices.Values(e.load.values))
	return Prediction{mean, Range{
		min(success[rank-1], mean.Success), max(success[n-rank], mean.Success), min(load[rank-1], mean.Load), max(load[n-rank], mean.Load),
	}}
}

// widest is the range of 99.9% of rounds. Rare events and collapses are far from normal, so it also
// has a few intents to spare, and holds every round that was seen.
func (e estimate) widest(alsoSeen estimate) Range {
	r := e.bounds(z999, 2)
	success, load := slices.Concat(e.success.values, alsoSeen.success.values), slices.Concat(e.load.values, alsoSeen.load.values)
	return Range{
		min(r.SuccessLow, slices.Min(success)), max(r.SuccessHigh, slices.Max(success)),
		min(r.LoadLow, slices.Min(load)), max(r.LoadHigh, slices.Max(load)),
	}
}

// bounds are rounded outwards to whole intents and attempts.
func (e estimate) bounds(z, spare float64) Range {
	const floatError = 1e-6
	low := func(s sample) float64 { return math.Floor((s.mean-s.reach(z))*e.intents-spare+floatError) / e.intents }
	high := func(s sample) float64 { return math.Ceil((s.mean+s.reach(z))*e.intents+spare-floatError) / e.intents }
	return Range{max(low(e.success), 0), min(high(e.success), 1), max(low(e.load), 1), high(e.load)}
}
