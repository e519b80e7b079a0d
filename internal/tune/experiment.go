package tune

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/tune/model"
)

// How many intents a policy plays at least in each stage, in as many rounds as that takes.
const (
	screeningIntents = 10_000
	judgingIntents   = 300_000
)

// stream keeps apart the seeds of the stages. None is the scenario's own, which the real run uses.
type stream uint64

const (
	forScreening stream = iota
	forJudging
	forOutages
)

// experiment plays policies against one lane's services.
type experiment struct {
	Options
	ctx       context.Context
	load      scenario.Load
	seed      lane.Seed
	settings  lane.Settings
	simulated *atomic.Int64

	// The rounds of each stage. steady ones are long enough for an outage.
	screening, fresh, steady []*model.Draws
	// outages are those that a policy must recover from.
	outages func() []Outage
}

func newExperiment(ctx context.Context, s *scenario.Scenario, options Options) *experiment {
	e := &experiment{Options: options, ctx: ctx, load: s.Load, seed: s.Seed, settings: s.Lanes[0].Settings, simulated: new(atomic.Int64)}
	e.progress("drawing the rounds", 0, 0)
	e.screening = e.draw(forScreening, roundsFor(screeningIntents, e.load.Intents(), 1, 100), e.load, e.settings.Services)
	e.fresh, e.steady = e.drawFresh(), e.drawSteady()
	return e.withCapacity(e.settings)
}

// withCapacity has other workers or pools, and the same draws.
func (e experiment) withCapacity(settings lane.Settings) *experiment {
	e.settings = settings
	e.outages = sync.OnceValue(e.fairOutages)
	return &e
}

// ofLane can only judge. It has the same seeds, drawn for another lane's work and faults.
func (e experiment) ofLane(settings lane.Settings) *experiment {
	same := settings.Orders.Work == e.settings.Orders.Work && slices.Equal(settings.Faults, e.settings.Faults)
	if e.settings = settings; !same {
		e.fresh = e.drawFresh()
	}
	return &e
}

func (e *experiment) drawFresh() []*model.Draws {
	return e.draw(forJudging, roundsFor(judgingIntents, e.load.Intents(), 10, 1000), e.load, e.settings.Services)
}

func roundsFor(wanted, each, least, most int) int {
	return min(max(int(math.Ceil(float64(wanted)/float64(each))), least), most)
}

func (e *experiment) draw(from stream, count int, load scenario.Load, services lane.Services) []*model.Draws {
	rounds := make([]*model.Draws, count)
	onAllCores(count, func(i int) {
		seed := rand.New(rand.NewPCG(uint64(e.seed), uint64(from)<<32|uint64(i))).Uint64()
		rounds[i] = model.NewDraws(load, lane.Seed(seed), services)
	})
	return rounds
}

// setup gives a policy the pool of the experiment's own client.
func (e *experiment) setup(client lane.Client) model.Setup {
	client.Pool = e.settings.Client.Pool
	return model.Setup{Client: client, Services: e.settings.Services, Within: time.Duration(e.Goal.Within)}
}

// play gives the rounds different overheads, so that a range also holds what is not known of the machine.
func (e *experiment) play(rounds []*model.Draws, setup model.Setup) estimate {
	overheads := [...]time.Duration{model.UsualOverhead, model.UsualOverhead / 2, 2 * model.UsualOverhead}
	counts := make([]model.Counts, len(rounds))
	for i, draws := range rounds {
		if e.ctx.Err() == nil { // Search drops the result
			setup.Overhead = overheads[i%len(overheads)]
			counts[i] = model.Play(draws, setup)
			e.simulated.Add(int64(draws.Intents()))
		}
	}
	return estimateOf(counts)
}

// playSticky returns usual if nothing in the lane is slow by chance.
func (e *experiment) playSticky(rounds []*model.Draws, client lane.Client, usual estimate) estimate {
	if client.Attempts == 1 || !model.Varies(e.settings.Services) {
		return usual
	}
	setup := e.setup(client)
	setup.Sticky = true
	return e.play(rounds, setup)
}

// each does one stage of the search for all candidates.
func (e *experiment) each(stage string, candidates []*candidate, do func(*candidate)) {
	var done atomic.Int64
	onAllCores(len(candidates), func(i int) {
		do(candidates[i])
		e.progress(stage, int(done.Add(1)), len(candidates))
	})
}

func onAllCores(count int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range count {
		group.Go(func() error { do(i); return nil })
	}
	_ = group.Wait() // none fails
}

func (e *experiment) progress(stage string, done, total int) {
	if e.Progress != nil {
		e.Progress(stage, done, total)
	}
}

func (e *experiment) hurried() bool {
	select {
	case <-e.Hurry:
		return true
	default:
		return e.ctx.Err() != nil
	}
}
