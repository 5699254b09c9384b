// Draws a puzzle in a browser, as SVG. It needs no other file and no style sheet, and works under a strict
// Content-Security-Policy: it sets styles only through the CSSOM, and text only as text nodes.
//
//   const board = new Board(holder, {        // replaces the holder's children
//     rows: [[2], [1, 1]],                   // a clue for each row: a block is a length, or [length, colour]
//     columns: [[2], [1], [1]],
//     colors: ["#ffffff", "#000000"],        // optional: the background, then colours 1, 2, ...
//     names: ["blank", "a", "b"],            // optional: what the key calls them. It shows from two colours up
//   }, { label: "Cat", maxHeight: "70vh", zoomButtons: true });   // all optional; `crosses: true` marks blanks with a cross
//
// Two more options are for pictures: `clues: false` leaves the clues out, and `origin: [row, column]` numbers
// the lines as those of a part of a larger grid that begins there.
//
// Rows and columns count from 0 here, and from 1 on the screen. A cell's value is UNKNOWN (null: left empty),
// BLANK (0) or a colour's number. A `cells` argument is a list of [row, column]. Each call replaces its last.
//
//   board.setCell(row, column, value)        cheap: only that row is redrawn
//   board.setGrid(values)                    a list of rows of values, or null for all unknown
//   board.getCell(row, column)
//   board.setClues(rows, columns)            as many as before; only changed clues are redrawn
//   board.setClues(rows, columns, room)      keeps room for { rows, columns } blocks, so that the cells stay put
//   board.setGivens(cells)                   a ring in each
//   board.highlightCells(cells, color?)      an outline round each. Each colour is a layer of its own
//   board.tintCells(cells, color)            a wash over each, which is calmer for many cells; likewise
//   board.highlightClues({ rows, columns }, color?)   these lines' clues and numbers; a layer for each colour
//   board.highlightLines({ rows, columns }, color?)   a band across these lines' cells; likewise
//   board.showDots(on)                       whether a blank cell has a dot. At first it has
//   board.cellAt(event)                      [row, column] under event.clientX and clientY, or null
//   board.reveal(row, column)                scrolls the board, not the page, until that cell is in view
//   board.zoom(pixels)                       the side of a cell; null follows the holder's size, as at first
//   board.width, board.height, board.cellSize
//   board.grid                               the cells' element, for pointer listeners and `touch-action`
//   board.destroy()
//
// A board that follows its holder never shrinks its clues below a legible size: it scrolls instead, and the
// clues stay in view. Its parts have classes that begin with `board-`.

export const UNKNOWN = null;
export const BLANK = 0;

const CELL_PIXELS = { least: 4, readable: 7, legibleWithoutClues: 13, legible: 16, roomy: 28, most: 64 };
const UNIT = 20; // a cell's side in the drawings' own coordinates
const NUMBERS_WIDTH = 1.3; // in cells
const MOST_BLOCKS_AT_ONCE = 10000; // with more, a clue is drawn only when it comes into view
const MARK = "#e0115f";

function html(tag, className, style, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  Object.assign(node.style, style);
  node.append(...children);
  return node;
}

function svg(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// Path data for a rectangle, measured in cells.
function rectangle(x, y, across = 1, down = 1, inset = 0) {
  const [width, height] = [across - 2 * inset, down - 2 * inset].map((side) => side * UNIT);
  return `M${(x + inset) * UNIT} ${(y + inset) * UNIT}h${width}v${height}h${-width}z`;
}

// Two slanting bars in a cell.
function cross(x, y) {
  return `M${x * UNIT + 5} ${y * UNIT + 6}l1-1 9 9-1 1zm9-1l1 1-9 9-1-1z`;
}

function numeral(x, y, number, attributes) {
  const size = number > 99 ? 10 : number > 9 ? 12.5 : 14; // or neighbours would run together
  return svg("text", { x: x * UNIT, y: y * UNIT, dy: "0.36em", "font-size": size, ...attributes }, String(number));
}

// Black or white, whichever can be read on a colour written as #rgb or #rrggbb.
function inkOn(color) {
  const digits = color.length === 4 ? color.replace(/\w/g, "$&$&") : color;
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(digits.slice(at, at + 2), 16));
  return 0.299 * red + 0.587 * green + 0.114 * blue > 140 ? "#000" : "#fff";
}

export class Board {
  #colors; #scroller; #sheet; #parts; #observer; #values; #cellRows; #givens; #hasClues; #wanted;
  #clues = { rows: [], columns: [] }; // for each line: its clue as JSON, and its drawing
  #depth = { rows: 1, columns: 1 }; // the most blocks in a clue
  #pinned = { left: 0, top: 0 }; // pixels of the view that the clues cover
  #layers = new Map();
  #chosenSize = null;
  #hasDots = true;
  #hasCrosses;

  constructor(holder, { rows, columns, colors = ["#ffffff", "#000000"], names = [] }, options = {}) {
    const { label = "Puzzle", maxHeight = "70vh", zoomButtons = true, clues = true, origin = [0, 0] } = options;
    this.#hasClues = clues;
    this.height = rows.length;
    this.width = columns.length;
    this.#colors = colors;
    this.#hasCrosses = options.crosses;
    this.#values = rows.map(() => columns.map(() => UNKNOWN));
    this.#layOut(label, maxHeight);
    this.#drawGrid(origin);
    const tools = html("div", "board-tools", { display: "flex", flexWrap: "wrap", gap: "4px 6px", alignItems: "center", marginTop: "6px" });
    if (zoomButtons) tools.append(...this.#zoomButtons());
    if (colors.length > 2) tools.append(...this.#key(names));
    holder.replaceChildren(this.#scroller, tools);
    this.setClues(rows, columns);
    // Resizing inside the observer's own call would be reported as a loop.
    this.#observer = new ResizeObserver(() => requestAnimationFrame(() => this.#resize()));
    this.#observer.observe(holder);
    this.#scroller.addEventListener("scroll", () => this.#drawClues());
  }

  destroy() {
    this.#observer.disconnect();
    this.#scroller.parentElement?.replaceChildren();
  }

  getCell(row, column) {
    return this.#values[row][column];
  }

  setCell(row, column, value) {
    if (this.#values[row][column] === value) return;
    this.#values[row][column] = value;
    this.#drawRow(row);
  }

  setGrid(values) {
    this.#values.forEach((old, row) => {
      const fresh = old.map((_, column) => values?.[row][column] ?? UNKNOWN);
      this.#values[row] = fresh;
      if (fresh.some((value, column) => value !== old[column])) this.#drawRow(row);
    });
  }

  showDots(on) {
    this.#hasDots = on;
    this.#values.forEach((_, row) => this.#drawRow(row));
  }

  setClues(rows, columns, room) {
    const before = JSON.stringify(this.#depth);
    const isLong = [...rows, ...columns].reduce((blocks, clue) => blocks + clue.length, 0) > MOST_BLOCKS_AT_ONCE;
    this.#wanted = { rows, columns, isLong };
    for (const [axis, clues] of Object.entries({ rows, columns })) {
      this.#depth[axis] = room?.[axis] ?? (this.#hasClues ? Math.max(1, ...clues.map((clue) => clue.length)) : 0);
    }
    if (!this.cellSize || JSON.stringify(this.#depth) !== before) this.#resize();
    else this.#drawClues();
  }

  setGivens(cells) {
    const rings = cells.map(([row, column]) => `M${(column + 0.25) * UNIT} ${(row + 0.5) * UNIT}a5 5 0 1 0 10 0a5 5 0 1 0-10 0`);
    for (const path of this.#givens.children) path.setAttribute("d", rings.join(""));
  }

  highlightCells(cells, color = MARK) {
    this.#outline("board-marked-cells", color, 0.15, cells.map(([row, column]) => rectangle(column, row, 1, 1, 0.1)));
  }

  tintCells(cells, color) {
    const wash = this.#layer("grid", "board-tinted-cells", color, { fill: color, "fill-opacity": 0.3 });
    wash.setAttribute("d", cells.map(([row, column]) => rectangle(column, row)).join(""));
  }

  highlightLines({ rows = [], columns = [] }, color = MARK) {
    const bands = [...rows.map((row) => rectangle(0, row, this.width, 1)), ...columns.map((column) => rectangle(column, 0, 1, this.height))];
    this.#outline("board-marked-lines", color, 0.25, bands);
  }

  highlightClues({ rows = [], columns = [] }, color = MARK) {
    const far = Math.max(this.width, this.height) + 2; // past the edge, however long the clues become
    const across = rows.map((row) => rectangle(-far, row, 2 * far, 1)).join("");
    const down = columns.map((column) => rectangle(column, -far, 1, 2 * far)).join("");
    const look = { fill: color, "fill-opacity": 0.2, stroke: color, "stroke-width": 3 };
    for (const [part, bands] of Object.entries({ rows: across, rowNumbers: across, columns: down, columnNumbers: down })) {
      this.#layer(part, "board-marked-clues", color, look).setAttribute("d", bands);
    }
  }

  cellAt({ clientX, clientY }) {
    if (!this.grid.contains(this.grid.getRootNode().elementFromPoint(clientX, clientY))) return null; // clues may cover it
    const box = this.grid.getBoundingClientRect();
    const row = Math.floor(((clientY - box.top) / box.height) * this.height);
    const column = Math.floor(((clientX - box.left) / box.width) * this.width);
    return this.#values[row]?.[column] === undefined ? null : [row, column];
  }

  reveal(row, column) {
    const [view, size] = [this.#scroller, this.cellSize];
    const scrolled = (now, place, covered, extent) =>
      place >= now + covered && place + (1 + NUMBERS_WIDTH) * size <= now + extent ? now : place - (covered + extent - size) / 2;
    view.scrollTo(
      scrolled(view.scrollLeft, (this.#depth.rows + column) * size, this.#pinned.left, view.clientWidth),
      scrolled(view.scrollTop, (this.#depth.columns + row) * size, this.#pinned.top, view.clientHeight),
    );
  }

  zoom(pixels) {
    this.#chosenSize = pixels && Math.max(CELL_PIXELS.least, Math.min(CELL_PIXELS.most, Math.round(pixels)));
    this.#resize();
  }

  // Three bands: the column clues; the row clues, cells and row numbers; the column numbers.
  #layOut(label, maxHeight) {
    const part = (className, style) => {
      const node = svg("svg", { class: className, "text-anchor": "middle", "font-family": "system-ui, sans-serif" }, svg("g"));
      Object.assign(node.style, { display: "block", flex: "none", maxWidth: "none", background: "#fff" }, style);
      return node;
    };
    const parts = (this.#parts = {
      corner: part("board-corner", { left: 0 }),
      columns: part("board-column-clues"),
      rows: part("board-row-clues", { left: 0 }),
      grid: part("board-grid", { background: this.#colors[0] }),
      rowNumbers: part("board-row-numbers", { position: "sticky", right: 0 }),
      foot: part("board-corner", { left: 0 }),
      columnNumbers: part("board-column-numbers"),
    });
    this.grid = parts.grid;
    const band = (style, ...children) => html("div", "", { display: "flex", background: "#fff", ...style }, ...children);
    this.#sheet = html("div", "board-sheet", { width: "max-content", userSelect: "none" },
      band({ top: 0, zIndex: 1 }, parts.corner, parts.columns),
      band({}, parts.rows, parts.grid, parts.rowNumbers),
      band({ position: "sticky", bottom: 0 }, parts.foot, parts.columnNumbers));
    this.#scroller = html("div", "board-view", { overflow: "auto", maxHeight, isolation: "isolate" }, this.#sheet);
    this.#scroller.setAttribute("role", "img");
    this.#scroller.setAttribute("aria-label", `${label}, ${this.width} by ${this.height}`);
  }

  #drawGrid([firstRow, firstColumn]) {
    const { width, height } = this;
    const rules = (every) => {
      const places = (count) => Array.from({ length: count + 1 }, (_, at) => at).filter((at) => at % every === 0 || at === count);
      return places(height).map((y) => `M0 ${y * UNIT}H${width * UNIT}`).join("") + places(width).map((x) => `M${x * UNIT} 0V${height * UNIT}`).join("");
    };
    this.#cellRows = this.#values.map(() => svg("g"));
    this.#givens = svg("g", { class: "board-givens", fill: "none" },
      svg("path", { stroke: "#fff", "stroke-width": 4 }), svg("path", { stroke: "#2456c4", "stroke-width": 2 }));
    this.grid.firstChild.append(
      ...this.#cellRows,
      svg("path", { d: rules(1), stroke: "#9aa1ad", "stroke-width": 0.6 }),
      svg("path", { d: rules(5), stroke: "#5d6675", "stroke-width": 1.5 }),
      this.#givens);
    const quiet = (number) => ({ fill: "#5d6675", "font-size": number > 999 ? 7.5 : number > 99 ? 9.5 : 12, "font-style": "italic" });
    for (let row = 1; row <= height; row++) this.#parts.rowNumbers.firstChild.append(numeral(NUMBERS_WIDTH / 2, row - 0.5, firstRow + row, quiet(firstRow + row)));
    for (let column = 1; column <= width; column++) this.#parts.columnNumbers.firstChild.append(numeral(column - 0.5, 0.5, firstColumn + column, quiet(firstColumn + column)));
  }

  // One path for each value in the row keeps a large board to a few hundred elements.
  #drawRow(row) {
    const shapes = new Map();
    this.#values[row].forEach((value, column) => {
      if (value === UNKNOWN || (value === BLANK && !this.#hasDots)) return;
      const shape = value === BLANK && this.#hasCrosses ? cross(column, row) : rectangle(column, row, 1, 1, value === BLANK ? 0.4 : 0);
      shapes.set(value, (shapes.get(value) ?? "") + shape);
    });
    const look = (value) => value === BLANK
      ? { class: "board-blank", fill: inkOn(this.#colors[0]), opacity: 0.5 }
      : { class: "board-painted", fill: this.#colors[value] };
    this.#cellRows[row].replaceChildren(...[...shapes].map(([value, d]) => svg("path", { d, ...look(value) })));
  }

  #drawClues() {
    if (!this.#hasClues) return;
    const view = this.#scroller;
    const spans = { rows: [view.scrollTop, view.clientHeight, "columns"], columns: [view.scrollLeft, view.clientWidth, "rows"] };
    for (const [axis, [scrolled, extent, other]] of Object.entries(spans)) {
      const first = scrolled / this.cellSize - this.#depth[other] - 1;
      const isInView = (line) => line >= first && line <= first + extent / this.cellSize + 1;
      this.#wanted[axis].forEach((clue, line) => (!this.#wanted.isLong || isInView(line)) && this.#drawClue(axis, line, clue));
    }
  }

  // Clues lie at negative coordinates, so that none moves when another grows.
  #drawClue(axis, line, clue) {
    const [json, old] = [JSON.stringify(clue), this.#clues[axis][line]];
    if (old?.json === json) return;
    const drawing = svg("g", { class: "board-clue" });
    (clue.length ? clue : [0]).forEach((block, index, blocks) => {
      const [length, color = 1] = [block].flat();
      const [x, y] = axis === "rows" ? [index - blocks.length, line] : [line, index - blocks.length];
      const shade = length && this.#colors.length > 2 ? this.#colors[color] : null;
      if (shade) drawing.append(svg("path", { d: rectangle(x, y, 1, 1, 0.05), fill: shade, stroke: "#9aa1ad", "stroke-width": 0.5 }));
      drawing.append(numeral(x + 0.5, y + 0.5, length, { fill: shade ? inkOn(shade) : "#1c2230" }));
    });
    if (old) old.drawing.replaceWith(drawing);
    else this.#parts[axis].firstChild.append(drawing);
    this.#clues[axis][line] = { json, drawing };
  }

  // A white edge sets the mark off from cells of any colour, its own included.
  #outline(className, color, opacity, shapes) {
    const edge = this.#layer("grid", `${className}-edge`, color, { fill: "none", stroke: "#fff", "stroke-width": 5 });
    const mark = this.#layer("grid", className, color, { fill: color, "fill-opacity": opacity, stroke: color, "stroke-width": 2.5 });
    for (const path of [edge, mark]) path.setAttribute("d", shapes.join(""));
  }

  #layer(part, className, color, look) {
    const key = `${part} ${className} ${color}`;
    if (!this.#layers.has(key)) this.#layers.set(key, this.#parts[part].appendChild(svg("path", { class: className, ...look })));
    return this.#layers.get(key);
  }

  // The size of cell at which the whole puzzle is in view.
  #sizeToFit() {
    const view = this.#scroller;
    const limit = getComputedStyle(view).maxHeight;
    const down = (limit.endsWith("px") ? parseFloat(limit) : Infinity) / (this.#depth.columns + this.height + 1);
    return Math.floor(Math.min(view.offsetWidth / (this.#depth.rows + this.width + NUMBERS_WIDTH), down));
  }

  #resize() {
    const legible = this.#hasClues ? CELL_PIXELS.legible : CELL_PIXELS.legibleWithoutClues;
    const size = (this.cellSize = this.#chosenSize ?? Math.max(legible, Math.min(CELL_PIXELS.roomy, this.#sizeToFit())));
    this.#sheet.classList.toggle("board-unreadable", size < CELL_PIXELS.readable);
    const [{ width, height }, { rows: left, columns: top }] = [this, this.#depth];
    const boxes = {
      corner: [0, 0, left, top], columns: [0, -top, width, top],
      rows: [-left, 0, left, height], grid: [0, 0, width, height], rowNumbers: [0, 0, NUMBERS_WIDTH, height],
      foot: [0, 0, left, 1], columnNumbers: [0, 0, width, 1],
    };
    for (const [name, box] of Object.entries(boxes)) {
      this.#parts[name].setAttribute("viewBox", box.map((side) => side * UNIT).join(" "));
      this.#parts[name].setAttribute("width", box[2] * size);
      this.#parts[name].setAttribute("height", box[3] * size);
    }
    // Clues that would cover most of the view scroll away with the cells.
    const pinned = (depth, extent) => (depth * size <= 0.55 * extent ? depth * size : 0);
    this.#pinned = { left: pinned(left, this.#scroller.clientWidth), top: pinned(top, this.#scroller.clientHeight) };
    for (const name of ["corner", "rows", "foot"]) this.#parts[name].style.position = this.#pinned.left ? "sticky" : "static";
    this.#sheet.firstChild.style.position = this.#pinned.top ? "sticky" : "static";
    this.#drawClues();
  }

  #zoomButtons() {
    const buttons = [
      ["−", "Zoom out", () => this.cellSize / 1.25],
      ["+", "Zoom in", () => this.cellSize * 1.25],
      ["Fit", "Fit the whole puzzle", () => Math.max(1, this.#sizeToFit())],
    ];
    return buttons.map(([text, label, size]) => {
      const button = Object.assign(html("button", "board-zoom", {}, text), { type: "button", title: label });
      button.setAttribute("aria-label", label);
      button.addEventListener("click", () => this.zoom(size()));
      return button;
    });
  }

  #key(names) {
    return this.#colors.map((background, value) => {
      const swatch = html("i", "", { width: "1em", height: "1em", background, border: "1px solid #9aa1ad" });
      const style = { display: "inline-flex", alignItems: "center", gap: "4px", margin: "0 4px" };
      return html("span", "board-key", style, swatch, names[value] ?? (value ? `colour ${value}` : "blank"));
    });
  }
}
