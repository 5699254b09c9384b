// What the board shows, and what each tool does to it. The pointer and the keyboard both make strokes.

import { BLANK, UNKNOWN } from "../board.js";
import { toast } from "../states.js";
import { give, paint, withCells, withPicture } from "./model.js";

/** The hint or step on show, unless the grid has changed since. */
export const adviceOf = ({ advice, mode, marks, design }) =>
  mode === "solve" && advice?.marks === marks && advice.design === design ? advice : null;

export function shownGrid(session) {
  const { design, findings } = session;
  if (session.mode === "solve") return adviceOf(session)?.grid ?? session.marks ?? design.givens;
  if (design.isPainted) return design.picture;
  return findings?.solution ?? findings?.stall?.grid ?? design.givens;
}

/** Whether a clue cannot be read. If so, it tells the user. */
export function isHeldByTypo({ typo }) {
  if (typo) toast(`Correct this under Type clues first. ${typo}`);
  return Boolean(typo);
}

export class Stroke {
  #session; #change; #start; #cells; #isRectangle;

  /** `tool` overrides the chosen one. `isSecondary` erases, or crosses while test-solving. Null if it cannot begin. */
  static begin(session, cell, { tool = session.tool, isSecondary = false, isRectangle = false } = {}) {
    const change = (session.mode === "solve" ? marking : tool === "given" ? giving : painting)(session, cell, tool, isSecondary);
    return change && new Stroke(session, change, cell, isRectangle || tool === "rectangle");
  }

  constructor(session, change, cell, isRectangle) {
    this.#session = session;
    this.#change = change;
    this.#start = cell;
    this.#cells = [cell];
    this.#isRectangle = isRectangle;
    session.isStroking = true;
    change(this.#cells, this);
  }

  moveTo(cell) {
    if (this.#isRectangle) this.#cells = rectangle(this.#start, cell);
    else this.#cells.push(...line(this.#cells.at(-1), cell));
    this.#change(this.#cells, this);
  }

  end() {
    this.#session.set({ isStroking: false });
  }

  cancel() {
    this.#session.abandon(this);
    this.end();
  }
}

// Each of these gives a function that applies a stroke's cells. The first cell decides whether it sets or clears.

function painting(session, [row, column], tool, isSecondary) {
  const solution = session.findings?.solution;
  if (isHeldByTypo(session)) return null;
  if (!session.design.isPainted && !solution) {
    toast("These clues have no picture to paint on yet. Mend them, or replace them under Paint.");
    return null;
  }
  const base = session.design.isPainted ? session.design : withPicture(session.design, solution);
  const value = isSecondary || base.picture[row][column] === session.color ? BLANK : session.color;
  return (cells, gesture) => session.edit(paint(base, cells, value), gesture);
}

function giving(session, [row, column], tool, isSecondary) {
  const { design, color } = session;
  const known = design.isPainted ? design.picture : session.findings?.solution;
  const withdraws = isSecondary || design.givens[row][column] !== UNKNOWN;
  const valueAt = (r, c) => (withdraws ? UNKNOWN : (known?.[r][c] ?? color));
  return (cells, gesture) => session.edit(give(design, cells, valueAt), gesture);
}

function marking(session, [row, column], tool, isSecondary) {
  const base = shownGrid(session);
  const wanted = isSecondary || tool === "cross" ? BLANK : session.color;
  const value = tool === "clear" || base[row][column] === wanted ? UNKNOWN : wanted;
  return (cells, gesture) => session.mark(withCells(base, cells, (r, c) => session.design.givens[r][c] ?? value), gesture);
}

/** The cells after the first, so that a quick drag leaves no gaps. */
function line([row, column], [toRow, toColumn]) {
  const steps = Math.max(Math.abs(toRow - row), Math.abs(toColumn - column));
  const along = (from, to, step) => Math.round(from + ((to - from) * (step + 1)) / steps);
  return Array.from({ length: steps }, (_, step) => [along(row, toRow, step), along(column, toColumn, step)]);
}

function rectangle([row, column], [toRow, toColumn]) {
  const span = (from, to) => Array.from({ length: Math.abs(to - from) + 1 }, (_, step) => Math.min(from, to) + step);
  return span(row, toRow).flatMap((r) => span(column, toColumn).map((c) => [r, c]));
}
