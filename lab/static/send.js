// send asks the lab for a change. It returns null, or the refusal with a sentence that tells of it.
export async function send(url, body) {
  toast.hidden = true;
  let refusal;
  try {
    const response = await fetch(url, { method: "POST", body });
    if (response.status === 204) return null;
    refusal = await response.json();
  } catch {
    refusal = { detail: "The lab did not answer", remedy: "Check that it is running." };
  }
  return { ...refusal, text: `${refusal.line ? `Line ${refusal.line}: ` : ""}${refusal.detail}. ${refusal.remedy}` };
}

const toast = document.getElementById("refusal");
toast.querySelector("button").addEventListener("click", () => (toast.hidden = true));

// post shows a refusal until the next change, and reports whether there was none.
export async function post(url) {
  const refusal = await send(url);
  toast.querySelector("p").textContent = refusal?.text ?? "";
  toast.hidden = !refusal;
  return !refusal;
}
