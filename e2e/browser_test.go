//go:build browser

package e2e

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// browser is a tab of a real Chromium. Any error or warning on its console fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T, url string) browser {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Minute)
	// The sandbox cannot start as root or in a container, and the tab sees only the test's own lab.
	ctx, closeBrowser := chromedp.NewContext(ctx, chromedp.WithAllocatorOptions(chromedp.NoSandbox, chromedp.DisableGPU))
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeBrowser()
		cancel()
		listening.Wait()
	})
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type == "error" || message.Type == "warning" || message.IsException() {
				t.Errorf("on the console: %s (%s)", message, message.URL)
			}
		}
	})
	b := browser{t, ctx}
	b.do(chromedp.EmulateViewport(1280, 720), chromedp.Navigate(url))
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 2*time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func evaluate[T any](b browser, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	if err != nil {
		b.t.Fatalf("%s: %v", script, err)
	}
	return value
}

// await waits until a script is true. One that fails, as while a page loads, is tried again.
func (b browser) await(script string) {
	b.t.Helper()
	eventually(b.t, script, func() bool {
		holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+script+")"))
		return holds
	})
}

func element(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }

// awaitText waits until an element is visible and has text in it.
func (b browser) awaitText(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("%[1]s.checkVisibility() && %[1]s.innerText.includes(%q)", element(selector), text))
}

// click uses the mouse.
func (b browser) click(selector string) {
	b.t.Helper()
	b.await(`document.readyState === "complete" && ` + element(selector) + ".checkVisibility()")
	at := evaluate[[2]float64](b, `(e => {
		e.scrollIntoView({block: "nearest"});
		const box = e.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(`+element(selector)+")")
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// press types on the keyboard, with the focus on an element.
func (b browser) press(selector, keys string) {
	b.t.Helper()
	b.await("(" + element(selector) + ".focus(), document.activeElement === " + element(selector) + ")")
	b.do(chromedp.KeyEvent(keys))
}
