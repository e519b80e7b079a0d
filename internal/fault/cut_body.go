package fault

import (
	"net/http"
	"strconv"
)

// CutBody handles the request, and closes the connection halfway through the body. A body of unknown
// length is cut halfway through its first write.
const CutBody Kind = "cut-body"

type cutBodyAction struct{ noKeys }

func cutBody() Descriptor {
	return Descriptor{Kind: CutBody, Effect: "the reply is cut short", OnReply: true, Action: cutBodyAction{}, Offer: Offer{Label: "Cut bodies short", AtEdge: true}}
}

// Serve leaves the closing to the abort, which keeps the bytes already sent; a TCP reset could
// overtake them. Over HTTP/2 the abort ends only the stream.
func (cutBodyAction) Serve(w http.ResponseWriter, r *http.Request, next http.Handler, _ Host) {
	cut := &cutWriter{ResponseWriter: w}
	if next.ServeHTTP(cut, r); cut.begun { // the headers of an empty body would be a whole answer
		_ = http.NewResponseController(w).Flush()
	}
	panic(http.ErrAbortHandler)
}

type cutWriter struct {
	http.ResponseWriter
	begun bool
	left  int
}

// Write takes all of p, so that the handler runs to its end.
func (w *cutWriter) Write(p []byte) (int, error) {
	if !w.begun && len(p) > 0 {
		length, _ := strconv.Atoi(w.Header().Get("Content-Length")) // 0 if it is unknown
		w.begun, w.left = true, max(length, len(p))/2
	}
	n, err := w.ResponseWriter.Write(p[:min(len(p), w.left)])
	w.left -= n
	return len(p), err
}
