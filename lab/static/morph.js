// Changes elements in place, so that focus, scrolling, open panels and typing survive an update.

// update makes each top-level element of html replace the one with its id.
export function update(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  for (const fresh of [...template.content.children]) {
    const old = document.getElementById(fresh.id);
    if (old) morph(old, fresh);
  }
}

function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-keep")) return;
  const restore = holdValue(old, fresh);
  copyAttributes(old, fresh);
  morphChildren(old, fresh);
  restore();
}

// holdValue returns the function that gives a field its value: the user's, if they have changed it.
function holdValue(old, fresh) {
  if (!old.matches("input, textarea, select")) return () => {};
  const { value, checked } = isTouched(old) ? old : fresh;
  return () => {
    if (old.value !== value) old.value = value;
    if (old.type === "checkbox") old.checked = checked;
  };
}

function isTouched(field) {
  return field.matches("textarea, input:not([type=checkbox]):focus") && field.value !== field.defaultValue;
}

function copyAttributes(old, fresh) {
  for (const { name } of [...old.attributes]) {
    // The lab sends neither of these: one is the user's, the other the page's.
    if (name !== "open" && name !== "style" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

function morphChildren(parent, fresh) {
  const alike = (a, b) => a.nodeName === b.nodeName && a.id === b.id;
  let next = parent.firstChild;
  for (const child of [...fresh.childNodes]) {
    // A child with an id is looked for further on, past those that have gone.
    let match = next;
    while (child.id && match && !alike(match, child)) match = match.nextSibling;
    if (!match || !alike(match, child)) {
      parent.insertBefore(child, next);
      continue;
    }
    while (next !== match) next = removeAndStep(next);
    next = match.nextSibling;
    morph(match, child);
  }
  while (next) next = removeAndStep(next);
}

function removeAndStep(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}
