package lane

// GuestLane is the name of a guest's lane.
const GuestLane = "guest"

// Guest marks the claims of someone's own client, which names no attempts: the gateway numbers
// them by the reference in each body.
type Guest struct {
	// Count is the last of the references to place, which begin at 1.
	Count int `json:"count"`
	// Room is nil for a guest that has the services to itself.
	Room *Allowance `json:"room,omitempty"`
}

// Allowance is what one guest of a room may take of the services that all share.
type Allowance struct {
	// Rate is in requests a second, of which Burst may be saved up.
	Rate  int `json:"rate"`
	Burst int `json:"burst"`
	// InFlight bounds the requests that have begun and not ended.
	InFlight int `json:"in_flight"`
	// Requests bounds those of one start.
	Requests  int `json:"requests"`
	BodyBytes int `json:"body_bytes"`
}
