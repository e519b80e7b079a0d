// The presenter's panel. The lab checks every edit; a refused one changes nothing.
import { update } from "./morph.js";
import { post, send } from "./send.js";
import { steady } from "./steady.js";

const byID = (id) => document.getElementById(id);
const editor = byID("editor");
let loading = Promise.resolve();

// refresh brings an open panel up to the scenario that is playing. Loads take turns, so that an old one cannot come last.
export function refresh(force = false) {
  loading = loading.then(async () => {
    if (!editor || editor.hidden || (!force && byID("controls").dataset.edition === byID("stage").dataset.edition)) return;
    const response = await fetch("/controls").catch(() => null);
    if (response?.ok) update(await response.text());
  });
  return loading;
}

async function toggle() {
  editor.hidden = !editor.hidden;
  steady();
  await refresh(true);
  (editor.hidden ? byID("edit") : editor.querySelector("summary"))?.focus();
}

async function set(field) {
  const value = field.type === "checkbox" ? field.checked : field.value;
  const accepted = await post(`/edit/set?${new URLSearchParams({ path: field.dataset.path, value })}`);
  if (accepted && field.type === "text") field.defaultValue = value;
  if (!accepted) revert(field);
  await refresh(true);
}

function revert(field) {
  field.value = field.querySelector("[selected]")?.value ?? field.defaultValue;
  field.checked = field.defaultChecked;
}

async function apply() {
  const yaml = byID("yaml");
  const text = yaml.value;
  const refusal = await send("/edit/source", text);
  showRefusal(refusal);
  if (!refusal) yaml.defaultValue = text;
  else if (refusal.line) selectLine(yaml, refusal.line);
}

function showRefusal(refusal) {
  const place = byID("yaml-refusal");
  place.textContent = refusal ? `${refusal.text} The lab plays on as before.` : "";
  place.hidden = !refusal;
  if (refusal) byID("apply").scrollIntoView({ block: "nearest" });
}

function selectLine(yaml, line) {
  const lines = yaml.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  yaml.focus();
  yaml.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  yaml.scrollTop = (yaml.scrollHeight * line) / lines.length - yaml.clientHeight / 2;
}

if (editor) {
  addEventListener("click", ({ target }) => {
    if (target.closest("[data-editor]")) toggle();
    if (target.id === "apply") apply();
    if (target.id === "discard") {
      revert(byID("yaml"));
      showRefusal(null);
    }
  });
  editor.addEventListener("change", ({ target }) => target.dataset.path && set(target));
  editor.addEventListener("input", ({ target }) => {
    if (target.type === "range") target.nextElementSibling.value = target.value;
  });
  editor.addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
    if (key === "Escape") toggle();
    if (key === "Enter" && (ctrlKey || metaKey) && target.id === "yaml") apply();
  });
}
