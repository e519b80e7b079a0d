package e2e

import (
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/shop"
)

// habits are how a guest's client retries.
type habits struct {
	attempts                int
	freshKeys, ignoresWaits bool
}

// run places the references 1 to 20 at once.
func (h habits) run(c caller) {
	c.client = &http.Client{Timeout: 2 * time.Second, Transport: c.client.Transport}
	var placing sync.WaitGroup
	for reference := 1; reference <= 20; reference++ {
		placing.Go(func() {
			for attempt := range h.attempts {
				key := sameKey(reference, attempt)
				if h.freshKeys {
					key = freshKey(reference, attempt)
				}
				answer, err := c.try(shop.PlaceOrder, orderFor(reference), shop.HeaderKey, key)
				if err == nil && answer.OK() {
					return
				}
				if seconds, _ := strconv.Atoi(answer.RetryAfter); !h.ignoresWaits {
					time.Sleep(time.Duration(seconds) * time.Second)
				}
				time.Sleep(200 * time.Millisecond)
			}
		})
	}
	placing.Wait()
}

// climb returns the attendee with the next level's token.
func (a attendee) climb() attendee {
	a.t.Helper()
	a.open(http.StatusSeeOther, "POST /join/next")
	a.page = a.open(http.StatusOK, "GET /join")
	a.caller = gatewayOf(a.t, a.code("starter-curl"))
	return a
}

// awaitVerdict runs a client until the guest's page has text. After a stall of the machine it starts again.
func (a attendee) awaitVerdict(client habits, text string) {
	a.t.Helper()
	client.run(a.caller)
	eventually(a.t, a.name+" reads "+text, func() bool {
		page := a.open(http.StatusOK, "GET /join")
		if strings.Contains(page, "Not judged") && !strings.Contains(page, text) {
			if status, _ := a.lab.ask("POST /join/again", "", "Cookie", a.cookie); status == http.StatusNoContent {
				client.run(a.caller)
			}
		}
		return strings.Contains(page, text)
	})
}

func TestEachLevelFailsAWrongClientAndPassesARightOne(t *testing.T) {
	t.Parallel()
	lab := startLab(t, gentle, "--share")
	lab.do("/do/pause")
	right := []habits{{attempts: 20}, {attempts: 20}, {attempts: 5}}
	for level, wrong := range []struct {
		habits
		told string
	}{
		{habits{attempts: 20, freshKeys: true}, "unsafe-resend"},
		{habits{attempts: 20, ignoresWaits: true}, "early-retry"},
		{habits{attempts: 20}, "The task asks for <code>attempts &lt;= 45"},
	} {
		t.Run(wrong.told, func(t *testing.T) {
			t.Parallel()
			own := *lab
			own.t = t
			guest := own.join("level " + strconv.Itoa(level+1))
			for _, client := range right[:level] {
				guest.awaitVerdict(client, "✓ Passed")
				below := guest
				guest = guest.climb()
				wantProblem(t, below.place("late", orderFor(1)), http.StatusServiceUnavailable, shop.Unavailable, "over")
			}
			guest.awaitVerdict(wrong.habits, wrong.told)
			guest.open(http.StatusConflict, "POST /join/next")
			guest.await("it has not passed", func(r boardRow) bool { return r.Level == level+1 && !r.Passed })
			if level == len(right)-1 { // the others were passed on the way here
				eventually(t, "it starts again", func() bool {
					status, _ := own.ask("POST /join/again", "", "Cookie", guest.cookie)
					return status == http.StatusNoContent
				})
				guest.awaitVerdict(right[level], "✓ Passed")
				guest.await("it has passed", func(r boardRow) bool { return r.Level == 3 && r.Passed && r.Missing == 3 })
				wantText(t, guest.open(http.StatusConflict, "POST /join/next"), "last level")
			}
		})
	}
}
