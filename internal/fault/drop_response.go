package fault

import "net/http"

// DropResponse handles the request, and never answers.
const DropResponse Kind = "drop-response"

type dropResponseAction struct{ noKeys }

func dropResponse() Descriptor {
	return Descriptor{Kind: DropResponse, Effect: "the reply is lost", OnReply: true, Action: dropResponseAction{}, Offer: Offer{Label: "Lose replies"}}
}

func (dropResponseAction) Serve(_ http.ResponseWriter, r *http.Request, next http.Handler, _ Host) {
	next.ServeHTTP(discard{}, r)
	neverAnswer(r)
}
