import "./copy.js";
import "./steps.js";
import { refresh } from "./editor.js";
import { update } from "./morph.js";
import { post } from "./send.js";
import { steady } from "./steady.js";

addEventListener("click", ({ target }) => {
  const button = target.closest("[data-post]");
  if (!button || button.ariaDisabled === "true") return;
  if (!button.dataset.confirm || confirm(button.dataset.confirm)) post(button.dataset.post);
});

const offline = document.getElementById("offline");
let source, retry;

// A browser has six connections for a host, so a tab that nobody sees gives its stream up.
function follow() {
  source?.close();
  clearTimeout(retry);
  if (document.hidden) return;
  source = new EventSource(document.body.dataset.stream);
  source.onmessage = ({ data }) => {
    update(data);
    steady();
    // Editions start again with the lab.
    refresh(!offline.hidden);
    offline.hidden = true;
  };
  source.onerror = () => {
    source.close();
    retry = setTimeout(() => {
      offline.hidden = false;
      follow();
    }, 1000);
  };
}

if (document.body.dataset.stream) {
  document.addEventListener("visibilitychange", follow);
  follow();
}
