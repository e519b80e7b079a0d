// Package report is the audited result of a round. Its JSON is what `run --json` prints and what
// a scenario's `expect` rules read.
package report

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/retrylab/retrylab/internal/check/judge"
	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
)

// Report is one round. No slice in it is nil, so that every key is always present.
type Report struct {
	Scenario string    `json:"scenario"`
	Title    string    `json:"title"`
	Seed     lane.Seed `json:"seed"`
	Round    int       `json:"round"`
	// Passed means that the round was played to its end, sealed and audited, and met every rule.
	Passed bool `json:"passed"`
	// Spoiled says what the machine did to the round, one plain reason each. If there is any, the
	// figures say nothing of the lanes or the guest, and Passed is false.
	Spoiled []string `json:"spoiled"`
	// Interrupted means that the round ended before all of its intents had begun and ended.
	Interrupted  bool          `json:"interrupted"`
	Warnings     []string      `json:"warnings"`
	Sample       float64       `json:"sample"` // the share of intents that were traced
	SpansDropped int           `json:"spans_dropped"`
	Expect       []Expectation `json:"expect"`
	Lanes        []Lane        `json:"lanes"`
}

// Expectation is one rule and its result.
type Expectation struct {
	Rule   string `json:"rule"`
	Passed bool   `json:"passed"`
	// Saw gives the values that the rule read, such as "duplicates = 0", or why it could not run.
	Saw string `json:"saw"`
}

// Lane is one lane's share of a round.
type Lane struct {
	Name     string `json:"name"`
	Intents  int    `json:"intents"`
	Attempts int    `json:"attempts"` // the client's
	// Hedges are the attempts, on any hop, that began while an earlier one was still running.
	Hedges   int       `json:"hedges"`
	Arrivals ByService `json:"arrivals"`
	Answers  Answers   `json:"answers"`
	Belief   Beliefs   `json:"belief"`
	Matrix   Matrix    `json:"matrix"`

	Orders     int `json:"orders"`
	Created    int `json:"created"`
	Replayed   int `json:"replayed"`
	Duplicates int `json:"duplicates"`
	Orphans    int `json:"orphans"`
	Lost       int `json:"lost"`
	// WrongOrders counts the intents that were confirmed with the order of another.
	WrongOrders int `json:"wrong_orders"`
	Missing     int `json:"missing"`
	// Unfinished requests were cut off by the end of the round while they could still have committed.
	Unfinished int `json:"unfinished"`
	// Undecided intents have no order, but an unfinished request. They are not among Missing.
	Undecided int `json:"undecided"`
	// WrongReferences are those that a guest duplicated or never placed. Other lanes have none.
	WrongReferences []Reference `json:"wrong_references"`
	// Findings are a guest's mistakes, Tested the rules that it had a chance to break, and Untested
	// the others. Other lanes have none.
	Findings []GuestFinding `json:"findings"`
	Tested   []judge.Rule   `json:"tested"`
	Untested []judge.Rule   `json:"untested"`

	// Pending orders are not known to be paid. Unpaid ones have no charge.
	Pending       int `json:"pending"`
	Unpaid        int `json:"unpaid"`
	Charges       int `json:"charges"`
	DoubleCharges int `json:"double_charges"`
	// WorkersBusy is the share of their time, while the load lasted, for which the workers of orders
	// were held. It is 0 if they are unlimited.
	WorkersBusy float64 `json:"workers_busy"`
	// WastedMs is how long each service worked on after its caller had left.
	WastedMs ByService `json:"wasted_ms"`
	// Connections counts those that each hop opened for an attempt and then used.
	Connections ByHop[int] `json:"connections"`

	Timeouts        ByHop[ByPhase] `json:"timeouts"`
	TimeoutsByClock ByHop[ByClock] `json:"timeouts_by_clock"`
	Stops           Stops          `json:"stops"`

	LatencyMs          Spread `json:"latency_ms"`
	ConfirmedLatencyMs Spread `json:"confirmed_latency_ms"`
	LagMs              Spread `json:"lag_ms"`
	// LastAttemptMs is how long each intent's last attempt ran.
	LastAttemptMs Spread `json:"last_attempt_ms"`

	Faults   []Fired       `json:"faults"`
	Timeline []Second      `json:"timeline"`
	Settings lane.Settings `json:"settings"`
	Expect   []Expectation `json:"expect"`

	// Counts has the figures that have no field above. In the JSON each is a key like the others.
	Counts Counts `json:",embed"`
}

// plainLane is a Lane without its methods.
type plainLane Lane

// MarshalJSON gives each of CountNames a key, also if it was never counted.
func (l Lane) MarshalJSON() ([]byte, error) {
	all := Counts{}
	for _, name := range CountNames() {
		all[name] = l.Counts[name]
	}
	l.Counts = all
	return json.Marshal(plainLane(l), json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// UnmarshalJSON lets encoding/json fill in Counts, whose tag it does not know.
func (l *Lane) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, (*plainLane)(l)) }

// Fired is how often a fault acted.
type Fired struct {
	Kind  fault.Kind   `json:"kind"`
	At    shop.Service `json:"at"`
	Fired int          `json:"fired"`
}

// Second counts what happened in one second of the round: intents due, attempts begun,
// confirmations received, and the client's timeouts.
type Second struct {
	Second    int `json:"second"`
	Intents   int `json:"intents"`
	Attempts  int `json:"attempts"`
	Confirmed int `json:"confirmed"`
	Timeouts  int `json:"timeouts"`
}

// Spread summarises durations in milliseconds, by nearest rank.
type Spread struct {
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P99  float64 `json:"p99"`
	P999 float64 `json:"p999"` // the 99.9th percentile
	Max  float64 `json:"max"`
}
