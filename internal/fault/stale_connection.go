package fault

import (
	"net/http"
	"time"

	"github.com/retrylab/retrylab/internal/timing"
)

// StaleConnection resets a connection that has lain idle for too long, as a load balancer does with
// one that it has forgotten.
const StaleConnection Kind = "stale-connection"

// StaleConnectionAction holds the keys of StaleConnection.
type StaleConnectionAction struct {
	After timing.Duration `json:"after"`
}

func staleConnection() Descriptor {
	return Descriptor{
		Kind: StaleConnection, Effect: "idle connections are forgotten", Action: StaleConnectionAction{},
		Keys: []Key{{Name: "after", Example: "500ms", Shortest: time.Millisecond}},
	}
}

func (a StaleConnectionAction) Describe() (string, []string) { return "after " + a.After.String(), nil }

func (a StaleConnectionAction) idleFor() time.Duration { return time.Duration(a.After) }

func (StaleConnectionAction) Serve(_ http.ResponseWriter, _ *http.Request, _ http.Handler, host Host) {
	host.Reset()
	panic(http.ErrAbortHandler)
}
