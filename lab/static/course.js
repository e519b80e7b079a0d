// The course's keys and choices, and the learner's progress, which only this browser knows.
import { fitPicture } from "./fit.js";
import { update } from "./morph.js";
import { post } from "./send.js";

const byID = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];

// Each lesson has its chosen "answer", and "seen" and "passed" once the learner has come so far.
const recall = (lesson, what) => localStorage.getItem(`course/${lesson}/${what}`);
const remember = (lesson, what, value = "yes") => localStorage.setItem(`course/${lesson}/${what}`, value);
const remembered = () => Object.keys(localStorage).filter((key) => key.startsWith("course/"));

function markLesson() {
  const page = byID("lesson") ?? byID("hand");
  if (!page) return;
  const { lesson, reached } = page.dataset;
  if (reached) remember(lesson, reached);
  for (const answer of all("[data-answer]")) {
    const chosen = answer.dataset.answer === recall(lesson, "answer");
    if (answer.matches("button")) answer.ariaPressed = chosen;
    else answer.classList.toggle("yours", chosen);
  }
}

function markContents() {
  const links = all("#contents [data-lesson]");
  for (const link of links) {
    for (const what of ["seen", "passed"]) link.classList.toggle(what, Boolean(recall(link.dataset.lesson, what)));
  }
  const next = links.find((link) => !link.matches(".seen, .passed")) ?? links.find((link) => !link.matches(".passed"));
  const begun = remembered().length > 0;
  byID("forget").hidden = !begun;
  byID("next").href = next?.href ?? "/mystery";
  byID("next").textContent = begun ? "Continue →" : "Start the course →";
}

let loading = Promise.resolve();

// followCourse fetches a lesson's page again if the course has changed since it was drawn.
export function followCourse() {
  loading = loading.then(async () => {
    if (byID("lesson") && byID("lesson").dataset.version !== byID("course").dataset.version) {
      const response = await fetch(location.href).catch(() => null);
      if (response?.ok && !response.redirected) {
        const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
        // What the stream has sent is newer than the page's own.
        for (const id of ["progress", "votes-cast"]) if (byID(id)) fresh.getElementById(id)?.replaceWith(byID(id).cloneNode(true));
        update(fresh.getElementById("lesson").outerHTML);
        markLesson();
        fitPicture();
      }
    }
    markLesson();
  });
}

async function choose(button) {
  const { vote } = button.parentElement.dataset;
  if (vote && !(await post(`${vote}&answer=${button.dataset.answer}`))) return;
  remember(byID("lesson").dataset.lesson, "answer", button.dataset.answer);
  markLesson();
}

addEventListener("click", ({ target }) => {
  const answer = target.closest("button[data-answer]");
  if (answer) choose(answer);
  if (target.id === "forget") {
    remembered().forEach((key) => localStorage.removeItem(key));
    markContents();
  }
  if (target.closest("#welcome :is(a, button)")) {
    localStorage.setItem("welcomed", "yes");
    byID("welcome").hidden = true;
  }
});

addEventListener("submit", (event) => {
  if (event.target.id !== "controls-of-task") return;
  event.preventDefault();
  if (byID("check").ariaDisabled !== "true") post(`${event.target.action}?${new URLSearchParams(new FormData(event.target))}`);
});

addEventListener("keydown", (event) => {
  const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (modified || event.repeat || event.defaultPrevented || event.target.closest("input, pre") || document.querySelector(":popover-open")) return;
  if (event.key === "ArrowRight") byID("next")?.click();
  if (event.key === "ArrowLeft") byID("back")?.click();
});

if (byID("welcome")) byID("welcome").hidden = Boolean(localStorage.getItem("welcomed")) || remembered().length > 0;
if (byID("contents")) markContents();
markLesson();
fitPicture();
