import "./busy.js";
import "./copy.js";
import "./steps.js";
import "./follow.js";
import { followCourse } from "./course.js";
import { refresh } from "./editor.js";
import { update } from "./morph.js";
import { post } from "./send.js";
import { steady } from "./steady.js";
import { listen } from "./stream.js";

// A button with data-then leads to that page once its change is made.
addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-post]");
  if (!button || button.ariaDisabled === "true") return;
  const { post: url, confirm: question, then } = button.dataset;
  if ((!question || confirm(question)) && (await post(url)) && then) location.assign(then);
});

const offline = document.getElementById("offline");

function show(frame) {
  update(frame);
  steady();
  followCourse();
  // Editions start again with the lab.
  refresh(!offline.hidden);
  offline.hidden = true;
}

if (document.body.dataset.stream) listen(document.body.dataset.stream, show, () => (offline.hidden = false));
