// Steps through a sequence diagram, in all of its lanes at once.

document.documentElement.dataset.canStep = "";

// move shows the steps up to a new one. After the last comes the whole diagram, and then the first again.
function move(figure, direction) {
  const whole = Number(figure.dataset.steps);
  const from = Number(figure.dataset.at ?? whole);
  const at = { back: Math.max(from - 1, 0), next: (from + 1) % (whole + 1), first: 0, all: whole }[direction];
  figure.dataset.at = at;
  figure.classList.toggle("stepping", at < whole);
  for (const panel of figure.querySelectorAll(".panel")) {
    for (const parts of [".step", ".busy", ".sentences li"]) {
      panel.querySelectorAll(parts).forEach((part, i) => {
        part.classList.toggle("ahead", i > at);
        part.classList.toggle("current", i === at);
      });
    }
  }
}

addEventListener("click", ({ target }) => {
  const button = target.closest("[data-steps] [data-step]");
  if (button) move(button.closest("[data-steps]"), button.dataset.step);
});

// It listens first, since a page may use the same keys when the focus is elsewhere.
addEventListener("keydown", (event) => {
  const figure = event.target.closest?.("[data-steps]");
  const direction = { ArrowLeft: "back", ArrowRight: "next", Home: "first", End: "all" }[event.key];
  if (!figure || !direction || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  event.stopPropagation();
  move(figure, direction);
}, { capture: true });
