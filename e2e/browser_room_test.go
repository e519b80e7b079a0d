//go:build browser

package e2e

import (
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestBrowserAGuestJoinsSeesItsDuplicatesAndStartsAgain(t *testing.T) {
	lab := startLab(t, gentle, "--guest-scenario", writeFile(t, "task.yaml", `
load: {rate: 20, duration: 1s}
faults:
  - {at: orders, kind: status, status: 503, intent: 7}
  - {at: gateway, kind: reset, first: 1}
lanes: [{name: only, gateway: {deadline: 30s}, orders: {deadline: 30s}}]
`))
	lab.do("/do/pause")
	lab.join("Table 2").send(12, sameKey)
	lab.join("<b>The whole back row")
	b := openBrowser(t, lab.url+"/join")
	b.inspect("join")
	b.press("#name", "Table 1\r")
	b.awaitText("#standing", "Waiting for your first order")
	// The button says so only for a moment, which polling could miss.
	b.await(`!new MutationObserver(([{target}]) => window.copied ||= target.textContent === "Copied")
		.observe(` + element("[data-copy=starter-curl]") + `, {childList: true})`)
	b.click("[data-copy=starter-curl]")
	b.await("window.copied")

	gateway := gatewayOf(t, evaluate[string](b, element("#starter-curl")+".textContent"))
	gateway.send(16, func(reference, attempt int) string { return freshKey(reference, attempt*(reference%3)) })
	b.awaitText("#duplicates", "10")
	b.awaitText("#standing", "Never placed, not counted against the client: 7.")
	b.inspect("seat")
	b.click(".references .duplicated")
	b.await(element(".waterfall"))
	b.inspect("reference")

	b.do(chromedp.Navigate(lab.url + "/room"))
	b.awaitText("#guests", "<b>The whole back row")
	b.inspect("room")
	b.click(".guests li:nth-child(3) a")
	b.awaitText("h1", "Table 1: reference 1 has 2 orders")
	b.inspect("guest")
	b.click("[href='/room']")
	b.click(".guests li:nth-child(2) a")
	b.await(element("#remove") + " && (window.confirm = () => true)")
	b.click("#remove")
	b.awaitText(".levels", "of 2 guests")

	b.do(chromedp.Navigate(lab.url + "/join"))
	b.click("#again")
	b.awaitText("#standing", "Waiting for your first order")
	lab.do("/room/remove")
	b.awaitText("#standing", "has removed you")
}

func TestBrowserAGuestClimbsALevelAndFortyGuestsFitTheBoard(t *testing.T) {
	lab := startLab(t, gentle, "--share")
	lab.do("/do/pause")
	names := []string{"علی\u200cرضا", "👩\u200d💻", strings.Repeat("W", 24)}
	var playing sync.WaitGroup
	for i := len(names); i < 39; i++ {
		names = append(names, "Table "+strconv.Itoa(i))
	}
	for i, name := range names {
		if guest := lab.join(name); i%5 == 0 {
			playing.Go(func() { habits{attempts: 1 + i/5, freshKeys: i%2 == 1}.run(guest.caller) })
		}
	}
	playing.Wait()

	b := openBrowser(t, lab.url+"/join")
	b.press("#name", "Climber\r")
	b.awaitText("h1", "level 1 of 3")
	first := gatewayOf(t, evaluate[string](b, element("#starter-curl")+".textContent"))
	habits{attempts: 20}.run(first)
	b.awaitText("#climb", "Go on to level 2")
	b.inspect("passed")
	b.press("#climb", "\r")
	b.awaitText("h1", "level 2 of 3: Obey Retry-After")
	b.awaitText("#standing", "Waiting for your first order")
	if token := evaluate[string](b, element("#token")+".innerText"); token == "" || token == first.token {
		t.Errorf("level 2 shows the token %q", token)
	}
	b.inspect("level-2")

	// Chromium takes any name under localhost for this machine, and the lab takes it for a name that others can use.
	b.do(chromedp.Navigate(strings.Replace(lab.url, "127.0.0.1", "lab.localhost", 1) + "/?key=" + lab.key))
	b.click("[href='/room']")
	b.awaitText(".guests li:nth-child(40)", "level 2")
	b.await(element(".qr") + ".naturalWidth > 0")
	b.inspect("forty")
	if height := evaluate[int](b, "document.documentElement.scrollHeight"); height > 720 {
		t.Errorf("40 guests take %d pixels of 720", height)
	}
}
