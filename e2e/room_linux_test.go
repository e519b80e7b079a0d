package e2e

import (
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/shop"
)

func TestAGuestOfARoomIsToldNothingThatAKilledGatewayForgot(t *testing.T) {
	t.Parallel()
	lab := startRoom(t, unhurried)
	lab.do("/do/pause")
	guest := lab.join("guest")
	decode[shop.Order](t, guest.place("first", orderFor(1)), http.StatusCreated)
	killed := childrenOf(lab.cmd.Process.Pid)[shop.Gateway]
	if killed == 0 {
		t.Fatal("the lab has no gateway")
	}
	send(t, syscall.SIGKILL, killed)
	eventually(t, "a new gateway answers", func() bool {
		answer, _ := guest.try(shop.GetLedger, "")
		return answer.OK() && childrenOf(lab.cmd.Process.Pid)[shop.Gateway] != killed
	})
	decode[shop.Order](t, guest.place("second", orderFor(1)), http.StatusCreated)
	var page string
	eventually(t, "the duplicate is shown", func() bool {
		page = guest.open(http.StatusOK, "GET /join")
		return strings.Contains(page, "Duplicated: 1.")
	})
	wantText(t, page, "record does not show why", "the gateway was restarted")
	if strings.Contains(page, "No attempt reached") {
		t.Error(page)
	}
}

func TestAGuestOfARoomIsNotBlamedForAStallThatItFelt(t *testing.T) {
	t.Parallel()
	lab := startRoom(t, unhurried)
	lab.do("/do/pause")
	unlucky, lazy := lab.join("unlucky"), lab.join("lazy")
	decode[shop.Order](t, lazy.place("1", orderFor(1)), http.StatusCreated)
	orders := childrenOf(lab.cmd.Process.Pid)[shop.Orders]
	send(t, syscall.SIGSTOP, orders)
	eventually(t, "orders has stopped", func() bool { return stopped(orders) })
	unlucky.client.Timeout = 1500 * time.Millisecond
	resume := sync.OnceFunc(func() { send(t, syscall.SIGCONT, orders) })
	defer resume()
	if _, err := unlucky.try(shop.PlaceOrder, orderFor(1), shop.HeaderKey, "1"); err == nil {
		t.Fatal("a stopped service answered")
	}
	// Until the gateway has given up its own attempt, it could still answer, and never see the hang-up.
	awaitMetric(t, unlucky.url, `retrylab_attempts_total\{lane="guest".*\} 2\n`)
	resume()
	verdict := func(a attendee, text string) (page string) {
		eventually(t, a.name+" reads "+text, func() bool {
			page = a.open(http.StatusOK, "GET /join")
			return strings.Contains(page, text)
		})
		return page
	}
	if page := verdict(unlucky, "Not judged"); !strings.Contains(page, "stalled for") || strings.Contains(page, "left-in-doubt") {
		t.Error(page)
	}
	verdict(lazy, "Not passed yet")
	unlucky.open(http.StatusNoContent, "POST /join/again")
	unlucky.client.Timeout = time.Minute
	decode[shop.Order](t, unlucky.place("1", orderFor(1)), http.StatusCreated)
	verdict(unlucky, "Not passed yet")
}
