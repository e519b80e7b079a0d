package check

import (
	"net/http"
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/retrylab/retrylab/internal/check/fields"
)

// An answer is what one attempt got. Its text is the endpoint's, and not to be trusted.
type answer struct {
	err        error // set if no whole answer came, and fit to print
	status     int
	header     http.Header
	body       string
	retryAfter time.Duration
	took       time.Duration
	// confirmed reports a success that names what was written, if the endpoint names it at all.
	confirmed bool
	id        string // only if confirmed
}

// An idSource is where the answers of an endpoint hold their id.
type idSource int

const (
	idUnknown idSource = iota // no write has been confirmed yet
	idInBody
	idInHeader
	idNowhere
)

// identify finds an answer's id. Once a write is confirmed, only the place of its id counts, so
// that an id from a body is never compared with a Location.
func (e *endpoint) identify(a answer) answer {
	if !a.accepted() {
		return a
	}
	if e.idSource == idUnknown || e.idSource == idInBody {
		a.id = e.idInBody(a)
	}
	if a.id == "" && (e.idSource == idUnknown || e.idSource == idInHeader) {
		a.id = a.header.Get(e.idHeader)
	}
	a.confirmed = a.id != "" || e.idSource == idNowhere
	return a
}

func (e *endpoint) idInBody(a answer) string {
	if !fields.IsJSON(a.body) {
		return ""
	}
	return e.idPath.Get(a.body)
}

func (a answer) accepted() bool {
	return a.status/100 == 2 || a.status == http.StatusSeeOther && a.location() != ""
}

func (a answer) location() string { return a.header.Get("Location") }

// deferred reports an answer that promises the work for later. Its id may be that of a job.
func (a answer) deferred() bool { return a.status == http.StatusAccepted }

func (a answer) refused() bool { return a.status/100 == 4 && !a.overloaded() }

// keyRefused covers the answers to a reused key: Stripe's 400, our 409 and the IETF draft's 422.
func (a answer) keyRefused() bool {
	return a.status == http.StatusBadRequest || a.status == http.StatusConflict || a.status == http.StatusUnprocessableEntity
}

var saysInProgress = regexp.MustCompile(`(?i)in.?progress`)

// inProgress covers a status that means it, and a 400 or 422 that says so in words, as some APIs' do.
func (a answer) inProgress() bool {
	switch a.status {
	case http.StatusConflict, http.StatusLocked, http.StatusTooEarly:
		return true
	case http.StatusAccepted:
		return !a.confirmed
	default:
		return a.keyRefused() && (a.retryAfter > 0 || saysInProgress.MatchString(a.body))
	}
}

func (a answer) overloaded() bool {
	return a.status == http.StatusTooManyRequests || a.status == http.StatusServiceUnavailable
}

func (a answer) serverError() bool { return a.status/100 == 5 && !a.overloaded() }

// unjudgeable reports an answer that says nothing of how the endpoint treats keys.
func (a answer) unjudgeable() bool {
	return a.err != nil || a.overloaded() || a.status == http.StatusBadGateway || a.status == http.StatusGatewayTimeout
}

// sameID reports two confirmations with one id, or of an endpoint that has no ids.
func (a answer) sameID(other answer) bool { return a.confirmed && other.confirmed && a.id == other.id }

// mentions reports an answer that confirms nothing, and yet lets a client find an earlier write.
func (a answer) mentions(write answer) bool {
	if a.confirmed || write.id == "" {
		return false
	}
	if a.location() != "" && (a.location() == write.location() || path.Base(a.location()) == write.id) {
		return true
	}
	return fields.IsJSON(a.body) && slices.ContainsFunc(fields.Leaves(a.body), func(l fields.Leaf) bool {
		return l.Value == write.id && namesID.MatchString(l.Name)
	})
}

var namesID = regexp.MustCompile(`(?i)id$|ref`)
