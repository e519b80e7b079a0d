package lab

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/semaphore"
)

// costlyPage is a shared lab's page that takes 4 s to render, and a minute for its reader to take.
func costlyPage(drawn *atomic.Int32) (ask func(key string) (status int)) {
	l := &Lab{Key: "key", Log: slog.Default(), templates: parseTemplates(), rendering: semaphore.NewWeighted(1)}
	handler := l.throttled(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(4 * time.Second)
		drawn.Add(1)
		w.WriteHeader(http.StatusOK)
		time.Sleep(time.Minute)
	})
	return func(key string) int {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/traces", nil)
		r.Header.Set("Authorization", "Bearer "+key)
		handler(w, r)
		return w.Code
	}
}

func TestTheAudienceGetsOnePageAtATimeHoweverManyAskAndHoweverSlowlyTheyRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var drawn, refused atomic.Int32
		ask := costlyPage(&drawn)
		var asking sync.WaitGroup
		for range 20 {
			asking.Go(func() {
				if ask("") == http.StatusTooManyRequests {
					refused.Add(1)
				}
			})
		}
		asking.Wait()
		// Turns begin after 0, 4 and 8 of the 10 seconds that a request may wait.
		if drawn.Load() != 3 || refused.Load() != 17 {
			t.Errorf("%d pages were drawn, and %d refused", drawn.Load(), refused.Load())
		}
	})
}

func TestThePresenterWaitsForNoTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var drawn atomic.Int32
		ask := costlyPage(&drawn)
		var asking sync.WaitGroup
		defer asking.Wait()
		for _, key := range []string{"", "", "key", "key"} {
			asking.Go(func() { ask(key) })
		}
		time.Sleep(5 * time.Second)
		if drawn.Load() != 3 {
			t.Errorf("%d pages were drawn at once, want the presenter's two and one of the audience's", drawn.Load())
		}
	})
}
