package fault

import "net/http"

// Reset handles the request, and resets the connection.
const Reset Kind = "reset"

type resetAction struct{ noKeys }

func reset() Descriptor {
	return Descriptor{Kind: Reset, Effect: "the connection is reset", OnReply: true, Action: resetAction{}, Offer: Offer{Label: "Reset connections", AtEdge: true}}
}

func (resetAction) Serve(_ http.ResponseWriter, r *http.Request, next http.Handler, host Host) {
	next.ServeHTTP(discard{}, r)
	host.Reset()
	panic(http.ErrAbortHandler)
}
