// All that the editor's parts share. They change it through these methods, and redraw when it tells them to.

import { isSamePuzzle } from "./model.js";

const MOST_UNDO_STEPS = 500;

export class Session {
  mode; // "paint", "clues" or "solve"
  tool = "pen";
  color = 1;
  require; // the grade to meet, or "" for any
  hiddenMarks = new Set(); // "ambiguous", "stall" or "fix"
  isStroking = false;
  typedLine = null; // { axis, line } of the clue that has the focus
  advice = null; // the hint or step on show while test-solving: { marks, design, grid?, cells, lines, wrong }
  saved; // the design as it was last opened or saved
  version; // of a run's puzzle: the one in the collection that this work began from

  #past; // each is { design, marks }, where `marks` is the test-solver's grid, or null before the first move
  #future = [];
  #now;
  #gesture = null;
  #findings = null;
  #listeners = [];

  constructor(design, { marks = null, past = [], saved = design, require = "line", version = 0, mode = "paint" } = {}) {
    this.#now = { design, marks };
    this.#past = past;
    Object.assign(this, { saved, require, version, mode });
  }

  static ofDraft(draft) {
    return new Session(draft.design, { ...draft, saved: draft.isSaved ? draft.design : null });
  }

  get design() {
    return this.#now.design;
  }

  get marks() {
    return this.#now.marks;
  }

  get past() {
    return this.#past;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** Why a clue cannot be read, or null. Until it is corrected there is no verdict, and nothing can be saved. */
  get typo() {
    const [first, ...others] = this.design.typos;
    return first ? `${first.problem}${others.length ? ` (and ${others.length} more in red)` : ""}.` : null;
  }

  /** What the server found for this very puzzle, or null. There is no other way to a verdict, so none is stale. */
  get findings() {
    const found = this.#findings;
    return found && !this.typo && found.require === this.require && isSamePuzzle(found.design, this.design) ? found : null;
  }

  set findings(found) {
    this.#findings = found;
    this.#tell();
  }

  listen(listener) {
    this.#listeners.push(listener);
    listener();
  }

  /** For what undo leaves alone, such as the tool. */
  set(values) {
    Object.assign(this, values);
    this.#tell();
  }

  /** Changes in a row with the same `gesture`, such as a stroke's, are undone as one. */
  edit(design, gesture = null) {
    if (design !== this.design) this.#record({ design, marks: isSamePuzzle(design, this.design) ? this.marks : null }, gesture);
  }

  mark(marks, gesture = null) {
    if (marks !== this.marks) this.#record({ design: this.design, marks }, gesture);
  }

  /** Takes a gesture back as if it had never begun. */
  abandon(gesture) {
    if (this.#gesture?.id !== gesture) return;
    this.#future = this.#gesture.future;
    this.#moveTo(this.#past.pop());
  }

  undo() {
    if (this.isStroking || !this.#past.length) return;
    this.#future.push(this.#now);
    this.#moveTo(this.#past.pop());
  }

  redo() {
    if (this.isStroking || !this.canRedo) return;
    this.#past.push(this.#now);
    this.#moveTo(this.#future.pop());
  }

  #record(state, id) {
    const goesOn = id !== null && id === this.#gesture?.id;
    const gesture = goesOn ? this.#gesture : { id, future: this.#future };
    if (!goesOn) this.#past = [...this.#past.slice(1 - MOST_UNDO_STEPS), this.#now];
    this.#future = [];
    this.#moveTo(state, gesture);
  }

  #moveTo(state, gesture = null) {
    this.#now = state;
    this.#gesture = gesture;
    this.color = Math.min(this.color, state.design.palette.length);
    this.#tell();
  }

  #tell() {
    for (const listener of this.#listeners) listener();
  }
}

/** A listener that calls `draw` only when one of the values that `watched` lists has changed. */
export function whenChanged(watched, draw) {
  let before = null;
  return () => {
    const now = watched();
    if (before && now.every((value, at) => value === before[at])) return;
    before = now;
    draw();
  };
}
