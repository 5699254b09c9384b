// The modes, tools, colours, and undo and redo.

import { COLOR_LETTERS } from "../cells.js";
import { fill, h, svg } from "../dom.js";
import { toast } from "../states.js";
import { withTyposReread } from "./clues.js";
import { withoutColor } from "./model.js";
import { whenChanged } from "./session.js";

const MODES = { paint: "Paint", clues: "Type clues", solve: "Test-solve" };
const DRAWING_TOOLS = { pen: "Pen", rectangle: "Rectangle", given: "Given cell", move: "Scroll" };
const SOLVING_TOOLS = { pen: "Fill", cross: "Cross", move: "Scroll" };
const NEW_SHADES = ["#d62f2f", "#2a6fd6", "#2e9e4f", "#f2c21b", "#f08122", "#8a4fc7", "#8a5a2b", "#f29ac1", "#5cc8d9", "#8c939e", "#000000"];
const ICONS = {
  pen: "M3 17l1-4.5L13.5 3 17 6.5 7.5 16zM11.5 5L15 8.5",
  rectangle: "M3 5h14v10H3z",
  given: "M5 10a5 5 0 1 0 10 0a5 5 0 1 0-10 0",
  cross: "M5 5l10 10M15 5L5 15",
  move: "M10 2v16M2 10h16M8 4l2-2 2 2M8 16l2 2 2-2M4 8l-2 2 2 2M16 8l2 2-2 2",
  undo: "M7 4L3 8l4 4M3 8h9a4 4 0 0 1 0 8H9",
  redo: "M13 4l4 4-4 4M17 8H8a4 4 0 0 0 0 8h3",
};

const icon = (name) => svg("svg", { class: "icon", viewBox: "0 0 20 20", "aria-hidden": true }, svg("path", { d: ICONS[name] }));

/** Buttons of which one is pressed: the one whose value `session[key]` holds. */
function choice(session, key, label, buttons) {
  const group = h("div", { class: "segmented", role: "group", "aria-label": label }, buttons);
  session.listen(whenChanged(() => [session[key]], () => {
    for (const button of buttons) button.ariaPressed = button.value === session[key];
  }));
  return group;
}

export function toolbar(session) {
  const modes = Object.entries(MODES).map(([mode, label]) =>
    h("button", { value: mode, onclick: () => session.set({ mode, tool: "pen" }) }, label));
  const [drawing, solving] = [DRAWING_TOOLS, SOLVING_TOOLS].map((tools) =>
    choice(session, "tool", "Tool", Object.entries(tools).map(([tool, label]) =>
      h("button", { value: tool, class: "tool", title: label, "aria-label": label, onclick: () => session.set({ tool }) }, icon(tool), h("span", {}, label)))));
  const [undo, redo] = [["undo", "Undo"], ["redo", "Redo"]].map(([action, label]) =>
    h("button", { class: "tool", title: label, "aria-label": label, onclick: () => session[action]() }, icon(action)));
  session.listen(whenChanged(() => [session.mode, session.past.length, session.canRedo], () => {
    drawing.hidden = session.mode === "solve";
    solving.hidden = !drawing.hidden;
    undo.disabled = !session.past.length;
    redo.disabled = !session.canRedo;
  }));
  return h("div", { class: "toolbar" },
    choice(session, "mode", "Mode", modes), h("span", { class: "spacer" }),
    drawing, solving, h("div", { class: "segmented" }, undo, redo));
}

export function paletteBar(session) {
  const swatches = h("div", { class: "swatches", role: "group", "aria-label": "Colour" });
  const shades = () => [session.design.background, ...session.design.palette];
  let gesture = null;

  const isTaken = () => shades().some((shade, color) => color !== session.color && shade.toLowerCase() === picker.value);

  function reshade() {
    if (isTaken()) return;
    const [background, ...palette] = shades().with(session.color, picker.value);
    session.edit({ ...session.design, background, palette }, (gesture ??= {}));
  }

  function endReshading() {
    if (isTaken()) {
      toast(new Error("Another colour has that shade, and a reader could not tell the two apart."));
      if (gesture) session.abandon(gesture);
    }
    picker.value = shades()[session.color];
    gesture = null;
  }

  function addColor() {
    const unused = NEW_SHADES.find((shade) => !shades().includes(shade));
    const shade = unused ?? `#${((shades().length * 0x3d5a97) % 0x1000000).toString(16).padStart(6, "0")}`;
    session.edit(withTyposReread({ ...session.design, palette: [...session.design.palette, shade] }));
    session.set({ color: session.design.palette.length });
  }

  const picker = h("input", { type: "color", class: "visually-hidden", oninput: reshade, onchange: endReshading });
  const add = h("button", { onclick: addColor }, "Add colour");
  const remove = h("button", { "aria-label": "Remove colour", onclick: () => session.edit(withoutColor(session.design, session.color)) }, "Remove");
  const changes = h("div", { class: "row" }, add, h("label", { class: "button" }, picker, "Change"), remove);

  session.listen(whenChanged(() => [shades().join()], () => fill(swatches, shades().map((shade, color) => {
    const name = color ? `Colour ${COLOR_LETTERS[color - 1]}` : "Blank";
    const letter = color > 0 && session.design.palette.length > 1 && h("span", {}, COLOR_LETTERS[color - 1]);
    return h("button", { class: "swatch", title: name, "aria-label": name, style: { "--shade": shade }, onclick: () => session.set({ color }) }, letter);
  }))));
  session.listen(whenChanged(() => [shades().join(), session.color, session.mode], () => {
    [...swatches.children].forEach((swatch, color) => (swatch.ariaPressed = color === session.color));
    picker.value = shades()[session.color];
    add.disabled = session.design.palette.length >= COLOR_LETTERS.length;
    remove.disabled = session.design.palette.length < 2 || !session.color;
    changes.hidden = session.mode === "solve";
  }));
  return h("div", { class: "palette" }, swatches, changes);
}
