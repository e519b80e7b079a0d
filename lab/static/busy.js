// A form with data-busy takes a while to be answered. Its button says so, and a second click sends nothing.
addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (!form.dataset.busy) return;
  if (button.ariaDisabled) return event.preventDefault();
  const label = button.textContent;
  [button.textContent, button.ariaDisabled] = [form.dataset.busy, "true"];
  // The Back button may bring this very page back.
  addEventListener("pagehide", () => ([button.textContent, button.ariaDisabled] = [label, null]), { once: true });
});
