// Starting a new puzzle, opening a file, and saving one. Whatever replaces the design can be undone.

import { download, json, lines, request } from "../api.js";
import { confirmed, dialog, field, fill, h, plural, select } from "../dom.js";
import { sentence, toast } from "../states.js";
import { numberInput } from "./details.js";
import { MAX_SIDE, blankDesign, fromPuzzle, hasGivens, isEmpty, sizeOf, toPuzzle } from "./model.js";

const MOST_LISTED = 2000; // of a collection's puzzles
const LONGEST_FILE_NAME = 60;
const PICTURES = {
  "Puzzle as PNG": { to: "png" },
  "Puzzle as SVG": { to: "svg" },
  "Solution as PNG": { to: "png", solution: true },
  "Solution as SVG": { to: "svg", solution: true },
  "Puzzle and answer as PDF": { to: "pdf" },
};

export const stemOf = (file) => file.name.replace(/\.[^.]*$/, "");

const warningsOf = ({ headers }) => JSON.parse(headers.get("Nonobatch-Warnings") ?? "[]");

/** A dialog with a form. It stays open if `submit` gives false, or throws, and then says why. `signal` closes it. */
export function formDialog({ title, action, signal, submit }, ...children) {
  const problem = h("p", { class: "problem", role: "alert", hidden: true });
  const button = h("button", { class: "primary" }, action);
  async function onsubmit(event) {
    event.preventDefault();
    button.disabled = true;
    try {
      if ((await submit()) !== false) box.close();
    } catch (error) {
      fill(problem, sentence(error.message)).hidden = false;
    }
    button.disabled = false;
  }
  const cancel = h("button", { type: "button", onclick: () => box.close() }, "Cancel");
  const box = dialog(title, h("form", { onsubmit }, children, problem, h("div", { class: "actions" }, cancel, button)));
  box.classList.add("editor");
  signal.addEventListener("abort", () => box.close());
  return Object.assign(box, { button });
}

/** Resolves to whether it was done, since unsaved work is replaced only if the user agrees. */
export async function replaceDesign(session, design) {
  const isAtRisk = session.design !== session.saved && (!isEmpty(session.design) || session.typo);
  const consequence = [h("bdi", {}, session.design.title || "This puzzle"), " is not saved. Undo brings it back, but only for a while."];
  if (isAtRisk && !(await confirmed("Replace your unsaved work?", consequence, "Replace it"))) return false;
  session.edit(design);
  session.set({ mode: session.mode === "solve" ? "paint" : session.mode, tool: "pen", color: 1 });
  return true;
}

export function newPuzzle(session, signal) {
  const [width, height] = sizeOf(session.design).map((length) => numberInput(length, 1, MAX_SIDE));
  const submit = () => replaceDesign(session, blankDesign(width.valueAsNumber, height.valueAsNumber));
  formDialog({ title: "New puzzle", action: "Start", signal, submit },
    h("div", { class: "pair" }, field("Width", width), field("Height", height)));
}

/** `reading` has the parameters that say how to read the file, if it cannot be recognised without. */
export async function openFile(session, file, signal, onOpened, reading = {}) {
  const response = await request("/v1/convert", { body: file, query: { to: "jsonl", filename: file.name, ...reading }, signal });
  const puzzles = [];
  for await (const puzzle of lines(response)) if (puzzles.push(puzzle) === MOST_LISTED) break;
  const warnings = warningsOf(response);
  const open = async (puzzle) => {
    const isOpened = await replaceDesign(session, fromPuzzle({ title: stemOf(file), ...puzzle }));
    if (isOpened) onOpened(session.design);
    return isOpened;
  };
  if (puzzles.length === 1) {
    if ((await open(puzzles[0])) && warnings.length) toast(`Opened, with a warning: ${warnings.map(sentence).join(" ")}`);
    return;
  }
  const names = puzzles.map((puzzle, at) => `${puzzle.title || `Puzzle ${at + 1}`} (${puzzle.columns.length}×${puzzle.rows.length})`);
  const chosen = select(names, { value: 0, size: 8 });
  formDialog({ title: "Which puzzle?", action: "Open", signal, submit: () => open(puzzles[chosen.value]) },
    field(`${puzzles.length === MOST_LISTED ? "The first " : ""}${plural(puzzles.length, "puzzle")} in ${file.name}`, chosen),
    warnings.map((warning) => h("p", { class: "note" }, sentence(warning))));
}

const holdsPicture = async (file, { name }, signal) =>
  Boolean((await json("/v1/convert", { body: file, query: { format: name, to: "json" }, signal })).goal);

/** `onSaved` gets the design once a puzzle file, not just a picture, holds all of it. */
export async function saveAs(session, signal, onSaved) {
  if (session.typo) throw new Error(`Not saved. ${session.typo}`);
  const { writable } = await json("/v1/formats", { signal });
  const { design } = session;
  const lacks = (format) =>
    design.palette.length > 1 && !format.holds_colors ? "colours" : hasGivens(design) && !format.holds_givens ? "given cells" : null;
  const chosen = h("select", {},
    h("optgroup", { label: "Puzzle file" }, writable.map((format) =>
      h("option", { value: format.name, disabled: Boolean(lacks(format)) },
        format.name === format.extension ? `.${format.name}` : `.${format.extension} (${format.name})`, lacks(format) && `: cannot hold ${lacks(format)}`))),
    h("optgroup", { label: "Picture" }, Object.keys(PICTURES).map((label) => h("option", {}, label))));
  const stem = [...design.title.toLowerCase().replace(/[^\p{L}\p{M}\p{N}]+/gu, "-")].slice(0, LONGEST_FILE_NAME).join("").replace(/^-|-$/g, "");
  const name = h("input", { value: stem || "puzzle", required: true });

  async function submit() {
    const format = writable.find((each) => each.name === chosen.value);
    const query = format ? { to: format.name } : PICTURES[chosen.value];
    const options = { body: toPuzzle(design), query: { ...query, filename: name.value }, signal };
    const needsPicture = format && design.isPainted && session.findings?.verdict !== "unique"; // else the clues give it back
    const saved = await download(format ? "/v1/convert" : "/v1/render", `${name.value}.${format?.extension ?? query.to}`, options);
    const warnings = warningsOf(saved);
    if (needsPicture && !(await holdsPicture(saved.file, format, signal))) {
      warnings.push("this format has no place for the picture, and the clues alone may not give it back");
    }
    if (warnings.length) toast(new Error(`${format ? "Saved only in part" : "Saved, with a warning"}: ${warnings.map(sentence).join(" ")}`));
    else if (format) onSaved(design);
  }
  formDialog({ title: "Save as", action: "Save", signal, submit }, field("Format", chosen), field("File name", name));
}
