package report

import (
	"net/http"
	"strings"

	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/retry"
)

// Name is how a rule reads a figure: its path in a lane's JSON, such as arrivals.payments.
type Name string

// Counts holds figures by name.
type Counts map[Name]int

// FaultsFired names the count of the times that any fault acted.
const FaultsFired Name = "sum(faults, .fired)"

// NameOf joins the keys of a path. The JSON has pool_wait where spans and metrics have pool-wait.
func NameOf(keys ...string) Name { return Name(strings.ReplaceAll(strings.Join(keys, "."), "-", "_")) }

// BeliefName names the count of intents that ended with a belief.
func BeliefName(b Belief) Name { return NameOf("belief", string(b)) }

// StopName names the count of intents that stopped for a reason.
func StopName(reason retry.Stop) Name { return NameOf("stops", string(reason)) }

// Callers lists the keys of a ByHop.
func Callers() []string { return []string{"client", "gateway", "orders"} }

// TimeoutName names the count of a caller's timeouts in one phase.
func TimeoutName(caller string, p phase.Phase) Name { return NameOf("timeouts", caller, string(p)) }

// CellName names the count of intents with a belief and that many orders.
func CellName(b Belief, orders int) Name {
	return NameOf("matrix", string(b), [...]string{"none", "one", "several"}[min(orders, 2)])
}

// AnswerName names the count of attempts that got such an answer. The zero answer stands for none.
func AnswerName(answer shop.Answer) Name {
	switch {
	case answer.Status == 0:
		return "answers.none"
	case answer.Accepted():
		return "answers.accepted"
	case answer.OK() && answer.Replayed:
		return "answers.replayed"
	case answer.OK():
		return "answers.created"
	}
	meaning, conflict := answer.Meaning(), answer.Status == http.StatusConflict
	switch {
	case conflict && meaning.Transient:
		return "answers.in_progress"
	case meaning.Doubtful:
		return "answers.doubtful"
	case conflict:
		return "answers.key_reused"
	case meaning.Transient:
		return "answers.busy"
	default:
		return "answers.rejected"
	}
}
