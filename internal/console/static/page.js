// Fetches pages, and keeps the one that is shown current.
import { byID } from "./dom.js";
import { morph } from "./morph.js";

// The least time between two refreshes, and between two tries to listen, in milliseconds.
const pause = 300;
const retry = 2000;
let asked = 0;
let drawn = 0;
let busy = false;
let stale = false;

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Fetches with the key, without which the console tells nothing.
 * @param {string} address
 * @param {RequestInit} [options]
 */
export const request = (address, options) => fetch(address, { ...options, headers: { "X-Plug-Key": localStorage.getItem("key") ?? "" } });

/** Shows the page at the current address. */
export async function load() {
  const turn = ++asked;
  const address = location.href;
  const text = await request(address).then((response) => response.text(), () => null);
  if (turn < drawn || address !== location.href) return;
  drawn = turn;
  const page = new DOMParser().parseFromString(text ?? "", "text/html");
  const frame = page.getElementById("frame");
  byID("offline").hidden = frame !== null;
  if (!frame) return;
  morph(byID("frame"), frame);
  document.title = page.title;
  countDown();
}

/** Loads the page again, once whatever refresh is under way has ended. */
export async function refresh() {
  stale = true;
  if (busy) return;
  for (busy = true; stale; ) {
    stale = false;
    await load();
    await sleep(pause);
  }
  busy = false;
}

/**
 * Goes to another address.
 * @param {string} address
 * @param {"pushState" | "replaceState"} [how]
 */
export async function visit(address, how = "pushState") {
  const from = location.pathname;
  history[how](null, "", address);
  await load();
  if (how === "pushState") syncFilters();
  if (from !== location.pathname) scrollTo(0, 0);
  const first = document.querySelector("main [autofocus]") ?? byID("content");
  if (first instanceof HTMLElement && document.activeElement === document.body) first.focus({ preventScroll: true });
}

/** Has each filter show what the address says, and not what was last typed. */
export function syncFilters() {
  for (const form of document.forms) if (form.role === "search") form.reset();
}

export function countDown() {
  for (const clock of document.querySelectorAll("[data-deadline]")) {
    const seconds = Math.max(0, Math.ceil((Number(clock.getAttribute("data-deadline")) - Date.now()) / 1000));
    clock.querySelector("progress")?.setAttribute("value", String(seconds));
    clock.querySelector("span")?.replaceChildren(`${seconds} s left`);
  }
}

/** @param {string} kind */
function changed(kind) {
  // A hidden tab's timers are slowed, and all that shows of it is the title.
  if (kind === "approvals") void load();
  else if (!document.hidden && (kind === "status" || byID("content").dataset.section === kind)) void refresh();
}

/**
 * Reports each server-sent event until they end. An EventSource cannot send the key.
 * @param {(kind: string) => void} report
 */
async function readEvents(report) {
  const response = await request("/events");
  if (!response.ok || !response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const events = (rest + read.value).split("\n\n");
    rest = events.pop() ?? "";
    for (const event of events) report(event.slice("data: ".length));
  }
}

/** A browser allows six connections to a host, so one tab listens for all. */
export async function listen() {
  const tabs = new BroadcastChannel("changes");
  tabs.addEventListener("message", (event) => changed(event.data));
  document.addEventListener("visibilitychange", () => changed("status"));
  /** @param {string} kind */
  const relay = (kind) => {
    changed(kind);
    tabs.postMessage(kind);
  };
  for (;;) {
    await navigator.locks.request("events", () => readEvents(relay).catch(() => {}));
    relay("status"); // which finds out that the console has gone
    await sleep(retry);
  }
}
