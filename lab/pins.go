package lab

import (
	"net/http"

	lru "github.com/hashicorp/golang-lru/v2"
	"go.opentelemetry.io/otel/trace"

	"github.com/retrylab/retrylab/internal/tracing/traces"
	"github.com/retrylab/retrylab/lab/player"
)

const (
	// pinnedSpans is about 400 purchases with one retry.
	pinnedSpans  = 10_000
	pinnedRounds = 4
	heldSpans    = 40_000
)

// pins keep what people look at. The presenter's are apart, so that no audience can push them out.
type pins struct {
	presenter, audience opened
	// listed has the results of searches, which may be opened next.
	listed *traces.Pins
	// held has the course's latest rounds, however long the live lab plays on.
	held *traces.Pins
}

// opened is what was opened last: traces, and the rounds whose figures led to them.
type opened struct {
	traces *traces.Pins
	rounds *lru.Cache[int, *player.Audited]
}

func newPins(store *traces.Store) pins {
	newOpened := func() opened {
		rounds, _ := lru.New[int, *player.Audited](pinnedRounds) // fails only for a size below 1
		return opened{store.NewPins(pinnedSpans), rounds}
	}
	return pins{newOpened(), newOpened(), store.NewPins(pinnedSpans), store.NewPins(heldSpans)}
}

func (l *Lab) openedBy(r *http.Request) opened {
	if l.isPresenter(r) {
		return l.pins.presenter
	}
	return l.pins.audience
}

// keepOpen keeps traces that the caller is shown.
func (l *Lab) keepOpen(r *http.Request, ids ...trace.TraceID) { l.openedBy(r).traces.Pin(ids...) }

// openRound returns an audited round and keeps it. It returns nil for one that is no longer kept.
func (l *Lab) openRound(r *http.Request, number int) *player.Audited {
	round := l.player.Round(number)
	for _, by := range []opened{l.pins.presenter, l.pins.audience} {
		if round == nil {
			round, _ = by.rounds.Peek(number)
		}
	}
	if round != nil {
		l.openedBy(r).rounds.Add(number, round)
	}
	return round
}
