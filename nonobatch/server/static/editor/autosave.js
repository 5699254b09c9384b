// Keeps the session as a draft, with its last undo steps, and offers the work that other tabs left unsaved.

import { confirmed, fill, h } from "../dom.js";
import { draftsOf, findDraft, removeDraft, restoreCopy, storeDraft } from "../drafts.js";
import { dateAndTime } from "../runs.js";
import { toast } from "../states.js";
import { replaceDesign } from "./files.js";
import { fromPuzzle, readGrid, toPuzzle, writeGrid } from "./model.js";
import { whenChanged } from "./session.js";

const PAUSE_MILLISECONDS = 400;
const MOST_STEPS = 30;
const MOST_CELLS = 100_000; // in those steps together: a browser stores about five million characters

const packed = ({ design, marks }) => ({ puzzle: toPuzzle(design), typos: design.typos, marks: marks && writeGrid(design, marks) });

function unpacked({ puzzle, typos = [], marks }) {
  const design = { ...fromPuzzle(puzzle), typos };
  return { design, marks: marks && readGrid(design, marks) };
}

/** { design, marks, past, isSaved, require, version, mode }, or null. */
export function loadDraft(name) {
  try {
    const draft = findDraft(name);
    return draft && { ...draft, ...unpacked(draft), past: draft.past.map(unpacked) };
  } catch {
    toast(new Error("The work that this browser had kept cannot be read."));
    return null;
  }
}

/**
 * Keeps a draft up to date until `signal`, in place of the `draft` that the session began with. Unless `keepSaved`,
 * there is none of work that is saved. Returns the element that lists other tabs' drafts.
 */
export function autosave(session, name, { draft, keepSaved, signal }) {
  const others = h("div", { class: "other-drafts" });
  const isSaved = () => session.design === session.saved;
  let timer = null;

  /** Whether the work is safe. */
  function write() {
    clearTimeout(timer);
    timer = null;
    const replaced = [draft, ...draftsOf(name).filter((each) => each.isSaved)];
    let cells = 0;
    const fitting = session.past.slice(-MOST_STEPS).reverse()
      .filter(({ design }) => (cells += design.rows.length * design.columns.length) <= MOST_CELLS);
    const { require, version, mode } = session;
    const contents = { ...packed(session), past: fitting.reverse().map(packed), isSaved: isSaved(), require, version, mode };
    try {
      draft = isSaved() && !keepSaved && !session.marks && mode !== "solve" ? null : storeDraft(name, contents);
    } catch {
      toast(new Error("The browser has no room to keep this work, so save it before you leave."));
      return false;
    }
    replaced.filter(Boolean).forEach(removeDraft);
    return true;
  }

  function listOthers() {
    const item = (other) => {
      const discard = () => (removeDraft(other), listOthers());
      const askToDiscard = async () => (await confirmed("Discard this work?", "It goes for good.", "Discard the work")) && discard();
      const open = async () => {
        if (!(await replaceDesign(session, unpacked(other).design))) return;
        session.version = Math.min(session.version, other.version); // Undo can bring back either
        if (write()) discard();
      };
      return h("div", { class: "note row" },
        h("span", { class: "spacer" }, "Another tab left ", h("b", {}, h("bdi", {}, other.puzzle.title || "a puzzle")), ` unsaved on ${dateAndTime(other.time)}.`),
        h("button", { onclick: open }, "Bring it back"), h("button", { onclick: askToDiscard }, "Discard it"));
    };
    fill(others, draftsOf(name).filter((other) => !other.isSaved && other.key !== draft?.key).map(item));
  }

  let isFirst = true;
  session.listen(whenChanged(() => [session.design, session.marks, session.saved, session.require, session.mode], () => {
    clearTimeout(timer);
    if (!isFirst) timer = setTimeout(write, PAUSE_MILLISECONDS);
    isFirst = false;
  }));
  const flush = () => timer !== null && write();
  const leave = () => flush() || restoreCopy(name);
  document.addEventListener("visibilitychange", flush, { signal });
  addEventListener("pagehide", leave, { signal });
  signal.addEventListener("abort", leave);
  if (draft && !draft.isSaved && isSaved()) write(); // its tab closed before the answer to Save came
  listOthers();
  return others;
}
