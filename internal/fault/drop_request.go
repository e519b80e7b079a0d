package fault

import (
	"io"
	"net/http"
)

// DropRequest never handles the request, and never answers.
const DropRequest Kind = "drop-request"

type dropRequestAction struct{ noKeys }

func dropRequest() Descriptor {
	return Descriptor{Kind: DropRequest, Effect: "the request is lost", Action: dropRequestAction{}, Offer: Offer{Label: "Lose requests"}}
}

func (dropRequestAction) Serve(_ http.ResponseWriter, r *http.Request, _ http.Handler, _ Host) {
	neverAnswer(r)
}

func neverAnswer(r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body) // net/http reports a hang-up only once the body has been read
	<-r.Context().Done()
	panic(http.ErrAbortHandler)
}
