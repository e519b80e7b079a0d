package proxy

import (
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/retrylab/retrylab/internal/check/judge"
)

const (
	rememberedWrites = 10_000
	rememberedFor    = 10 * time.Minute
)

// Repeat says that a write has reached the upstream before, and that no key ties the two together.
type Repeat struct {
	// Of is the N of the earlier request.
	Of int `json:"of"`
	// InDoubt means that the earlier one met a fault or a failure, so this may well be its retry.
	InDoubt bool `json:"in_doubt"`
	// NewKey means that both have keys. Otherwise at least one has none.
	NewKey bool `json:"new_key"`
}

// Repeats remembers the latest POSTs and PATCHes that reached the upstream.
type Repeats struct {
	mu     sync.Mutex
	writes *simplelru.LRU[write, arrival]
	// troubled has the targets at which a write was lately left in doubt. Only there is a body worth
	// decoding, to catch a retry that is spelled anew.
	troubled *simplelru.LRU[target, time.Time]
}

type target struct {
	method string
	url    checksum
}

// write has a body either as its bytes or decoded.
type write struct {
	target
	bytes   checksum
	decoded string
}

type arrival struct {
	n       int
	key     string
	at      time.Time
	inDoubt bool
}

// NewRepeats remembers nothing yet.
func NewRepeats() *Repeats {
	writes, _ := simplelru.NewLRU[write, arrival](rememberedWrites, nil) // it fails only for a size below 1
	troubled, _ := simplelru.NewLRU[target, time.Time](rememberedWrites, nil)
	return &Repeats{writes: writes, troubled: troubled}
}

func targetOf(e *Exchange) target {
	to := target{method: e.Method}
	to.url.add([]byte(e.url.RequestURI()))
	return to
}

func (r *Repeats) needsBody(e *Exchange) bool { return r.isTroubled(targetOf(e), arrival{at: e.Began}) }

// note sets the Repeat of an exchange that the upstream has dealt with.
func (r *Repeats) note(e *Exchange) {
	sum, whole := e.body.checksum()
	if refused := e.UpstreamStatus/100 == 4; !unsafeToRepeat(e.Method) || !e.Forwarded || !whole || refused {
		return
	}
	to := targetOf(e)
	now := arrival{e.N, e.Key(), e.Began, len(e.Faults) > 0 || e.UpstreamStatus == 0 || e.UpstreamStatus >= http.StatusInternalServerError}
	spellings := []write{{target: to, bytes: sum}}
	if r.isTroubled(to, now) || e.keys.Path != "" {
		if content, whole := e.content(); whole {
			spellings = append(spellings, write{target: to, decoded: judge.ReadBody(e.header.Get("Content-Type"), e.keys.without(content)).Digest})
		}
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	for _, w := range spellings {
		before, found := r.writes.Peek(w)
		if found && e.Repeat == nil && now.at.Sub(before.at) < rememberedFor && (now.key == "" || now.key != before.key) {
			e.Repeat = &Repeat{Of: before.n, InDoubt: before.inDoubt, NewKey: now.key != "" && before.key != ""}
		}
		r.writes.Add(w, now)
	}
}

func (r *Repeats) isTroubled(to target, now arrival) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now.inDoubt {
		r.troubled.Add(to, now.at)
	}
	since, found := r.troubled.Peek(to)
	return found && now.at.Sub(since) < rememberedFor
}
