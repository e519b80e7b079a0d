//go:build browser

package e2e

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

var screenshots = flag.String("screenshots", "", "a folder for a picture of each view, at each size and in each theme")

// inspect fails if a view needs scrolling sideways at any size, or has a control with no name.
func (b browser) inspect(view string) {
	b.t.Helper()
	if nameless := evaluate[[]string](b, `[...document.querySelectorAll("button, a[href], input:not([type=hidden]), select, textarea")]
		.filter(e => !(e.ariaLabel || e.labels?.length || e.textContent.trim())).map(e => e.outerHTML)`); len(nameless) > 0 {
		b.t.Errorf("%s has controls with no name: %q", view, nameless)
	}
	for _, size := range [][2]int64{{390, 844}, {1920, 1080}, {1280, 720}} {
		b.do(chromedp.EmulateViewport(size[0], size[1]))
		if over := evaluate[int](b, "document.documentElement.scrollWidth - document.documentElement.clientWidth"); over > 0 {
			b.t.Errorf("%s is %d pixels too wide at %v", view, over, size)
		}
		for _, theme := range []string{"dark", "light"} {
			b.photograph(fmt.Sprintf("%s-%d-%s.png", view, size[0], theme), theme)
		}
	}
}

func (b browser) photograph(name, theme string) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}},
	})
	var picture []byte
	if err == nil {
		picture, err = chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	}
	if err == nil {
		err = errors.Join(os.MkdirAll(*screenshots, 0o700), os.WriteFile(filepath.Join(*screenshots, name), picture, 0o600))
	}
	if err != nil {
		b.t.Fatal(err)
	}
}

func TestBrowserEveryViewFitsEveryScreen(t *testing.T) {
	lab := startLab(t, "", "--jaeger", "http://localhost:16686", "--grafana", "http://localhost:13000")
	lab.awaitRoundAfter(3)
	b := openBrowser(t, lab.url)
	b.await(element("#round"))
	b.inspect("welcome")
	b.click("#welcome button")
	if bottom := evaluate[float64](b, element(".lane:last-child .chart")+".getBoundingClientRect().bottom"); bottom > 720 {
		t.Errorf("the figures and the first chart end at %v, below the fold", bottom)
	}
	b.inspect("board")
	b.click("#pick")
	b.inspect("lessons")
	b.click("#lessons [aria-current]")
	b.click("#more summary")
	b.click("#edit")
	b.click("#edit-fresh-key summary")
	b.await(element("#round"))
	b.inspect("editor")
	b.click("#editor [data-editor]")
	b.click("#lane-fresh-key .headlines a[href*=duplicates]")
	b.await(element(".waterfall"))
	b.inspect("traces")
	b.do(chromedp.Navigate(lab.url))
	b.click("#predict")
	b.await(element("#reveal"))
	b.inspect("predict")
	lab.do("/do/pause")
	b.awaitText("#facts", "Paused")
	b.inspect("paused") // which ends on a wide screen, after a narrow one
	b.await(element("#facts") + ".offsetHeight < 60")

	b.do(chromedp.Navigate(lab.url + "/searches"))
	b.inspect("searches")
	b.do(chromedp.Navigate(lab.url + "/hand"))
	b.click("[data-post='/hand/place']")
	b.awaitText("#choice", "How do you retry?")
	b.inspect("hand-choice")
	b.click("[data-post='/hand/new-key']")
	b.await(element(".moral"))
	b.inspect("hand-result")

	file := filepath.Join(t.TempDir(), "report.html")
	retrylab(t, "run", "four-phases", "--html", file)
	b.do(chromedp.Navigate("file://" + filepath.ToSlash(file)))
	b.await(`getComputedStyle(` + element(".lanes") + `).display === "grid" && ` + element(".waterfall .blamed"))
	b.inspect("file")
}
