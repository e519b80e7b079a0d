package report

// ByService has a figure for each service that is called.
type ByService struct {
	Gateway  int `json:"gateway"`
	Orders   int `json:"orders"`
	Payments int `json:"payments"`
}

// ByHop has a figure for each caller.
type ByHop[T int | ByPhase | ByClock] struct {
	Client  T `json:"client"`
	Gateway T `json:"gateway"`
	Orders  T `json:"orders"`
}

// ByPhase counts timeouts by the phase that was blamed.
type ByPhase struct {
	PoolWait int `json:"pool_wait"`
	Connect  int `json:"connect"`
	Server   int `json:"server"`
	BodyRead int `json:"body_read"`
}

// Total counts the timeouts of all phases.
func (b ByPhase) Total() int { return b.PoolWait + b.Connect + b.Server + b.BodyRead }

// ByClock counts timeouts by the limit that fired.
type ByClock struct {
	Phase    int `json:"phase"`
	Idle     int `json:"idle"`
	Attempt  int `json:"attempt"`
	Deadline int `json:"deadline"`
}

// Stops counts intents by the reason for which the client stopped trying.
type Stops struct {
	Confirmed    int `json:"confirmed"`
	NotRetryable int `json:"not_retryable"`
	Attempts     int `json:"attempts"`
	RetryAfter   int `json:"retry_after"`
	Deadline     int `json:"deadline"`
	Budget       int `json:"budget"`
	Breaker      int `json:"breaker"`
	Canceled     int `json:"canceled"`
}

// Answers counts the client's attempts by what came back.
type Answers struct {
	Created    int `json:"created"`
	Replayed   int `json:"replayed"`
	Accepted   int `json:"accepted"` // 202
	KeyReused  int `json:"key_reused"`
	InProgress int `json:"in_progress"`
	Rejected   int `json:"rejected"` // another refusal that a repeat cannot cure
	Busy       int `json:"busy"`     // 429 or 503
	Doubtful   int `json:"doubtful"` // another answer of unknown effect
	None       int `json:"none"`     // no whole answer
}
