//go:build browser

package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/view"
)

const freshDuplicates = "#lane-fresh-key .headlines [data-figure=duplicates]"

func TestBrowserAPerIntentKeyStopsTheDuplicates(t *testing.T) {
	lab := startLab(t, gentle)
	b := openBrowser(t, lab.url)
	b.click("#pick")
	b.click("[data-post$=lost-response]")
	b.awaitText("h1", "the reply never came")

	b.await(element(freshDuplicates + ".harm"))
	b.click(freshDuplicates)
	b.awaitText("#kept", "Traces were kept for")
	for _, want := range []string{"fresh-key", "response timeout fired", "created O", "duplicate", "gateway", "orders"} {
		b.awaitText(".waterfall", want)
	}
	b.awaitText(".waterfall .blamed", "server")
	b.awaitText(".waterfall:last-child", "replayed O")

	b.click("nav a[href='/']")
	b.click("#edit")
	b.click("#edit-fresh-key summary")
	b.press("#edit-fresh-key select", kb.ArrowUp)
	b.await(element(freshDuplicates+".zero") + " && !" + element(".stale"))
	r := lab.awaitRoundAfter(lab.report("").Round + 1)
	if fresh := r.Lanes[1]; fresh.Settings.Client.Key != "per-intent" || fresh.Duplicates != 0 || fresh.Replayed == 0 {
		t.Errorf("after the edit the lane is %+v", fresh)
	}
	b.awaitText("#lane-fresh-key .totals .zero", "0 duplicates")
	b.awaitText("#lane-fresh-key .settings", "key per-intent, was per-attempt")
}

func TestBrowserShowsTheReportsFigures(t *testing.T) {
	lab := startLab(t, "")
	b := openBrowser(t, lab.url)
	b.await(element("#round") + ".dataset.round > 1")
	type lane struct {
		Matrix          []string
		Headlines, Rows map[string]string
	}
	shown := evaluate[struct {
		Round string
		Lanes []lane
	}](b, `({Round: document.getElementById("round").dataset.round, Lanes: [...document.querySelectorAll(".lane")].map((lane, i) => ({
		Matrix: [...lane.querySelectorAll(".matrix b")].map(b => b.textContent),
		Headlines: Object.fromEntries([...lane.querySelectorAll(":is(.headlines, .timeouts) a")].map(a => [a.lastChild.textContent.replace(/s$/, ""), a.firstChild.textContent])),
		Rows: Object.fromEntries([...document.querySelectorAll(".scoreboard [scope=row]")].map(th => [th.textContent, th.parentNode.cells[i + 1].textContent])),
	}))})`)
	r := lab.report("?round=" + shown.Round)
	if len(r.Lanes) != 3 || len(shown.Lanes) != 3 {
		t.Fatalf("round %s has %d lanes, and the page %d", shown.Round, len(r.Lanes), len(shown.Lanes))
	}
	for i, l := range r.Lanes {
		var matrix []string
		for _, held := range []report.ByOrders{l.Matrix.Confirmed, l.Matrix.Failed, l.Matrix.Unknown} {
			matrix = append(matrix, strconv.Itoa(held.None), strconv.Itoa(held.One), strconv.Itoa(held.Several))
		}
		got := shown.Lanes[i]
		if !slices.Equal(got.Matrix, matrix) {
			t.Errorf("%s: the page's matrix is %v, and the report's %v", l.Name, got.Matrix, matrix)
		}
		for label, want := range map[string]int{"duplicate": l.Duplicates, "orphan": l.Orphans, "replay": l.Replayed, "client timeouts: server phase": l.Timeouts.Client.Server} {
			if got.Headlines[label] != view.Number(want) {
				t.Errorf("%s: the page has %q %s, and the report %d", l.Name, got.Headlines[label], label, want)
			}
		}
		for label, want := range map[string]int{"purchases": l.Intents, "client's attempts": l.Attempts, "confirmed": l.Belief.Confirmed, "orders": l.Orders} {
			if got.Rows[label] != view.Number(want) {
				t.Errorf("%s: the table has %q %s, and the report %d", l.Name, got.Rows[label], label, want)
			}
		}
	}
}

func TestBrowserABadEditShowsItsLineAndUpdatesLeaveTypingAlone(t *testing.T) {
	lab := startLab(t, gentle)
	b := openBrowser(t, lab.url)
	b.press("#more summary", kb.Enter)
	b.press("#edit", kb.Enter)
	b.click("#edit-same-key summary")

	const attempts = "#edit-same-key [data-path$=attempts]"
	b.press(attempts, kb.End+"x"+kb.Enter)
	b.awaitText("#refusal", "attempts")
	b.await(element(attempts) + `.value === "2"`)

	b.await(element("#yaml") + ".setSelectionRange(0, 0) ?? true")
	b.press("#yaml", "seeed: 2"+kb.Enter)
	b.press(attempts, kb.End+"0")
	lab.do("/edit/set?path=load.rate&value=7") // as from another tab
	b.await(element("[data-path='load.rate']") + `.value === "7"`)
	b.await(fmt.Sprint(element("#round"), ".dataset.round > ", lab.report("").Round+1))
	if !evaluate[bool](b, fmt.Sprintf(`document.activeElement === %[1]s && %[1]s.value === "20" && %s.value.startsWith("seeed: 2\n") && %s.open`,
		element(attempts), element("#yaml"), element("#more"))) {
		t.Error("an update moved the focus, overwrote typing or closed the story")
	}

	b.click("#apply")
	b.awaitText("#yaml-refusal", "Line 1: seeed: unknown key. Did you mean seed?")
	b.inspect("bad-edit")
	lab.awaitRoundAfter(lab.report("").Round)
	b.press("#yaml", "seed: 500") // in place of the line, which the refusal selected
	b.click("#apply")
	b.await(element("#yaml-refusal") + ".hidden")
	lab.awaitRound("the mended scenario plays", func(r report.Report) bool { return r.Seed >= 500 })
}

func TestBrowserTheOrderByHandShowsBeliefBesideLedger(t *testing.T) {
	lab := startLab(t, gentle)
	b := openBrowser(t, lab.url+"/hand")
	for _, want := range []struct{ choice, client, answer, ledger, trace string }{
		{"same-key", "Confirmed", "200, replayed O", "1 order", "replayed O"},
		{"new-key", "Confirmed", "201, created O", "2 orders", "created O"},
		{"changed-order", "Unknown", "409 key-reused", "1 order", "key-reused"},
		{"other-user", "Unknown", "201, created O", "1 order for you", "created O"},
	} {
		b.click("[data-post='/hand/place']")
		b.awaitText("#client", "Unknown")
		b.click("[data-post='/hand/" + want.choice + "']")
		b.awaitText("#client", want.answer)
		b.awaitText("#client .verdict", want.client)
		b.awaitText("#ledger .verdict", want.ledger)
		b.await(element("#sides .picture svg"))
		b.wantOneScreen(want.choice)
		b.click("#hand-traces summary")
		b.awaitText(".waterfall", "drop-response")
		b.awaitText(".waterfall:last-child", want.trace)
		b.click("#again")
	}
}

func TestBrowserTheAudienceWatchesWhatThePresenterReveals(t *testing.T) {
	lab := startLab(t, gentle, "--share")
	b := openBrowser(t, lab.url)
	b.await(element(freshDuplicates))
	if buttons := evaluate[[]string](b, `[...document.querySelectorAll("main button")].filter(e => e.checkVisibility()).map(e => e.textContent)`); len(buttons) > 0 {
		t.Errorf("the audience sees the buttons %s", strings.Join(buttons, ", "))
	}
	lab.do("/do/predict")
	b.awaitText(".question", "Who pays twice?")
	b.await("!" + element(".figure"))

	b.do(chromedp.Navigate(lab.url + "/?key=" + lab.key))
	b.click("#reveal")
	b.await(element(freshDuplicates))
	b.click("#play")
	b.awaitText("#facts", "Paused")
	b.click("#theme")
	chosen := evaluate[string](b, "getComputedStyle(document.documentElement).colorScheme")
	b.do(chromedp.Reload())
	if now := evaluate[string](b, "getComputedStyle(document.documentElement).colorScheme"); now != chosen || strings.Contains(now, " ") {
		t.Errorf("the theme was %q, and is %q after a reload", chosen, now)
	}
}
