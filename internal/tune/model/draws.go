// Package model plays a lane in virtual time, millions of intents a second. It has the client, the
// gateway and the order service's workers, queue and keys. Retry decisions come from package retry,
// draws from lane, and the choice among faults from fault, as they do in a real round.
package model

import (
	"time"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/shop"
)

// keptAttempts is how many attempts of each intent are drawn beforehand. Later ones are rare.
const keptAttempts = 2

// Draws is the chance in one round, drawn once for all the policies that play it. It is safe for concurrent use.
type Draws struct {
	seed    lane.Seed
	work    lane.Latency
	faults  []lane.Fault
	intents []drawnIntent
}

type drawnIntent struct {
	due      time.Duration
	attempts [keptAttempts]drawnAttempt
}

type drawnAttempt struct {
	work   time.Duration
	faults faultSet // those that act if the attempt reaches them while they are active
}

// faultSet has a bit for each index in a lane's faults.
type faultSet uint32

// NewDraws draws what a real round with this seed would.
func NewDraws(load scenario.Load, seed lane.Seed, services lane.Services) *Draws {
	d := &Draws{seed: seed, work: services.Orders.Work, faults: services.Faults, intents: make([]drawnIntent, 0, load.Intents())}
	for number, due := range load.Schedule(seed) {
		intent := drawnIntent{due: due}
		for i := range intent.attempts {
			intent.attempts[i] = d.draw(number, i+1)
		}
		d.intents = append(d.intents, intent)
	}
	return d
}

// pathAt is the path with which the client's nth attempt reaches a service.
func pathAt(service shop.Service, intent, n int) shop.Path {
	path := shop.Path{Intent: intent}.Attempt(n)
	if service == shop.Orders {
		return path.Attempt(1)
	}
	return path
}

func (d *Draws) draw(intent, n int) drawnAttempt {
	drawn := drawnAttempt{work: d.work.Quantile(d.seed.Draw(pathAt(shop.Orders, intent, n), lane.ForWork))}
	for index := range d.faults {
		if f := &d.faults[index]; d.seed.Meets(f, index, pathAt(f.At, intent, n)) {
			drawn.faults |= 1 << index
		}
	}
	return drawn
}

func (d *Draws) attempt(intent, n int) drawnAttempt {
	if n <= keptAttempts {
		return d.intents[intent-1].attempts[n-1]
	}
	return d.draw(intent, n)
}

// stickyAttempt is as slow as the intent's first attempt. Its other faults are its own.
func (d *Draws) stickyAttempt(intent, n int) drawnAttempt {
	first := d.attempt(intent, 1)
	drawn := drawnAttempt{work: first.work}
	for index := range d.faults {
		f := &d.faults[index]
		path := pathAt(f.At, intent, n)
		if slows(f) && f.Covers(path) {
			drawn.faults |= first.faults & (1 << index)
		} else if d.seed.Meets(f, index, path) {
			drawn.faults |= 1 << index
		}
	}
	return drawn
}

func slows(f *lane.Fault) bool { return f.Kind == fault.Delay || f.Kind == fault.Slow }

// Varies reports whether some attempts are slower than others by chance, so that Setup.Sticky can matter.
func Varies(services lane.Services) bool {
	for _, f := range services.Faults {
		delay, _ := f.Action.(fault.DelayAction)
		if f.Enabled && slows(&f) && (f.Probability < 1 || delay.For.Varies()) {
			return true
		}
	}
	return services.Orders.Work.Varies()
}

// Intents is how many the round has.
func (d *Draws) Intents() int { return len(d.intents) }
