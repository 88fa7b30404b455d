// Connects the document's events to the other modules.
import { act, clearProblem } from "./actions.js";
import { followArguments } from "./arguments.js";
import { closest, toast } from "./dom.js";
import { countDown, listen, load, syncFilters, visit } from "./page.js";

document.addEventListener("click", (event) => {
  const address = closest(event, "a:not([target])")?.getAttribute("href");
  const button = closest(event, "button");
  if (address?.startsWith("/") && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
    event.preventDefault();
    void visit(address);
  } else if (button instanceof HTMLElement) {
    // By the second click of a pair, another row's button may have taken this place.
    if (button.dataset.post && event.detail < 2) void act(button);
    if (button.matches("[data-copy]")) copy(button.previousElementSibling?.textContent ?? "");
    if (button.matches("#theme")) switchTheme();
    if (button.matches("[type=reset]")) discard(button.closest("form"));
  }
});

let typing = 0;
document.addEventListener("input", (event) => {
  const form = closest(event, "form");
  if (!(form instanceof HTMLFormElement)) return;
  if (form.role === "search") {
    clearTimeout(typing);
    typing = setTimeout(() => search(form), event.target instanceof HTMLSelectElement ? 0 : 150);
    return;
  }
  form.toggleAttribute("data-dirty", !form.querySelector("[data-kept]"));
  followArguments(form);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.closest("dialog")) return;
  event.preventDefault();
  if (form.role === "search") search(form);
  else if (event.submitter) void act(event.submitter, form);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    const submit = closest(event, "form")?.querySelector("footer .primary");
    if (submit instanceof HTMLElement) submit.click();
  } else if (event.key === "/" && !closest(event, "input, textarea, select")) {
    const field = document.querySelector("[type=search]");
    if (!(field instanceof HTMLElement)) return;
    event.preventDefault();
    field.focus();
  }
});

addEventListener("popstate", () => void load().then(syncFilters));

/** @param {HTMLFormElement} form */
function search(form) {
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form)) if (value && typeof value === "string") query.append(name, value);
  if (form.isConnected) void visit(`${location.pathname}?${query}`, "replaceState");
}

/** @param {HTMLFormElement | null} form */
function discard(form) {
  if (!form) return;
  clearProblem(form);
  form.removeAttribute("data-dirty");
  void load();
}

/** @param {string} text */
function copy(text) {
  navigator.clipboard.writeText(text).then(
    () => toast("good", "Copied."),
    () => toast("bad", "The browser refused to copy. Select the text instead."),
  );
}

/** Choosing the system's own theme goes back to following the system. */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const { dataset } = document.documentElement;
  const next = (dataset.theme || system) === "dark" ? "light" : "dark";
  dataset.theme = next === system ? "" : next;
  document.cookie = `plug-theme=${dataset.theme}; path=/; max-age=31536000; samesite=strict`;
}

setInterval(countDown, 500);
void load();
void listen();
