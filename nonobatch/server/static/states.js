// What every view shows when it has nothing else to show.
//
//   loading("Reading the run")              a spinner, which appears only if the wait is noticeable
//   empty("No runs yet", advice, button)    a heading, and anything below it
//   failure(error, retry)                   the error's message, and "Try again" if there is a `retry`
//   toast("Saved") or toast(error)          a passing note; an aborted request shows none
//   badge("unique")                         a verdict or a run's state, in its colour
//
// api.js shows the banner "The server is away" by itself.

import { reworded } from "./advice.js";
import { h } from "./dom.js";

const TOAST_MILLISECONDS = { note: 4000, error: 10000 };

export const loading = (text = "Loading") =>
  h("div", { class: "state loading", role: "status" }, h("i", { class: "spinner" }), h("p", {}, `${text}…`));

export const empty = (title, ...children) =>
  h(
    "div",
    { class: "state empty" },
    h("h2", {}, title),
    children.map((child) => (typeof child === "string" ? h("p", {}, child) : child)),
  );

export const failure = (error, retry) =>
  h(
    "div",
    { class: "state failure", role: "alert" },
    h("h2", {}, "That did not work"),
    h("p", {}, sentence(error.message)),
    retry && h("button", { onclick: () => retry() }, "Try again"),
  );

export function toast(note) {
  if (note.name === "AbortError") return;
  const kind = note instanceof Error ? "error" : "note";
  const element = h("p", { class: `toast toast-${kind}`, onclick: () => element.remove() }, sentence(note.message ?? note));
  document.getElementById("toasts").replaceChildren(element);
  setTimeout(() => element.remove(), TOAST_MILLISECONDS[kind]);
}

export const badge = (word, label = word) => h("span", { class: `badge ${word}` }, label);

/** The server's messages begin in lower case and have no full stop. One that begins with a file's name keeps its case. */
export function sentence(message) {
  const text = reworded(message);
  return text.replace(/^[a-z](?=[a-z]*[ ,])/, (first) => first.toUpperCase()) + (/[.!?…]$/.test(text) ? "" : ".");
}
