//go:build browser

package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestBrowserTwoPhonesVoteAndTheScreenShowsItBesideTheAnswer(t *testing.T) {
	lab := startLab(t, gentle, "--share")
	lab.do("/do/pause")
	named := strings.Replace(lab.url, "127.0.0.1", "lab.localhost", 1) // so that the lab offers its QR code
	screen := openBrowser(t, named+"/?key="+lab.key)
	screen.do(chromedp.Navigate(named + lostResponseQuestion))
	screen.await(element(".qr") + ".naturalWidth > 0")
	var phones []browser
	for range 2 {
		phone := openBrowser(t, lab.url+"/lessons")
		phone.do(chromedp.EmulateViewport(390, 844))
		phone.await(element("[data-vote]"))
		phones = append(phones, phone)
	}
	for _, vote := range []struct {
		phone  browser
		answer string
	}{{phones[0], "1"}, {phones[0], "2"}, {phones[1], "3"}} {
		button := "button[data-answer='" + vote.answer + "']"
		vote.phone.click(button)
		vote.phone.await(element(button) + `.ariaPressed === "true"`)
	}
	screen.awaitText("#votes-cast", "2 votes")
	screen.inspect("voting")
	if height := evaluate[int](screen, "document.documentElement.scrollHeight"); height > 720 {
		t.Errorf("the question takes %d pixels of 720", height)
	}
	phones[0].inspect("voting-phone")

	screen.click("#next")
	for _, b := range []browser{screen, phones[1]} {
		for answer, votes := range map[string]string{"1": "0 votes", "2": "1 vote", "3": "1 vote"} {
			b.awaitText("li[data-answer='"+answer+"']", votes)
		}
	}
	screen.await(element("#result"))
	screen.inspect("votes")
}
