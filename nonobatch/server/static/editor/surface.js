// The board: it draws the session, and turns the pointer and the keyboard into strokes.

import { BLANK, Board, UNKNOWN } from "../board.js";
import { COLOR_LETTERS, MARK_COLORS, cellsWhere } from "../cells.js";
import { h } from "../dom.js";
import { sizeOf } from "./model.js";
import { whenChanged } from "./session.js";
import { Stroke, adviceOf, shownGrid } from "./strokes.js";
import { marksOf } from "./verdict.js";

const COLORS = { ...MARK_COLORS, cursor: "#2f74ff" };
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const ZOOM_STEP = 1.25;
const LEAST_CLUE_ROOM = 4; // blocks

export function surface(session, signal) {
  const holder = h("div", { class: "surface", tabindex: 0, role: "application", "aria-label": "Grid. Arrows move, and Space paints." });
  const spoken = h("p", { class: "visually-hidden", "aria-live": "polite" });
  let board = null;
  let room = null; // for the clues. It never shrinks, and grows only between strokes, so that cells stay put
  let cursor = [0, 0];
  let showsCursor = false;
  let stroke = null;
  let pointer = null; // the id of the one that makes the stroke; null if the keyboard does

  const shape = () => [...sizeOf(session.design), session.design.palette.join(), session.design.background];

  function rebuild() {
    const { rows, columns, palette, background } = session.design;
    const hadSize = board?.width === columns.length && board.height === rows.length;
    const cellSize = board?.cellSize;
    board?.destroy();
    const puzzle = { rows, columns, colors: [background, ...palette], names: ["blank", ...COLOR_LETTERS] };
    board = new Board(holder, puzzle, { maxHeight: "var(--board-height)", crosses: true });
    if (hadSize) board.zoom(cellSize);
    else room = { rows: LEAST_CLUE_ROOM, columns: LEAST_CLUE_ROOM };
    cursor = [Math.min(cursor[0], board.height - 1), Math.min(cursor[1], board.width - 1)];
  }

  function drawClues() {
    const { rows, columns } = session.design;
    for (const axis of session.isStroking ? [] : ["rows", "columns"]) {
      const needed = Math.max(...session.design[axis].map((clue) => clue.length));
      if (needed > room[axis]) room[axis] = needed + 1;
    }
    board.setClues(rows, columns, room);
  }

  function drawMarks() {
    const advice = adviceOf(session);
    const { cells, clues = {}, lines = {} } = session.mode === "solve"
      ? { cells: { fix: advice?.cells, ambiguous: advice?.wrong }, clues: { fix: advice?.lines } }
      : marksOf(session);
    board.tintCells(cells.stall ?? [], COLORS.stall);
    for (const name of ["ambiguous", "fix"]) board.highlightCells(cells[name] ?? [], COLORS[name]);
    board.highlightClues(clues.fix ?? {}, COLORS.fix);
    board.highlightLines(lines.stall ?? {}, COLORS.stall);
    const first = advice?.wrong?.[0] ?? advice?.cells?.[0];
    if (!first) return;
    holder.scrollIntoView({ block: "nearest" });
    board.reveal(...first);
  }

  function drawCursor() {
    const typed = session.mode === "clues" && session.typedLine;
    board.highlightCells(showsCursor ? [cursor] : [], COLORS.cursor);
    board.highlightClues(typed ? { [typed.axis]: [typed.line] } : {}, COLORS.cursor);
  }

  const showsBlanks = () => session.mode === "solve" || (!session.design.isPainted && !session.findings?.solution);
  for (const [watched, draw] of [
    [shape, rebuild],
    [() => [session.mode], () => (holder.dataset.mode = session.mode)],
    [() => [board, session.design.rows, session.design.columns, session.isStroking], drawClues],
    [() => [board, showsBlanks()], () => board.showDots(showsBlanks())],
    [() => [board, shownGrid(session)], () => board.setGrid(shownGrid(session))],
    [() => [board, session.design.givens], () => board.setGivens(cellsWhere(session.design.givens, (value) => value !== UNKNOWN))],
    [() => [board, session.mode, session.mode !== "solve" && session.findings, session.hiddenMarks, adviceOf(session)], drawMarks],
    [() => [board, session.mode, session.typedLine], drawCursor],
    // Two fingers still scroll and zoom.
    [() => [board, session.tool], () => (board.grid.style.touchAction = session.tool === "move" ? "auto" : "pinch-zoom")],
  ]) session.listen(whenChanged(watched, draw));
  queueMicrotask(() => board.zoom(null)); // once it is on the page and has a width, or it would jump after its first frame
  signal.addEventListener("abort", () => board.destroy());

  function finish(how) {
    const ended = stroke;
    stroke = pointer = null;
    ended?.[how]();
  }

  function onPointerDown(event) {
    const cell = board.cellAt(event);
    if (!cell || event.button === 1 || session.tool === "move") return;
    if (pointer !== null) return finish("cancel"); // a second finger
    finish("end");
    [cursor, showsCursor] = [cell, false];
    drawCursor();
    stroke = Stroke.begin(session, cell, { isSecondary: event.button === 2, isRectangle: event.shiftKey });
    if (stroke) holder.setPointerCapture((pointer = event.pointerId));
  }

  function onPointerMove(event) {
    const cell = event.pointerId === pointer && board.cellAt(event);
    if (cell && String(cell) !== String(cursor)) stroke.moveTo((cursor = cell));
  }

  function moveCursor([down, across], drags) {
    if (drags) stroke ??= Stroke.begin(session, cursor);
    const within = (place, count) => Math.max(0, Math.min(count - 1, place));
    cursor = [within(cursor[0] + down, board.height), within(cursor[1] + across, board.width)];
    stroke?.moveTo(cursor);
  }

  /** False if the key means nothing here. */
  function press({ key, shiftKey }) {
    const dab = (options) => (finish("end"), Stroke.begin(session, cursor, options)?.end());
    const jumps = { Home: [0, -Infinity], End: [0, Infinity], PageUp: [-5, 0], PageDown: [5, 0] };
    const move = ARROWS[key] ?? jumps[key];
    if (move) moveCursor(move, shiftKey);
    else if (key === "Escape") finish("cancel");
    else if (key === " " || key === "Enter") {
      if (stroke) finish("end");
      else if (session.tool === "rectangle") stroke = Stroke.begin(session, cursor);
      else dab();
    } else if (key === "Delete" || key === "Backspace") dab(session.mode === "solve" ? { tool: "clear" } : { tool: "pen", isSecondary: true });
    else if (key === "x" && session.mode === "solve") dab({ tool: "cross" });
    else if (key === "g" && session.mode !== "solve") dab({ tool: "given" });
    else if (/^\d$/.test(key) && key <= session.design.palette.length) session.set({ color: Number(key) });
    else if (key === "+" || key === "=") board.zoom(board.cellSize * ZOOM_STEP);
    else if (key === "-") board.zoom(board.cellSize / ZOOM_STEP);
    else return false;
    return true;
  }

  function onKeyDown(event) {
    const isPlain = event.target === holder && !event.ctrlKey && !event.metaKey && !event.altKey;
    if (!isPlain || (pointer !== null && event.key !== "Escape") || !press(event)) return;
    event.preventDefault();
    showsCursor = true;
    drawCursor();
    board.reveal(...cursor);
    const value = board.getCell(...cursor);
    const paint = session.design.palette.length > 1 ? `colour ${COLOR_LETTERS[value - 1]}` : "filled";
    const given = session.design.givens[cursor[0]][cursor[1]] === UNKNOWN ? "" : ", given";
    spoken.textContent = `Row ${cursor[0] + 1}, column ${cursor[1] + 1}: ${value === UNKNOWN ? "open" : value === BLANK ? "blank" : paint}${given}`;
  }

  for (const [type, listener] of Object.entries({
    pointerdown: onPointerDown,
    pointermove: onPointerMove,
    pointerup: (event) => event.pointerId === pointer && finish("end"),
    pointercancel: (event) => event.pointerId === pointer && finish("cancel"),
    contextmenu: (event) => board.cellAt(event) && event.preventDefault(),
    keydown: onKeyDown,
    keyup: (event) => event.key === "Shift" && pointer === null && finish("end"),
    focus: () => ((showsCursor = holder.matches(":focus-visible")), drawCursor()),
    blur: () => (finish("end"), (showsCursor = false), drawCursor()),
  })) holder.addEventListener(type, listener, { signal });
  holder.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    board.zoom(board.cellSize + (event.deltaY < 0 ? 2 : -2));
  }, { passive: false });
  return [holder, spoken];
}
