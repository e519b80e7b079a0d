package report

// Belief is what the client can know of an intent.
type Belief string

const (
	Confirmed Belief = "confirmed"
	Failed    Belief = "failed"
	Unknown   Belief = "unknown"
)

// AllBeliefs lists every belief.
func AllBeliefs() []Belief { return []Belief{Confirmed, Failed, Unknown} }

// ByBelief has a figure for each belief.
type ByBelief[T int | ByOrders] struct {
	Confirmed T `json:"confirmed"`
	Failed    T `json:"failed"`
	Unknown   T `json:"unknown"`
}

type (
	// Beliefs counts intents by belief.
	Beliefs = ByBelief[int]
	// Matrix counts intents by belief and by what the ledger holds for them.
	Matrix = ByBelief[ByOrders]
)

// ByOrders counts intents by how many orders the ledger holds for them.
type ByOrders struct {
	None    int `json:"none"`
	One     int `json:"one"`
	Several int `json:"several"`
}

// Finding is a way in which belief and ledger disagree.
type Finding string

const (
	Duplicate    Finding = "duplicate"
	Orphan       Finding = "orphan"
	Lost         Finding = "lost"
	WrongOrder   Finding = "wrong-order"
	DoubleCharge Finding = "double-charge"
)
