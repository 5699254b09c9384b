// A design is a puzzle as the editor holds it. It is never changed: each edit makes a new one, which shares
// the lines that stayed the same. Rows and columns count from 0.
//
//   rows, columns    a clue for each line: a list of [length, colour]
//   picture          rows of values (0 is blank, colours count from 1), or null if there are only clues
//   givens           rows of values, with null on each cell that is not given
//   isPainted        the picture meets the clues and the givens, so the clues follow it
//   typos            clues that were typed and cannot be read, each as { axis, line, text, problem }
//   palette, background, title, author, copyright, metadata    as in the JSON format

import { BLANK, UNKNOWN } from "../board.js";
import { COLOR_LETTERS } from "../cells.js";

export const MAX_SIDE = 1000;

export const gridOf = (width, height, valueAt) =>
  Array.from({ length: height }, (_, row) => Array.from({ length: width }, (_, column) => valueAt(row, column)));

export const sizeOf = (design) => [design.columns.length, design.rows.length];

const symbolsOf = ({ palette }) => (palette.length > 1 ? `.${COLOR_LETTERS}` : ".#");

export function readGrid(design, strings) {
  const symbols = symbolsOf(design);
  return strings.map((row) => [...row].map((symbol) => (symbol === "?" ? UNKNOWN : symbols.indexOf(symbol))));
}

export function writeGrid(design, grid) {
  const symbols = symbolsOf(design);
  return grid.map((row) => row.map((value) => (value === UNKNOWN ? "?" : symbols[value])).join(""));
}

export function blankDesign(width = 15, height = 15) {
  const clues = (count) => Array(count).fill([]);
  return fromPuzzle({ rows: clues(height), columns: clues(width), goal: Array(height).fill(".".repeat(width)) });
}

export function fromPuzzle(puzzle) {
  const { title = "", author = "", copyright = "", metadata, palette = ["#000000"], background = "#ffffff" } = puzzle;
  const clues = (lengths, colors) => lengths.map((clue, line) => clue.map((length, at) => [length, colors?.[line][at] ?? 1]));
  const design = {
    title, author, copyright, metadata, palette, background,
    typos: [],
    rows: clues(puzzle.rows, puzzle.row_colors),
    columns: clues(puzzle.columns, puzzle.column_colors),
  };
  design.picture = puzzle.goal ? readGrid(design, puzzle.goal) : null;
  design.givens = puzzle.givens ? readGrid(design, puzzle.givens) : gridOf(...sizeOf(design), () => UNKNOWN);
  design.isPainted = design.picture !== null && fits(design, design.picture);
  return design;
}

export function toPuzzle(design) {
  const { title, author, copyright, metadata, palette, background, rows, columns, picture, givens } = design;
  const part = (clues, index) => clues.map((clue) => clue.map((block) => block[index]));
  return {
    title, author, copyright, metadata, palette, background,
    rows: part(rows, 0),
    columns: part(columns, 0),
    ...(palette.length > 1 && { row_colors: part(rows, 1), column_colors: part(columns, 1) }),
    ...(hasGivens(design) && { givens: writeGrid(design, givens) }),
    ...(picture && { goal: writeGrid(design, picture) }),
  };
}

export const hasGivens = ({ givens }) => givens.some((row) => row.some((value) => value !== UNKNOWN));

/** Of "rows" and "columns", those that have no clue yet. */
export const emptyAxes = (design) => ["rows", "columns"].filter((axis) => design[axis].every((clue) => !clue.length));

export const isEmpty = (design) => emptyAxes(design).length === 2;

/** Whether all that the server says of one design holds for the other. Titles and shades do not count. */
export const isSamePuzzle = (one, other) =>
  ["rows", "columns", "givens", "picture"].every((part) => one[part] === other[part]) &&
  one.palette.length === other.palette.length;

/** Whether a grid meets every clue and given cell. Unknown cells count as blank. */
export function fits(design, grid) {
  const { rows, columns } = cluesOf(grid);
  return (
    JSON.stringify([rows, columns]) === JSON.stringify([design.rows, design.columns]) &&
    design.givens.every((values, row) => values.every((given, column) => given === UNKNOWN || given === (grid[row][column] ?? BLANK)))
  );
}

/** The grid itself if no cell changes. */
export function withCells(grid, cells, valueAt) {
  let changed = grid;
  for (const [row, column] of cells) {
    const value = valueAt(row, column);
    if (changed[row][column] === value) continue;
    if (changed === grid) changed = [...grid];
    if (changed[row] === grid[row]) changed[row] = [...grid[row]];
    changed[row][column] = value;
  }
  return changed;
}

/** The clues, and the value of each given cell, follow this picture. */
export function withPicture(design, picture) {
  const isGiven = (row, column) => (design.givens[row]?.[column] ?? UNKNOWN) !== UNKNOWN;
  const givens = gridOf(picture[0].length, picture.length, (row, column) => (isGiven(row, column) ? picture[row][column] : UNKNOWN));
  return { ...design, ...cluesOf(picture), picture, givens, isPainted: true };
}

/** For a design that `isPainted`. Only the lines through these cells are counted again. */
export function paint(design, cells, value) {
  const picture = withCells(design.picture, cells, () => value);
  if (picture === design.picture) return design;
  const [rows, columns] = [[...design.rows], [...design.columns]];
  for (const row of new Set(cells.map((cell) => cell[0]))) rows[row] = clueOf(picture[row]);
  for (const column of new Set(cells.map((cell) => cell[1]))) columns[column] = clueOf(picture.map((row) => row[column]));
  const givens = withCells(design.givens, cells, (row, column) => (design.givens[row][column] === UNKNOWN ? UNKNOWN : value));
  return { ...design, picture, rows, columns, givens };
}

export function give(design, cells, valueAt) {
  const givens = withCells(design.givens, cells, valueAt);
  if (givens === design.givens) return design;
  return { ...design, givens, isPainted: design.isPainted || (design.picture !== null && fits({ ...design, givens }, design.picture)) };
}

/** Typed clues need not have a picture, so the old one is dropped. */
export function withClue(design, axis, line, clue) {
  if (JSON.stringify(clue) === JSON.stringify(design[axis][line])) return design;
  return { ...design, [axis]: design[axis].with(line, clue), picture: null, isPainted: false };
}

/** Lines come and go at the right and at the bottom. */
export function resize(design, width, height) {
  const resized = (grid, filler) => gridOf(width, height, (row, column) => grid[row]?.[column] ?? filler);
  const typos = design.typos.filter(({ axis, line }) => line < (axis === "rows" ? height : width));
  if (design.isPainted) return withPicture({ ...design, typos }, resized(design.picture, BLANK));
  const clues = (old, length) => Array.from({ length }, (_, line) => old[line] ?? []);
  return {
    ...design,
    typos,
    rows: clues(design.rows, height),
    columns: clues(design.columns, width),
    picture: design.picture && resized(design.picture, BLANK),
    givens: resized(design.givens, UNKNOWN),
  };
}

/** Its cells become blank, and the later colours move up. */
export function withoutColor(design, color) {
  const moved = (value) => (value === color ? BLANK : value > color ? value - 1 : value);
  const inGrid = (grid) => grid.map((row) => row.map(moved));
  const inClues = (clues) => clues.map((clue) => clue.map(([length, each]) => [length, moved(each)]).filter((block) => block[1]));
  const fewer = { ...design, palette: design.palette.toSpliced(color - 1, 1), givens: inGrid(design.givens) };
  if (design.isPainted) return withPicture(fewer, inGrid(design.picture));
  return { ...fewer, rows: inClues(design.rows), columns: inClues(design.columns), picture: design.picture && inGrid(design.picture) };
}

function clueOf(line) {
  const blocks = [];
  line.forEach((value, at) => {
    if (value && value === line[at - 1]) blocks.at(-1)[0]++;
    else if (value) blocks.push([1, value]);
  });
  return blocks;
}

const cluesOf = (grid) => ({
  rows: grid.map(clueOf),
  columns: grid[0].map((_, column) => clueOf(grid.map((row) => row[column]))),
});
