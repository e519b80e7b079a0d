package retry

import (
	"context"
	"net/http"
	"time"
)

// progress is what a call has used and learned so far. http.Client follows a
// redirect with a new RoundTrip, which finds it through Request.Response.
type progress struct {
	call     Call
	deadline time.Time // zero if the policy has none
}

type progressKey struct{ transport *Transport }

// resume returns the progress of the call that req continues, or that of a new call.
func (t *Transport) resume(req *http.Request) progress {
	if req.Response != nil && req.Response.Request != nil {
		if p, ok := req.Response.Request.Context().Value(progressKey{t}).(progress); ok {
			return p
		}
	}
	if t.Policy.Deadline > 0 {
		return progress{deadline: time.Now().Add(t.Policy.Deadline)}
	}
	return progress{}
}

// suspend leaves the call's progress in a redirect.
func (t *Transport) suspend(req *http.Request, redirect *http.Response, call *Call, deadline time.Time) {
	// Only 307 and 308 say that the request has yet to be carried out.
	pending := redirect.StatusCode == http.StatusTemporaryRedirect || redirect.StatusCode == http.StatusPermanentRedirect
	doubt := call.doubt || !pending && !readOnly(req.Method)
	next := Call{attempts: call.attempts, hedges: call.hedges, doubt: doubt, backoff: call.backoff, resuming: true}
	redirect.Request = req.WithContext(context.WithValue(req.Context(), progressKey{t}, progress{next, deadline}))
}
