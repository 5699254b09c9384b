// Typing the clues, a field for each line.

import { COLOR_LETTERS } from "../cells.js";
import { fill, h } from "../dom.js";
import { toast } from "../states.js";
import { MAX_SIDE, resize, sizeOf, withClue } from "./model.js";
import { whenChanged } from "./session.js";

const AXES = { rows: "Row", columns: "Column" };
const SHORT_CLUE = 12; // characters that a field can show while the two lists are side by side

const clueText = (clue, palette) =>
  clue.map(([length, color]) => length + (palette.length > 1 ? COLOR_LETTERS[color - 1] : "")).join(" ");

/** Blocks are such as `3 2` or `3a 2b`; one with no letter has the first colour. Throws what is wrong. */
function parseClue(text, palette) {
  const letters = COLOR_LETTERS.slice(0, palette.length);
  const words = text.normalize("NFKC").split(/[\s,;.]+/).filter(Boolean);
  if (words.every((word) => /^0+$/.test(word))) return [];
  return words.map((word) => {
    const [, digits, letter] = word.match(/^(\d+)([a-zA-Z]?)$/) ?? [];
    if (!digits) throw new Error(`“${word}” is not a length such as 3${letters.length > 1 ? "a" : ""}`);
    if (!letters.includes(letter)) throw new Error(`there is no colour ${letter}`);
    if (Number(digits) < 1 || Number(digits) > MAX_SIDE) throw new Error(`a block is 1 to ${MAX_SIDE} cells long`);
    return [Number(digits), letters.indexOf(letter) + 1];
  });
}

/** A text that cannot be read is kept as a typo, so that it stays in its field until it is corrected. */
function withTyped(design, { axis, line, text }) {
  const typos = design.typos.filter((typo) => typo.axis !== axis || typo.line !== line);
  try {
    return withClue(typos.length < design.typos.length ? { ...design, typos } : design, axis, line, parseClue(text, design.palette));
  } catch (error) {
    return { ...design, typos: [...typos, { axis, line, text, problem: `${AXES[axis]} ${line + 1}: ${error.message}` }] };
  }
}

/** A new colour may be the one that a typo lacked. */
export const withTyposReread = (design) => design.typos.reduce(withTyped, design);

export function cluesPanel(session) {
  const lists = { rows: h("ol"), columns: h("ol") };
  const totals = h("p", { class: "quiet totals" });
  const example = h("code");
  const panel = h("section", { class: "panel clues", "aria-label": "Clues" },
    h("p", { class: "quiet" }, "Type each clue, as ", example, ", or paste many."),
    h("div", { class: "lists" }, Object.entries(lists).map(([axis, list]) => h("div", {}, h("h3", {}, `${AXES[axis]}s`), list))),
    totals);
  const inputs = (axis) => [...lists[axis].querySelectorAll("input")];
  let typing = null; // the field whose text must be left as it is

  /** Takes the texts of lines from `first` on. The grid grows to hold them. */
  function enter(axis, first, texts, gesture) {
    let { design } = session;
    const needed = Math.min(MAX_SIDE, first + texts.length);
    if (needed > design[axis].length) design = resize(design, ...sizeOf(design).with(axis === "rows" ? 1 : 0, needed));
    if (first + texts.length > MAX_SIDE) toast(new Error(`A side has at most ${MAX_SIDE} cells, so the last lines were left out.`));
    const typed = texts.slice(0, needed - first).map((text, offset) => ({ axis, line: first + offset, text }));
    session.edit(typed.reduce(withTyped, design), gesture);
  }

  function clueField(axis, line) {
    const input = h("input", {
      "aria-label": `${AXES[axis]} ${line + 1}`, placeholder: "0", autocomplete: "off", autocapitalize: "off", spellcheck: "false", enterkeyhint: "next",
      onfocus: () => session.set({ typedLine: { axis, line } }),
      oninput: () => {
        typing = input;
        enter(axis, line, [input.value], session.typedLine);
        typing = null;
      },
      onpaste: (event) => {
        const texts = event.clipboardData.getData("text").trimEnd().split(/\r\n|\r|\n/);
        if (texts.length < 2) return;
        event.preventDefault();
        enter(axis, line, texts);
      },
      onkeydown: (event) => {
        const step = { Enter: 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
        if (!step) return;
        event.preventDefault();
        const all = [...inputs("rows"), ...inputs("columns")];
        const next = input.ariaInvalid !== "true" && all[all.indexOf(input) + step];
        if (next) next.focus(), next.select();
      },
    });
    return h("li", {}, input);
  }

  function draw() {
    panel.hidden = session.mode !== "clues";
    if (panel.hidden) return;
    const { design } = session;
    const cells = {};
    for (const [axis, list] of Object.entries(lists)) {
      while (list.children.length > design[axis].length) list.lastChild.remove();
      while (list.children.length < design[axis].length) list.append(clueField(axis, list.children.length));
      inputs(axis).forEach((input, line) => {
        const typo = design.typos.find((each) => each.axis === axis && each.line === line);
        input.ariaInvalid = Boolean(typo);
        if (input !== typing) input.value = typo?.text ?? clueText(design[axis][line], design.palette);
      });
      cells[axis] = design[axis].flat().reduce((sum, [length]) => sum + length, 0);
    }
    const longest = Math.max(...[...inputs("rows"), ...inputs("columns")].map((input) => input.value.length));
    if (!typing) panel.classList.toggle("long", longest > SHORT_CLUE);
    example.textContent = design.palette.length > 1 ? "3a 2b" : "3 2";
    fill(totals, `Rows total ${cells.rows}, columns ${cells.columns}.`);
  }

  session.listen(whenChanged(() => [session.mode, session.design.rows, session.design.columns, session.design.typos, session.design.palette.length], draw));
  return panel;
}
