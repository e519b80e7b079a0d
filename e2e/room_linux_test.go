package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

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
