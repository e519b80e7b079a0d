// fitPicture gives a lesson's picture the height that the rest of the page leaves. A stylesheet
// cannot, since a picture sizes its text from that height. On a narrow screen the page scrolls.
export function fitPicture() {
  const result = document.getElementById("result");
  const drawing = result?.querySelector(".drawing");
  if (!drawing) return;
  result.style.removeProperty("--picture-height");
  if (!matchMedia("(min-width: 72rem)").matches) return;
  const end = document.querySelector(".lesson-end")?.offsetHeight ?? 0;
  const [gap, least] = [8, 180];
  const free = innerHeight - scrollY - gap - (result.lastElementChild.getBoundingClientRect().bottom + (end && end + gap));
  result.style.setProperty("--picture-height", `${Math.max(Math.floor(drawing.getBoundingClientRect().height + free) - 2, least)}px`);
}

addEventListener("resize", fitPicture);
