// A puzzle of a run: opening it, and saving it back into the mended collection.

import { json } from "../api.js";
import { ask, h } from "../dom.js";
import { pathOf } from "../runs.js";
import { toast } from "../states.js";
import { blankDesign, fromPuzzle, isEmpty, toPuzzle } from "./model.js";
import { Session } from "./session.js";

const pathOfRow = ({ run, position }) => `${pathOf(run)}/puzzles/${encodeURIComponent(position)}`;
const designOf = ({ puzzle }) => (puzzle ? fromPuzzle(puzzle) : blankDesign());
const isAlike = (one, other) => JSON.stringify([toPuzzle(one), one.typos]) === JSON.stringify([toPuzzle(other), other.typos]);

export async function openRow(row, draft, signal) {
  let run, answer;
  try {
    [run, answer] = await Promise.all([pathOf(row.run), pathOfRow(row)].map((path) => json(path, { signal })));
  } catch (error) {
    if (!draft) throw error;
    toast(error); // the run may be gone, but the work on it is not
    return Session.ofDraft(draft);
  }
  const [stored, { version }, require] = [designOf(answer), answer, run.require ?? ""];
  if (draft && isAlike(draft.design, stored)) return Session.ofDraft({ ...draft, isSaved: true, require, version });
  if (draft && !draft.isSaved) {
    toast(`Your unsaved changes are back.${draft.version === version ? "" : " The collection's puzzle has been changed since."}`);
    const past = [{ design: stored, marks: null }, ...draft.past];
    return new Session(draft.design, { ...draft, past, saved: stored, require });
  }
  if (!answer.puzzle) toast(new Error(`This puzzle could not be read, so the grid is empty: ${answer.row.message}`));
  return new Session(stored, { require, version });
}

export async function saveRow(session, row, signal) {
  const { design } = session;
  if (session.typo) throw new Error(`Not saved. ${session.typo}`);
  if (isEmpty(design)) throw new Error("Not saved: the grid is empty.");
  let [version, answer] = [session.version, null];
  while (!(answer = await put(row, design, version))) {
    const latest = await json(pathOfRow(row));
    const theirs = designOf(latest);
    // The two are alike if an earlier Save arrived, but its answer was lost.
    const choice = isAlike(theirs, design) ? "mine" : await askWhichToKeep(latest, signal);
    if (!choice) return;
    if (choice === "theirs") {
      session.edit(theirs);
      return session.set({ saved: theirs, version: latest.version });
    }
    version = latest.version;
  }
  // The server keeps the title and the credits that an edit leaves empty.
  const { title, author, copyright } = designOf(answer);
  const saved = isAlike({ ...design, title, author, copyright }, design) ? design : { ...design, title, author, copyright };
  if (session.design === design) session.edit(saved);
  session.set({ saved, version: answer.version });
  toast(`Saved to the mended collection, where it ${answer.flawed ? "does not pass yet" : "passes"}.`);
}

/** Null if `version` is no longer the puzzle's latest. */
const put = (row, design, version) =>
  json(pathOfRow(row), { method: "PUT", body: toPuzzle(design), query: { version } }).catch((error) => {
    if (error.status !== 409) throw error;
    return null;
  });

function askWhichToKeep({ name, change }, signal) {
  if (signal.aborted) throw new Error(`Not saved: ${name} has been changed meanwhile. Open it again to choose.`);
  const what = { fix: " has had a fix accepted", edit: " has been edited elsewhere" }[change] ?? " has had its changes undone";
  return ask("This puzzle has changed",
    [h("bdi", {}, name), what, " since you opened it. Whichever you keep, Undo brings back the other."],
    h("button", { value: "theirs" }, "Keep that"), h("button", { value: "mine", class: "primary" }, "Save mine"));
}
