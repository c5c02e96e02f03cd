// What the pages cannot do as plain forms: completion, keys, and relabelling without a reload.
// Corpus text is never put into markup here. Markup comes only from the server, which escapes it.
"use strict";

const all = (selector) => [...document.querySelectorAll(selector)];
const search = document.querySelector(".search input");
const lines = all(".concordance li");
const relabelling = document.getElementById("relabel");
let chosenLine = null;

// The cookie has the token by now, so the history and the bookmarks need not.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

async function fetchPage(url, options) {
  const response = await fetch(url, options);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw new Error((page.querySelector(".problem") ?? page.body).textContent);
  return page;
}

function problemOf(error) {
  const problem = Object.assign(document.createElement("p"), { className: "problem", role: "alert" });
  problem.textContent = error instanceof TypeError ? "ntsg explore has stopped; start it again." : error.message;
  return problem;
}

// One part at a time, so that a click on a link does not wait behind them all.
async function loadLaterParts() {
  for (const part of all("[data-load]")) {
    const loading = fetchPage(part.dataset.load);
    part.replaceChildren(...await loading.then((page) => page.body.children, (error) => [problemOf(error)]));
    part.classList.remove("later");
  }
}
loadLaterParts();

// While a comparison runs, only the note about it is renewed, so that nothing typed is lost.
async function awaitComparison(note) {
  while (note) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    const page = await fetchPage(location).catch(() => null);
    const newer = page?.querySelector(".working");
    if (newer) note.lastChild.replaceWith(newer.lastChild);
    else return location.reload();
  }
}
awaitComparison(document.querySelector(".working"));

search.addEventListener("input", async () => {
  const typed = search.value;
  const words = await (await fetch("/completions?" + new URLSearchParams({ word: typed }))).json();
  if (typed === search.value) search.list.replaceChildren(...words.map((word) => new Option(word)));
});

for (const link of all("[data-back]")) {
  link.addEventListener("click", (event) => {
    if (history.length > 1) {
      event.preventDefault();
      history.back();
    }
  });
}

// The concordance

for (const line of lines) {
  line.addEventListener("focusin", () => {
    chosenLine?.removeAttribute("aria-current");
    (chosenLine = line).setAttribute("aria-current", "true");
    relabelling?.classList.add("ready");
  });
}

function moveBy(step) {
  lines[Math.max(lines.indexOf(chosenLine) + step, 0)]?.focus();
}

// Labels are sent in turn, so that quick typing saves them in the order in which they were given.
let sending = Promise.resolve();

relabelling?.addEventListener("submit", (event) => {
  event.preventDefault();
  const line = chosenLine, button = event.submitter, form = new URLSearchParams(new FormData(relabelling));
  if (!line) return moveBy(1);
  form.set("sense", button.value);
  form.set("place", line.dataset.place);
  // The answer is the page of this one use, which has its new label and the new shares.
  form.set("back", "/uses?" + new URLSearchParams({ word: form.get("word"), place: line.dataset.place }));
  line.focus();
  moveBy(1);
  sending = sending
    .then(() => fetchPage("/label", { method: "POST", body: form }))
    .then((page) => {
      const labelled = page.querySelector(".concordance li");
      line.className = labelled.className;
      line.querySelector(".sense").replaceWith(labelled.querySelector(".sense"));
      for (const part of all("[data-live]")) part.replaceWith(page.getElementById(part.id));
      document.querySelector("#saved [name=back]")?.setAttribute("value", location.pathname + location.search);
    })
    .catch((error) => line.append(problemOf(error)));
});

// Undoing, or writing the model, waits for the labels that are still on their way.
document.addEventListener("submit", (event) => {
  if (relabelling && event.target.closest("#saved")) {
    event.preventDefault();
    sending.then(() => document.querySelector(`#saved [action="${event.target.getAttribute("action")}"]`).submit());
  }
});

// A second press before the next page has come would relabel the same use, or write a second model.
let hasPosted = false;
addEventListener("pageshow", () => { hasPosted = false; });
document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.method !== "post") return;
  if (hasPosted) event.preventDefault();
  hasPosted = true;
});

// Keys

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const isOnLine = lines.includes(event.target);
  const step = { j: 1, k: -1, ...(isOnLine && { ArrowDown: 1, ArrowUp: -1 }) }[event.key];
  const control = all("[data-key]").find((each) => each.dataset.key === event.key);
  if (event.key === "/") search.focus();
  else if (step && lines.length) moveBy(step);
  else if (event.key === "Enter" && isOnLine) event.target.querySelector("a").click();
  else if (control?.matches("input")) control.focus();
  // A key that is held down must not label uses that nobody has read.
  else if (control && !event.repeat) control.click();
  else return;
  event.preventDefault();
});
