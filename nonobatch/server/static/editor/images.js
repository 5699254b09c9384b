// Starting from an image: a picture that `create` turns into a puzzle, or a scan of a solved grid.

import { json } from "../api.js";
import { Board } from "../board.js";
import { MARK_COLORS, cellsFrom } from "../cells.js";
import { field, fill, h, plural, select, svg } from "../dom.js";
import { loading, sentence } from "../states.js";
import { numberInput } from "./details.js";
import { formDialog, replaceDesign, stemOf } from "./files.js";
import { fromPuzzle, sizeOf } from "./model.js";
import { REASONING } from "./verdict.js";

const PAUSE_MILLISECONDS = 250;
const SECONDS = 30;
const PREVIEW_PIXELS = 320;
const CORNERS = ["Top left", "Top right", "Bottom right", "Bottom left"];
const FIRST_CORNERS = [[0.1, 0.1], [0.9, 0.1], [0.9, 0.9], [0.1, 0.9]]; // as shares of the image's sides
const ARROWS = { ArrowUp: [0, -1], ArrowDown: [0, 1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };

export function fromPicture(session, file, signal) {
  const [size, colors] = [numberInput(20, 2, 100), numberInput(1, 1, 12)];
  const require = select(REASONING, { value: session.require || "line" });
  importDialog(session, file, signal, {
    title: "From a picture",
    source: imageOf(file),
    controls: [field("Longer side", size), field("Colours", colors), field("Solvable by", require)],
    async read(options) {
      const query = { size: size.value, colors: colors.value, require: require.value, timeout: SECONDS };
      const { puzzle, changed, grade, warnings } = await json("/v1/create", { ...options, query });
      const note = `Grade ${grade}. ${changed.length ? `${plural(changed.length, "cell")} changed to make it so.` : ""}`;
      return { puzzle, marked: changed, note, warnings };
    },
  });
}

export function fromScan(session, file, signal) {
  const [width, height] = sizeOf(session.design).map((length) => numberInput(Math.min(length, 200), 1, 200));
  let isLevelChosen = false;
  const level = h("input", { type: "range", min: 1, max: 254, value: 128, oninput: () => (isLevelChosen = true) });
  const image = imageOf(file);
  const frame = cornerFrame(image, () => refresh());
  const findAgain = () => ((isLevelChosen = frame.isMoved = false), refresh());
  const refresh = importDialog(session, file, signal, {
    title: "From a scan of a solved grid",
    source: frame.element,
    controls: [
      field("Cells across", width), field("Cells down", height), field("Level: darker cells are filled", level),
      h("button", { type: "button", onclick: findAgain }, "Find the grid"),
    ],
    advice: "Check the numbers of cells, and drag the four corners onto those of the grid, without its clues.",
    async read(options) {
      await image.decode().catch(() => {}); // the server reads some formats that a browser cannot show
      const corners = frame.isMoved ? frame.pixels().map((place) => place.toFixed(1)).join() : null;
      const query = { size: `${width.valueAsNumber}x${height.valueAsNumber}`, corners, level: isLevelChosen ? level.value : null, timeout: SECONDS };
      const found = await json("/v1/scan", { ...options, query });
      options.signal.throwIfAborted();
      if (!frame.isMoved) frame.place(found.corners);
      level.value = found.level;
      const note = found.unsure.length ? `Check the ${plural(found.unsure.length, "marked cell")}.` : "Every cell is clear.";
      return { puzzle: found.puzzle, marked: found.unsure, note, warnings: found.warnings };
    },
  });
}

function imageOf(file) {
  const forget = () => URL.revokeObjectURL(image.src);
  const image = h("img", { src: URL.createObjectURL(file), alt: file.name, draggable: "false", onload: forget, onerror: forget });
  return image;
}

/** The image beside the puzzle that `read` makes of it, anew after each change. Returns a function that reads it again. */
function importDialog(session, file, signal, { title, source, controls, advice, read }) {
  const preview = h("div", { class: "preview" });
  const words = h("div", { class: "reading", role: "status" });
  let [design, board, asking] = [null, null, null];
  const box = formDialog({ title, action: "Use this", signal, submit: () => replaceDesign(session, design) },
    h("div", { class: "controls", oninput: refresh }, controls),
    h("div", { class: "pair" }, h("div", { class: "source" }, source), preview));
  box.button.parentElement.prepend(words); // so that nobody presses the button with a warning out of view
  box.classList.add("wide");
  box.addEventListener("close", forget);

  function forget() {
    asking?.abort();
    board?.destroy();
    board = null;
    box.button.disabled = true;
  }

  async function refresh() {
    forget();
    const options = { body: file, signal: (asking = new AbortController()).signal };
    fill(words);
    fill(preview, loading("Reading the image"));
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MILLISECONDS));
    try {
      const wrong = box.querySelector("input:invalid");
      if (wrong) throw new Error(`${wrong.labels[0].textContent} must be a whole number from ${wrong.min} to ${wrong.max}`);
      const { puzzle, marked, note, warnings } = await read(options);
      options.signal.throwIfAborted();
      design = fromPuzzle({ ...puzzle, title: stemOf(file) });
      const noClues = (clues) => clues.map(() => []);
      const bare = { rows: noClues(design.rows), columns: noClues(design.columns), colors: [design.background, ...design.palette] };
      board = new Board(preview, bare, { label: "Preview", zoomButtons: false, maxHeight: "none" });
      board.setClues(bare.rows, bare.columns, { rows: 0, columns: 0 });
      board.zoom(Math.floor(Math.min(preview.clientWidth, PREVIEW_PIXELS) / (Math.max(...sizeOf(design)) + 2)) || 1);
      board.showDots(false);
      board.setGrid(design.picture);
      board.highlightCells(cellsFrom(marked), MARK_COLORS.stall);
      fill(words, h("p", {}, `${sizeOf(design).join("×")}. ${note}`), warnings.map((warning) => h("p", { class: "note" }, sentence(warning))));
      box.button.disabled = false;
    } catch (error) {
      if (options.signal.aborted) return;
      fill(preview, advice && h("p", { class: "quiet" }, advice));
      fill(words, h("p", { class: "problem", role: "alert" }, sentence(error.message)));
    }
  }

  refresh();
  return refresh;
}

/** The image with four corners that the pointer or the arrow keys move. */
function cornerFrame(image, onMove) {
  let corners = FIRST_CORNERS;
  const outline = svg("polygon");
  const handles = CORNERS.map((name, corner) => {
    const moveTo = (place) => {
      corners = corners.with(corner, place.map((share) => Math.max(0, Math.min(1, share))));
      frame.isMoved = true;
      draw();
      onMove();
    };
    const handle = h("button", {
      type: "button", class: "corner", "aria-label": `${name} corner`,
      onpointerdown: (event) => handle.setPointerCapture(event.pointerId),
      onpointermove: (event) => {
        const box = image.getBoundingClientRect();
        if (handle.hasPointerCapture(event.pointerId)) moveTo([(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height]);
      },
      onkeydown: (event) => {
        if (!ARROWS[event.key]) return;
        event.preventDefault();
        moveTo(corners[corner].map((share, axis) => share + ARROWS[event.key][axis] * (event.shiftKey ? 0.02 : 0.002)));
      },
    });
    return handle;
  });

  function draw() {
    outline.setAttribute("points", corners.join(" "));
    corners.forEach(([x, y], corner) => Object.assign(handles[corner].style, { left: `${100 * x}%`, top: `${100 * y}%` }));
  }

  const sides = () => [image.naturalWidth, image.naturalHeight];
  const frame = {
    element: h("div", { class: "frame" }, image, svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, outline), handles),
    isMoved: false,
    pixels: () => corners.flatMap((corner) => corner.map((share, axis) => share * sides()[axis])),
    place(points) {
      if (image.naturalWidth) corners = points.map((point) => point.map((pixels, axis) => pixels / sides()[axis]));
      draw();
    },
  };
  image.addEventListener("error", () => fill(frame.element, h("p", { class: "quiet" }, "This browser cannot show the image. To drag its corners, use a PNG or a JPEG.")));
  draw();
  return frame;
}
