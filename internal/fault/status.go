package fault

import (
	"net/http"
	"strconv"
	"time"

	"github.com/retrylab/retrylab/internal/timing"
)

// Status answers with an error.
const Status Kind = "status"

// StatusDetail is the detail that a server gives with the error, by which the fault can be told from a real one.
const StatusDetail = "a status fault gave this answer"

// StatusAction holds the keys of Status.
type StatusAction struct {
	Status     int             `json:"status"`
	RetryAfter timing.Duration `json:"retry_after"`
	// Handled lets the request have its effect first.
	Handled bool `json:"handled"`
}

func status() Descriptor {
	return Descriptor{
		Kind: Status, Effect: "answers", OnReply: true, Action: StatusAction{},
		Keys: []Key{
			{Name: "status", Example: "503", Min: 400, Max: 599},
			{Name: "retry-after", Example: "1s", Optional: true, Shortest: time.Second, WholeSeconds: true},
			{Name: "handled", Example: "true", Optional: true},
		},
		Offer: Offer{Label: "Answer 503", Keys: "status: 503"},
	}
}

func (a StatusAction) Describe() (keys string, remarks []string) {
	if a.Handled {
		remarks = append(remarks, "after handling")
	}
	if a.RetryAfter > 0 {
		remarks = append(remarks, "Retry-After "+a.RetryAfter.String())
	}
	return strconv.Itoa(a.Status), remarks
}

func (a StatusAction) Serve(w http.ResponseWriter, r *http.Request, next http.Handler, host Host) {
	if a.Handled {
		next.ServeHTTP(discard{}, r)
	}
	if r.Context().Err() != nil {
		panic(http.ErrAbortHandler)
	}
	if a.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(time.Duration(a.RetryAfter).Seconds())))
	}
	host.WriteError(w, a.Status)
}
