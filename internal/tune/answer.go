package tune

import (
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/tune/model"
)

// Answer is the result of a search. Its JSON is what `tune --json` prints.
type Answer struct {
	Scenario string    `json:"scenario"`
	Seed     lane.Seed `json:"seed"`
	Goal     Goal      `json:"goal"`
	// Met means that the first lane is recommended: it meets the goal, and no real round contradicts the model.
	Met              bool  `json:"met"`
	Interrupted      bool  `json:"interrupted"`
	PoliciesTried    int   `json:"policies_tried"`
	IntentsSimulated int64 `json:"intents_simulated"`
	// Utilization is the work that is asked for, over what the workers can do, with no fault and no
	// retry. It is 0 if they are unlimited.
	Utilization float64 `json:"utilization"`
	// Rounds is the number of fresh seeds behind each prediction.
	Rounds int `json:"rounds"`
	// BrownOutWaived means that the service does not recover from a brown-out in time even without retries.
	BrownOutWaived bool `json:"brown_out_waived"`
	// Lanes are the best, any runners-up, and the file's own.
	Lanes []Lane `json:"lanes"`
	// Shortfall is nil unless a whole search found no policy that meets the goal.
	Shortfall *Shortfall `json:"shortfall"`
	// Notes are about the input. Spoiled says what the machine did to the real rounds.
	Notes   []string `json:"notes"`
	Spoiled []string `json:"spoiled"`

	// Screened has the figures of every policy that was tried.
	Screened []Figures     `json:"-"`
	Load     scenario.Load `json:"-"`
	source   *scenario.Scenario
}

// Lane is one policy in the model and on real sockets.
type Lane struct {
	Name string `json:"name"`
	// Proposed is false for a lane of the file.
	Proposed  bool        `json:"proposed"`
	Client    lane.Client `json:"client"`
	Predicted Prediction  `json:"predicted"`
	// Sticky is the prediction if every attempt is as slow as its intent's first.
	Sticky Prediction `json:"sticky"`
	// Recovery is nil for a lane of the file.
	Recovery *Recovery `json:"recovery"`
	// Measured is nil if the lane was not played. Outside Plausible, the range of 99.9%, it contradicts the model.
	Measured  *Figures `json:"measured"`
	Plausible Range    `json:"plausible"`

	Services lane.Services `json:"-"`
}

// Contradicts reports a real round that the model cannot explain.
func (l Lane) Contradicts() bool { return l.Measured != nil && !l.Plausible.Holds(*l.Measured) }

// Contradicted reports whether any lane contradicts the model.
func (a *Answer) Contradicted() bool { return slices.ContainsFunc(a.Lanes, Lane.Contradicts) }

func (e *experiment) predictAll(own []scenario.Lane) (lanes []Lane) {
	for _, l := range own {
		e.progress("playing the file's own lanes", 0, 0)
		e, c := e.ofLane(l.Settings), &candidate{client: l.Settings.Client}
		c.usual = e.play(e.fresh, e.setup(c.client))
		c.sticky = e.playSticky(e.fresh, c.client, c.usual)
		lanes = append(lanes, e.describe(l.Name, c))
	}
	return lanes
}

func (e *experiment) describe(name string, c *candidate) Lane {
	// The real round has the scenario's own seed. Should that be a rare one, the model knows it.
	own := model.NewDraws(e.load, e.seed, e.settings.Services)
	return Lane{
		Name: name, Client: c.client, Predicted: c.usual.prediction(), Sticky: c.sticky.prediction(), Recovery: c.recovery,
		Plausible: c.usual.widest(e.play([]*model.Draws{own, own, own}, e.setup(c.client))), Services: e.settings.Services,
	}
}

const (
	// realRate is the most intents a second that are played at once, so that the lanes do not compete for the cores.
	realRate = 1200
	// realInFlight stays under the load generator's limit, at which intents would start late.
	realInFlight = 5000
)

func lanesAtOnce(s *scenario.Scenario, goal Goal) int {
	longest := time.Duration(goal.Within)
	for _, l := range s.Lanes {
		longest = max(longest, time.Duration(l.Settings.Client.Deadline))
	}
	inFlight := min(s.Load.Rate*longest.Seconds(), float64(s.Load.Intents()))
	if s.Load.Arrivals == scenario.Burst {
		inFlight = float64(s.Load.Intents())
	}
	return max(int(min(realRate/s.Load.Rate, realInFlight/inFlight, scenario.MaxLanes)), 1)
}

// RealTime is how long the load of the real rounds may last.
func RealTime(s *scenario.Scenario, goal Goal) time.Duration {
	atOnce := lanesAtOnce(s, goal)
	return s.Load.Duration * time.Duration((len(s.Lanes)+len(proposedNames())+atOnce-1)/atOnce)
}

// RealRounds are the scenarios that play the answer's lanes on real sockets, one after another.
func (a *Answer) RealRounds() (rounds []*scenario.Scenario) {
	for lanes := range slices.Chunk(a.Lanes, lanesAtOnce(a.source, a.Goal)) {
		round := *a.source
		round.Lanes, round.Expect = nil, nil
		for _, l := range lanes {
			round.Lanes = append(round.Lanes, scenario.Lane{Name: l.Name, Settings: lane.Settings{Client: l.Client, Services: l.Services}})
		}
		rounds = append(rounds, &round)
	}
	return rounds
}

// Measure records a lane's real round. A contradiction withdraws the recommendation.
func (a *Answer) Measure(name string, counts model.Counts) {
	l := &a.Lanes[slices.IndexFunc(a.Lanes, func(l Lane) bool { return l.Name == name })]
	l.Measured = &Figures{Success: counts.Success(), Load: counts.Load()}
	a.Met = a.Met && !l.Contradicts()
}
