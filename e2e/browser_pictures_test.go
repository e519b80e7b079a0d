//go:build browser

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestBrowserStepsThroughATracesSequence(t *testing.T) {
	lab := startLab(t, "")
	lab.awaitRoundAfter(0)
	b := openBrowser(t, lab.url+"/traces?round=1&lane=fresh-key&show=duplicates")
	b.await(element(".waterfall[id]"))
	b.do(chromedp.Navigate(lab.url + "/traces/" + strings.TrimPrefix(evaluate[string](b, element(".waterfall")+".id"), "trace-")))
	b.awaitText(".of-sequence", "duplicate")
	b.inspect("sequence")
	shows := func(steps int) {
		t.Helper()
		b.await(fmt.Sprintf(`[...document.querySelectorAll(".drawing .step")].filter(e => getComputedStyle(e).visibility === "visible").length === %d`, steps))
	}
	all := evaluate[int](b, `document.querySelectorAll(".drawing .step").length`)
	shows(all)

	const next = `[data-step="next"]`
	b.click(next)
	shows(1)
	b.awaitText(".sentences", "Attempt 1 sends the order with the key K1.")
	b.await("!" + element(".captions") + ".checkVisibility()")
	b.press(next, kb.ArrowRight+kb.ArrowRight+kb.ArrowLeft)
	shows(2)
	b.awaitText(".sentences", "looks for K1, and does not find it")
	b.inspect("sequence-step")
	b.press(next, kb.End)
	shows(all)
	b.awaitText(".captions", "2 new orders")
}
