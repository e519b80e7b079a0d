//go:build browser

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestBrowserALearnerSolvesAMysteryFromWhatThePageShows(t *testing.T) {
	lab := startLab(t, gentle)
	lab.do("/do/pause")
	b := openBrowser(t, lab.url+"/mystery")
	b.inspect("mystery-intro")
	b.press(".intro button", "\r")
	b.awaitText(".purchases", "Mystery")

	oddest := evaluate[int](b, `(links => 1 + links.indexOf(links.find(a => a.innerText.includes("retried")) ??
		links.find(a => a.querySelector("rect[width='100%']"))))([...document.querySelectorAll(".purchases a")])`)
	b.click(fmt.Sprintf(".purchases a:nth-of-type(%d)", oddest))
	b.awaitText(".waterfall h2", fmt.Sprint("Purchase ", oddest))
	b.inspect("mystery")
	trace := evaluate[string](b, `[...document.querySelectorAll(".waterfall summary")].map(row => row.innerText).join("\n")`)
	first, _, retried := strings.Cut(trace, "attempt 2")
	answer := 2
	switch {
	case !retried:
		answer = 3
	case strings.Contains(first, "connect phase"):
		answer = 1
	case strings.Contains(first, "body-read phase"):
		answer = 6
	case strings.Contains(first, "503 "):
		answer = 5
	case strings.Contains(first, "create order"):
		answer = 4
	}
	b.click(fmt.Sprintf(".suspects [name=answer][value='%d']", answer%6+1))
	b.awaitText("#verdict", "Not that one")
	b.inspect("mystery-wrong")
	b.press(fmt.Sprintf(".suspects [name=answer][value='%d']", answer), "\r")
	b.awaitText("#verdict", "What gave it away")
	b.await(element(".purchases .hit[aria-current]") + " && " + element("#evidence .picture"))
	b.inspect("mystery-solved")
}

func TestBrowserASearchLeadsToADuplicatesTrace(t *testing.T) {
	lab := startLab(t, gentle)
	lab.awaitRoundAfter(1)
	b := openBrowser(t, lab.url+"/traces")
	b.inspect("search")
	b.press("[name=outcome]", "du")
	b.press("[name=id]", "\r")
	b.await(`location.search.includes("outcome=duplicate")`)
	b.click(".found a")
	b.awaitText(".waterfall", "fresh-key")
	b.awaitText(".waterfall", "duplicate")
}
