package lane

import (
	"fmt"
	"regexp"
	"time"
	"unicode/utf8"
)

// Claims is what a verified token grants. An ordinary one has only a tenant and an expiry, and the
// default settings. A lane's has one round's tenant and all that the services must know to play it.
type Claims struct {
	Tenant  string    `json:"-"`
	Expires time.Time `json:"-"`

	// LaneID owns the pools, budgets, breakers and queues that outlive rounds. It is empty in
	// ordinary claims.
	LaneID   string    `json:"lane_id"`
	Scenario string    `json:"scenario"`
	Lane     string    `json:"lane"`
	Round    int       `json:"round"`
	Seed     Seed      `json:"seed"`
	Start    time.Time `json:"start"`
	// End is how long after Start the load ends. It is 0 for a guest.
	End Duration `json:"end,omitzero"`
	// Auditor may open, read and seal the round, and meets none of its limits. The charges of a
	// recovery, which are its only POSTs, meet the faults that have no Until.
	Auditor bool `json:"auditor,omitzero"`
	// Concealed keeps the faults out of spans and answers, and the lane out of the metrics.
	Concealed bool `json:"concealed,omitzero"`
	// Guest is set if the load comes from someone's own client.
	Guest *Guest `json:"guest,omitempty"`
	Services
}

// Ordinary reports claims that belong to no round.
func (c *Claims) Ordinary() bool { return c.LaneID == "" }

// OrdinaryClaims grants a tenant the default settings.
func OrdinaryClaims(tenant string, expires time.Time) *Claims {
	return &Claims{Tenant: tenant, Expires: expires, Services: Defaults().Services}
}

// tenantName has no colon, which every round's tenant has: pruning a round can never touch a user's orders.
var tenantName = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN._@-]*$`)

// CheckTenant refuses a name that no ordinary tenant may have.
func CheckTenant(name string) error {
	// A counted repeat in the pattern would compile to megabytes, in every process.
	if utf8.RuneCountInString(name) > 64 || !tenantName.MatchString(name) {
		return fmt.Errorf("tenant %.80q: use 1 to 64 letters, digits and . _ @ -, starting with a letter or digit", name)
	}
	return nil
}
