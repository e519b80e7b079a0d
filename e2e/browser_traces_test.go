//go:build browser

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// readMystery opens the oddest purchase, and returns the number of the answer that its trace points to.
func (b browser) readMystery() int {
	oddest := evaluate[int](b, `(links => 1 + links.indexOf(links.find(a => a.innerText.includes("retried")) ??
		links.find(a => a.querySelector("rect[width='100%']"))))([...document.querySelectorAll(".purchases a")])`)
	b.click(fmt.Sprintf(".purchases a:nth-of-type(%d)", oddest))
	b.await(fmt.Sprintf(`location.search.endsWith("purchase=%d") && document.readyState === "complete"`, oddest))
	trace := evaluate[string](b, `[...document.querySelectorAll(".waterfall summary")].map(row => row.innerText).join("\n")`)
	blamed := evaluate[string](b, element("summary.blamed")+`?.innerText ?? ""`)
	switch first, _, retried := strings.Cut(trace, "attempt 2"); {
	case !retried:
		return 3
	case blamed == "":
		return 5
	case strings.Contains(blamed, "connect phase"):
		return 1
	case strings.Contains(blamed, "body-read phase"):
		return 6
	case strings.Contains(first, "create order"):
		return 4
	default:
		return 2
	}
}

func TestBrowserALearnerSolvesEachMysteryFromWhatThePageShows(t *testing.T) {
	lab := startLab(t, gentle)
	lab.do("/do/pause")
	b := openBrowser(t, lab.url+"/mystery")
	b.inspect("mystery-intro")
	choice := func(n int) string { return fmt.Sprintf(".suspects [name=answer][value='%d']", n) }
	for played := range 6 {
		b.press("form[data-busy] button", "\r")
		b.await(element(".suspects") + ` && document.readyState === "complete"`)
		answer := b.readMystery()
		b.click(choice(answer%6 + 1))
		if b.awaitText("#verdict", "Not that one"); played == 0 {
			b.inspect("mystery")
		}
		b.press(choice(answer), "\r")
		b.awaitText("#verdict", "What gave it away")
		b.await(element(".purchases .hit[aria-current]") + " && " + element("#evidence .picture"))
	}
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
