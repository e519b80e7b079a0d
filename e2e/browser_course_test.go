//go:build browser

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/scenarios"
)

func (b browser) wantOneScreen(view string) {
	b.t.Helper()
	if over := evaluate[int](b, "document.documentElement.scrollHeight - innerHeight"); over > 0 {
		b.t.Errorf("%s is %d pixels too high for 1280×720", view, over)
	}
	if over := evaluate[int](b, "document.documentElement.scrollWidth - innerWidth"); over > 0 {
		b.t.Errorf("%s is %d pixels too wide for 1280×720", view, over)
	}
}

// pressAt presses a key once the page of a lesson's step has loaded.
func (b browser) pressAt(lesson, step, key string) {
	b.t.Helper()
	b.await(`document.readyState === "complete" && ` + element(fmt.Sprintf("[data-lesson=%s].at-%s", lesson, step)))
	b.do(chromedp.KeyEvent(key))
}

// awaitResult waits for the round that is playing, and has it played again if the machine spoiled it.
func (b browser) awaitResult(again string) {
	b.t.Helper()
	for range 3 {
		if b.await(element("#result")); !evaluate[bool](b, "!!"+element("#spoiled")) {
			return
		}
		b.click(again)
		b.await("!" + element("#result"))
	}
	b.await(element("#result"))
}

// check has a real round check the task with these options.
func (b browser) check(choices []int) {
	b.t.Helper()
	for control, option := range choices {
		b.click(fmt.Sprintf("input[name='%d'][value='%d']", control, option))
	}
	b.click("#check")
	b.await("!" + element("#result"))
	b.awaitResult("#check")
}

func TestBrowserALearnerGoesThroughAChapter(t *testing.T) {
	lab := startLab(t, "")
	b := openBrowser(t, lab.url)
	b.click("#welcome a")
	b.awaitText("#next", "Start the course")
	b.inspect("course")
	b.click("#next")
	b.click("[data-post='/hand/chance']")
	b.awaitText("#client", "Unknown")
	b.wantOneScreen("the choice of a retry")
	b.click("[data-post='/hand/same-key']")
	b.awaitText(".moral", "One order, and the client knows it")
	b.click("#next")

	var chapter []*scenario.Scenario
	for _, name := range scenarios.Names() {
		if s := must(scenario.Open(name))(t); len(chapter) == 0 || s.Lesson.Chapter == chapter[0].Lesson.Chapter {
			chapter = append(chapter, s)
		}
	}
	for _, s := range chapter {
		b.pressAt(s.Name, "setup", kb.ArrowRight)
		b.click("button[data-answer='1']")
		if page := evaluate[string](b, "document.documentElement.textContent"); strings.Contains(page, s.Title) || strings.Contains(page, s.Lesson.Takeaway) {
			t.Errorf("the question of %s has its title or its takeaway", s.Name)
		}
		b.pressAt(s.Name, "question", kb.ArrowRight)
		b.awaitResult("#again")
		b.awaitText(".takeaway", s.Lesson.Takeaway)
		b.awaitText(".correct", s.Lesson.Answers[s.Lesson.Correct-1])
		b.awaitText(".yours", s.Lesson.Answers[0])
		b.wantOneScreen(s.Name)
		b.pressAt(s.Name, "answer", kb.ArrowRight)
		b.pressAt(s.Name, "task", kb.ArrowRight)
	}

	last := chapter[len(chapter)-1].Name
	following := scenarios.Names()[len(chapter)]
	b.pressAt(following, "setup", kb.ArrowLeft)
	b.pressAt(last, "task", kb.ArrowLeft)
	b.click("#result .figure[href]")
	b.await(element(".waterfall"))

	b.click("nav a[href='/lessons']")
	b.awaitText("#next", "Continue")
	if seen, next := evaluate[int](b, `document.querySelectorAll(".chapters .seen").length`), evaluate[string](b, element("#next")+".pathname"); seen != len(chapter) || next != "/lessons/"+following {
		t.Errorf("%d lessons are marked as seen, and the course goes on at %s", seen, next)
	}
	b.click("#forget")
	b.awaitText("#next", "Start the course")
	b.click("a[href='/glossary']")
	b.awaitText(".glossary", "orphan")
	b.inspect("glossary")
}

func TestBrowserATaskFailsAndThenPasses(t *testing.T) {
	lab := startLab(t, gentle)
	b := openBrowser(t, lab.url+"/lessons/misleading-503")
	b.inspect("lesson-setup")
	b.click("#next")
	b.await(element(".at-question"))
	b.inspect("lesson-question")
	b.click("#next")
	b.awaitResult("#again")
	b.inspect("lesson-answer")
	b.click("#next")

	b.check([]int{1, 1})
	b.awaitText(".task-verdict", "Not yet")
	b.awaitText(".missed", "No duplicates")
	b.awaitText(".met", "No order without a confirmation")
	b.await("!" + element("#code") + ".open")
	b.wantOneScreen("a task that failed")
	b.inspect("task-failed")

	b.check([]int{1, 0})
	b.awaitText(".task-verdict", "Passed")
	b.awaitText("#code", "send(order, key)")
	b.wantOneScreen("a task that passed")
	b.inspect("task-passed")
	if l := lab.report("").Lanes[0]; l.Duplicates != 0 || l.Replayed == 0 {
		t.Errorf("the round that passed is %+v", l)
	}
	b.click("nav a[href='/lessons']")
	b.await(element("[data-lesson=misleading-503].passed"))
}

func TestBrowserTheAudienceFollowsThePresenterThroughALesson(t *testing.T) {
	lab := startLab(t, gentle, "--share")
	lab.do("/course/present?path=/hand")
	b := openBrowser(t, lab.url)
	wantNoButton := func(view string) {
		t.Helper()
		const idle = `[...document.querySelectorAll("main :is([data-post], #check, #next)")].filter(e => e.checkVisibility()).map(e => e.textContent)`
		if buttons := evaluate[[]string](b, idle); len(buttons) > 0 {
			t.Errorf("in %s the audience sees the buttons %q", view, buttons)
		}
	}
	b.awaitText("#choice", "The presenter will place the order")
	wantNoButton("the order by hand")
	lab.do("/course/present?path=/lessons/misleading-503%3Fstep=question")
	b.awaitText("#asked", "Is that safe?")
	wantNoButton("the question")
	lab.do("/lessons/misleading-503/play")
	b.await(element(".at-answer #result"))
	wantNoButton("the answer")
	lab.do("/lessons/misleading-503/check?0=1&1=0")
	b.await(element(".at-task #result") + " && " + element("input[name='0'][value='1']") + ".checked")
	wantNoButton("the task")

	b.do(chromedp.Navigate(lab.url + "/?key=" + lab.key))
	b.click("nav a[href='/lessons']")
	b.click("[data-lesson=misleading-503]")
	b.await(element(".at-setup"))
	lab.awaitPage("/", "Reveal the results") // the presenter's browser has said where it is
}

// It plays every lesson, so it runs only when its pictures are wanted.
func TestBrowserEveryLessonFitsOneScreen(t *testing.T) {
	if *screenshots == "" {
		t.Skip("needs -screenshots")
	}
	lab := startLab(t, "")
	lab.do("/do/pause")
	tab := openBrowser(t, lab.url)
	for _, name := range scenarios.Names() {
		t.Run(name, func(t *testing.T) {
			b := browser{t, tab.ctx}
			look := func(step string) {
				b.await(`document.readyState === "complete" && ` + element(".at-"+step))
				b.wantOneScreen("the " + step)
				b.photograph(name+"-"+step+".png", "light")
			}
			b.do(chromedp.Navigate(lab.url + "/lessons/" + name))
			look("setup")
			b.click("#next")
			look("question")
			began := time.Now()
			b.click("#next")
			b.awaitResult("#again")
			t.Logf("the answer came after %.1f s", time.Since(began).Seconds())
			look("answer")
			if !evaluate[bool](b, "!!"+element(".takeaway")) {
				t.Error("the answer has no takeaway")
			}
			b.click("#next")
			b.await(element(".at-task"))
			b.click("#code summary")
			look("task")
		})
	}
}
