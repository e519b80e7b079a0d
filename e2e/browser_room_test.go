//go:build browser

package e2e

import (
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
	b.awaitText("#standing", "Never placed: 7.")
	b.inspect("seat")
	b.click(".references .duplicated")
	b.await(element(".waterfall"))
	b.inspect("reference")

	b.do(chromedp.Navigate(lab.url + "/room"))
	b.awaitText("#guests", "<b>The whole back row")
	b.inspect("room")
	b.click("#guests tbody tr:nth-child(2) button")
	b.awaitText("#guests caption", "of 2 guests")

	b.do(chromedp.Navigate(lab.url + "/join"))
	b.click("#again")
	b.awaitText("#standing", "Waiting for your first order")
	lab.do("/room/remove")
	b.awaitText("#standing", "has removed you")
}
