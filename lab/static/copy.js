// A button with data-copy copies the element of that id. navigator.clipboard would not do: a room
// reaches the lab over plain HTTP, where browsers withhold it.
addEventListener("click", ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  getSelection().selectAllChildren(document.getElementById(button.dataset.copy));
  if (!document.execCommand("copy")) return;
  getSelection().removeAllRanges();
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
});
