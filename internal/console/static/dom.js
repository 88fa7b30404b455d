// Small helpers for the document. A peer's text only ever goes in as text.

/** @param {string} id */
export function byID(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @param {Event} event
 * @param {string} selector
 */
export const closest = (event, selector) => (event.target instanceof Element ? event.target.closest(selector) : null);

/**
 * Makes an element of a message, with what is between backticks set as code.
 * @param {string} tag
 * @param {string} className
 */
export function element(tag, className, message = "") {
  const made = Object.assign(document.createElement(tag), { className });
  for (const [i, part] of message.split("`").entries()) {
    made.append(i % 2 ? Object.assign(document.createElement("code"), { textContent: part }) : part);
  }
  return made;
}

/**
 * Shows a message. Good news with no notes goes away by itself.
 * @param {"good" | "bad"} tone
 * @param {string} message
 * @param {string[]} [notes]
 */
export function toast(tone, message, notes = []) {
  const box = element("div", `toast ${tone}`, message);
  const list = element("ul", "notes");
  list.append(...notes.map((note) => element("li", "", note)));
  const close = element("button", "quiet square", "×");
  close.ariaLabel = "Dismiss";
  close.addEventListener("click", () => box.remove());
  box.append(list, close);
  const toasts = byID("toasts");
  if (toasts.childElementCount >= 3) toasts.firstElementChild?.remove();
  toasts.append(box);
  if (tone === "good" && notes.length === 0) setTimeout(() => box.remove(), 3000);
}
