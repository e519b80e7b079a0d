// On a shared lab, the presenter's browser says which screen it shows, and the audience's go there.
import { post } from "./send.js";
import { listen } from "./stream.js";

const { screen } = document.body.dataset;

function present() {
  if (!document.hidden) post(`/course/present?${new URLSearchParams({ path: screen })}`);
}

function follow() {
  // Whoever has clicked their way to the live lab stays there until the presenter moves on.
  const cameByChoice = screen === "/" && document.referrer.startsWith(location.origin);
  let last;
  listen("/course/follow", (frame) => {
    const [leads, path] = frame.split(" ");
    const moves = last ? path !== last : leads === "true" && !cameByChoice;
    last = path;
    if (moves && path !== screen) location.replace(path);
  });
}

if (screen && document.body.classList.contains("audience")) {
  follow();
} else if (screen) {
  present();
  document.addEventListener("visibilitychange", present);
}
