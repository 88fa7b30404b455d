// Sends forms and buttons to the console, and shows what came of it.
import { byID, element, toast } from "./dom.js";
import { load, request, visit } from "./page.js";

/**
 * @typedef {object} Reply
 * @property {string} [location]
 * @property {string} [notice]
 * @property {string[]} [notes]
 * @property {string} [output] HTML from the console's own templates
 * @property {string} [error]
 * @property {string} [field]
 */

/**
 * @param {string} address
 * @param {URLSearchParams} body
 * @returns {Promise<Reply>}
 */
async function post(address, body) {
  try {
    const response = await request(address, { method: "POST", body });
    return response.headers.get("Content-Type") === "application/json" ? await response.json() : { error: await response.text() };
  } catch {
    return { error: "The console did not answer. Run `plug ui` again." };
  }
}

/** @param {HTMLElement} button */
function confirmed(button) {
  const dialog = byID("confirm");
  if (!button.dataset.confirm || !(dialog instanceof HTMLDialogElement)) return Promise.resolve(true);
  byID("confirm-text").textContent = button.dataset.confirm;
  byID("confirm-yes").textContent = button.textContent;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

/** @param {HTMLFormElement} form */
export function clearProblem(form) {
  form.querySelector(".problem")?.remove();
  form.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
}

/**
 * @param {HTMLFormElement} form
 * @param {Reply} reply
 */
function showProblem(form, { error, field }) {
  const problem = element("p", "problem", error);
  problem.role = "alert";
  form.toggleAttribute("data-dirty", true);
  const input = field ? form.elements.namedItem(field) : null;
  if (input instanceof HTMLElement) {
    input.ariaInvalid = "true";
    (input.closest(".inline") ?? input).after(problem);
    input.focus();
  } else {
    (form.querySelector(".body") ?? form).append(problem);
  }
}

/**
 * Posts a form, or with none a button's own address. What was typed stays if it fails.
 * @param {HTMLElement} button
 * @param {HTMLFormElement} [form]
 */
export async function act(button, form) {
  if (button.ariaBusy || !(await confirmed(button))) return;
  const body = new URLSearchParams();
  if (form) {
    clearProblem(form);
    for (const [name, value] of new FormData(form, button)) if (typeof value === "string") body.append(name, value);
  }
  const output = document.getElementById((form ?? button).dataset.output ?? "");
  button.ariaBusy = "true";
  const reply = await post(form?.getAttribute("action") ?? button.dataset.post ?? "", body);
  button.ariaBusy = null;
  if (reply.error && form?.isConnected) return showProblem(form, reply);
  if (reply.error) toast("bad", reply.error);
  if (reply.notice) toast("good", reply.notice, reply.notes);
  // A form with an output, such as the debugger's, keeps its values for the next try.
  if (!output) form?.removeAttribute("data-dirty");
  else if (reply.output) {
    output.innerHTML = reply.output;
    output.scrollIntoView({ block: "nearest" });
  }
  await (reply.location ? visit(reply.location) : load());
  if (!output) form?.reset();
}
