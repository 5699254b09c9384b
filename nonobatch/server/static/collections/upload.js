// The drop zone, and what to require of the puzzles that are dropped on it.

import { json } from "../api.js";
import { ask, field, fill, h, plural, select, svg } from "../dom.js";
import { navigate, remember } from "../router.js";
import { sentence, toast } from "../states.js";
import { droppedFiles, nameOf, pickedFiles } from "./files.js";
import { REQUIREMENTS } from "./words.js";

const TIMEOUTS = { 10: "10 seconds", 60: "1 minute", 600: "10 minutes", 3600: "1 hour" };
const USUAL_TIMEOUT = "600";
const EMBLEM = ["..#..", ".###.", "#.#.#", "..#..", "..#.."];

async function startRun(files, settings, signal) {
  if (!files.length) throw new Error("There are no files in that");
  const body = new FormData();
  for (const { path, file } of files) body.append("file", file, path);
  return json("/v1/runs", { body, query: { analyze: true, name: nameOf(files), ...settings }, signal });
}

/** For files that are dropped on a run's page. */
export async function offerNewRun(transfer, { require, settings }, signal) {
  const files = await droppedFiles(transfer);
  const text = ["A run takes no more files, but ", h("bdi", {}, nameOf(files)), " can have its own, with the same required grade."];
  if (!(await ask("Check a new collection?", text, h("button", { class: "primary", value: "yes" }, "Check it")))) return;
  toast(`Sending ${plural(files.length, "file")}…`);
  const run = await startRun(files, { require, timeout: settings.timeout });
  if (!signal.aborted) navigate("collections", { run: run.run_id });
}

export function dropZone(params, signal) {
  const choices = Object.entries(REQUIREMENTS).map(([value, { label, advice }]) =>
    h("label", { class: "choice" },
      h("input", { type: "radio", name: "require", value, checked: value === (params.require ?? "") }),
      h("span", {}, label, h("small", {}, advice))));
  const strict = h("input", { type: "checkbox", checked: params.strict === "true" });
  const timeout = select(TIMEOUTS, { value: params.timeout ?? USUAL_TIMEOUT });
  const settings = h("form", { class: "settings", onchange: () => remember(chosen()) },
    h("fieldset", {}, h("legend", {}, "Every puzzle must have"), choices),
    h("label", { class: "choice" }, strict, h("span", {}, "Fail if a file is not a puzzle")),
    field("Give up on a puzzle after", timeout));
  const chosen = () => ({
    require: settings.elements.require.value || null,
    strict: strict.checked || null,
    timeout: timeout.value === USUAL_TIMEOUT ? null : timeout.value,
  });

  const progress = h("div", { class: "sending", role: "status" });
  const problem = h("p", { class: "problem", role: "alert", hidden: true });
  const buttons = h("div", { class: "row" }, picker("Choose files", { multiple: true }), picker("Choose a folder", { webkitdirectory: true }));
  const target = h("div", { class: "target" },
    emblem(),
    h("h2", {}, "Drop files, folders or a zip here"),
    h("p", { class: "quiet" }, "Each puzzle is solved, and each flaw comes back with a fix."),
    buttons, progress, problem);
  let sending = null;

  function picker(label, attributes) {
    const input = h("input", { type: "file", hidden: true, ...attributes });
    input.addEventListener("change", () => {
      send(pickedFiles(input));
      input.value = ""; // or choosing the same file again would be no change
    });
    return [h("button", { class: attributes.multiple && "primary", onclick: () => input.click() }, label), input];
  }

  function tell(text) {
    buttons.hidden = Boolean(text);
    fill(progress, text && [h("i", { class: "spinner" }), `${text}…`, h("button", { onclick: () => sending.abort() }, "Stop")]);
  }

  async function send(found) {
    if (sending) return;
    sending = new AbortController();
    problem.hidden = true;
    try {
      tell("Reading the files");
      const files = await found;
      tell(`Sending ${plural(files.length, "file")}`);
      const run = await startRun(files, chosen(), sending.signal);
      if (!signal.aborted) navigate("collections", { run: run.run_id });
    } catch (error) {
      fill(problem, sentence(error.message)).hidden = error.name === "AbortError";
    } finally {
      sending = null;
      tell(null);
    }
  }

  // The whole window takes a drop, so that nobody has to aim.
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => target.classList.toggle("over", hasFiles(event)), { signal });
  addEventListener("dragleave", () => target.classList.remove("over"), { signal });
  addEventListener("drop", (event) => {
    target.classList.remove("over");
    if (hasFiles(event)) send(droppedFiles(event.dataTransfer));
  }, { signal });
  return h("section", { class: "panel upload" }, target, settings);
}

const emblem = () =>
  svg("svg", { viewBox: "0 0 5 5", width: 70, height: 70, "aria-hidden": true },
    EMBLEM.map((line, y) => [...line].map((cell, x) =>
      svg("rect", { x: x + 0.05, y: y + 0.05, width: 0.9, height: 0.9, rx: 0.12, fill: "currentColor", opacity: cell === "#" ? 1 : 0.12 }))));
