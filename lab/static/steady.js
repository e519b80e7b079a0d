// Text that changes with each round may take a line more or less. Letting its place only grow keeps
// the charts beneath from jumping.
let layout;

export function steady() {
  const now = `${document.querySelector("main").offsetWidth} ${document.getElementById("stage")?.dataset.edition}`;
  const texts = [...document.querySelectorAll("#facts, .headlines, .chart figcaption, .counts")];
  if (now !== layout) texts.forEach((text) => text.style.removeProperty("min-height"));
  layout = now;
  const heights = texts.map((text) => text.getBoundingClientRect().height);
  texts.forEach((text, i) => (text.style.minHeight = `${heights[i]}px`));
}

// A paused lab sends no frame that would let go of the heights of another width.
addEventListener("resize", steady);
