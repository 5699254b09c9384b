// Test-solving: hints from the player's own grid, and the explanation step by step.

import { json } from "../api.js";
import { UNKNOWN } from "../board.js";
import { cellsFrom, linesFrom } from "../cells.js";
import { fill, h, plural } from "../dom.js";
import { sentence, toast } from "../states.js";
import { fits, readGrid, toPuzzle, withCells, writeGrid } from "./model.js";
import { whenChanged } from "./session.js";
import { adviceOf, isHeldByTypo, shownGrid } from "./strokes.js";

const MOST_MESSAGES = 4;

const stepWords = ({ rule, message }) => h("p", {}, h("span", { class: "badge" }, rule), " ", message);

export function solvingPanel(session, signal) {
  const progress = h("div", { class: "verdict", role: "status" });
  const hintWords = h("div", { class: "words", role: "status" });
  const stepText = h("div", { class: "words", role: "status" });
  let explanation = null; // the server's, with the design that it is for
  let isBusy = false;

  /** The server's answer, or null if it failed or the grid changed meanwhile. */
  async function ask(route, query) {
    const { design, marks } = session;
    if (isBusy || isHeldByTypo(session)) return null;
    panel.ariaBusy = isBusy = true;
    try {
      const answer = await json(`/v1/${route}`, { body: toPuzzle(design), query, signal });
      return design === session.design && marks === session.marks ? answer : null;
    } catch (error) {
      const mend = h("button", { onclick: () => session.set({ mode: "paint", tool: "pen" }) }, "See the verdict and its fix");
      if (error.code === "no_solution") advise({ words: [h("p", {}, sentence(error.message)), mend] });
      else toast(error);
      return null;
    } finally {
      panel.ariaBusy = isBusy = false;
    }
  }

  const advise = (advice) => session.set({ advice: { design: session.design, marks: session.marks, ...advice } });

  async function hint(axis) {
    const grid = shownGrid(session);
    const found = await ask("hint", { axis, state: writeGrid(session.design, grid).join("/") });
    if (!found || grid !== shownGrid(session)) return;
    const { steps, messages } = found;
    const wrong = cellsFrom(found.wrong_cells);
    const hinted = readGrid(session.design, found.grid);
    if (steps.length) session.mark(hinted);
    advise({
      grid: steps.length ? hinted : grid,
      cells: steps.flatMap((step) => cellsFrom(step.cells)),
      lines: linesFrom(steps),
      wrong,
      words: steps.length ? steps.map(stepWords) : [
        messages.slice(0, MOST_MESSAGES).map((message) => h("p", {}, message)),
        wrong.length > 0 && h("button", { onclick: () => session.mark(hinted) }, `Erase ${plural(wrong.length, "wrong cell")}`),
      ],
    });
  }

  async function showStep(count) {
    const { design } = session;
    if (explanation?.design !== design) {
      const answer = await ask("explain");
      if (!answer) return;
      explanation = { ...answer, design };
    }
    const taken = explanation.steps.slice(0, Math.max(0, count));
    const last = taken.at(-1);
    // A step that only rules colours out leaves its cells open.
    const settled = taken.flatMap((step) => step.cells).filter((cell) => cell.values.length === 1);
    const values = new Map(settled.map(({ row, column, values }) => [`${row - 1},${column - 1}`, readGrid(design, [values])[0][0]]));
    advise({
      step: taken.length,
      grid: withCells(design.givens, cellsFrom(settled), (row, column) => values.get(`${row},${column}`)),
      cells: cellsFrom(last?.cells ?? []),
      lines: linesFrom(last ? [last] : []),
      words: [last && stepWords(last), taken.length === explanation.steps.length && h("p", {}, h("b", {}, sentence(explanation.message)))],
    });
  }

  const stepBy = (change) => showStep((adviceOf(session)?.step ?? 0) + change);
  const slider = h("input", { type: "range", min: 0, "aria-label": "Step", oninput: () => showStep(slider.valueAsNumber) });
  const counter = h("span", { class: "quiet" });
  const stepper = h("div", { class: "stepper" },
    h("div", { class: "row" },
      h("button", { onclick: () => stepBy(-1) }, "Back"), h("button", { onclick: () => stepBy(1) }, "Next"),
      counter, h("span", { class: "spacer" }),
      h("button", { "aria-label": "Close the explanation", onclick: () => session.set({ advice: null }) }, "Close")),
    slider);
  const begin = h("button", { onclick: () => showStep(1).then(() => slider.focus()) }, "Step through the solution");
  const restart = h("button", { onclick: () => (session.mark(null), session.set({ advice: null })) }, "Start again");
  const panel = h("section", { class: "panel solving", "aria-label": "Test-solve" },
    progress, restart,
    h("h3", {}, "Hint"),
    h("div", { class: "row" }, Object.entries({ "Easiest": null, "By row": "row", "By column": "column" })
      .map(([label, axis]) => h("button", { onclick: () => hint(axis) }, label))),
    hintWords,
    h("h3", {}, "Explanation"), begin, stepper, stepText);

  function draw() {
    panel.hidden = session.mode !== "solve";
    if (panel.hidden) return;
    const [grid, advice] = [shownGrid(session), adviceOf(session)];
    const open = grid.flat().filter((value) => value === UNKNOWN).length;
    const [tone, heading, words] = session.typo ? ["waiting", "A clue cannot be read", session.typo]
      : fits(session.design, grid) ? ["passed", "Solved", "This grid meets every clue."]
      : open ? ["waiting", `${plural(open, "cell")} open`, "Fill and cross cells as a reader would."]
      : ["waiting", "Not solved", "The grid is full, but breaks a clue."];
    progress.className = `verdict ${tone}`;
    fill(progress, h("h2", {}, heading), h("p", {}, words));
    restart.disabled = !session.marks;
    const isStepping = advice?.step !== undefined;
    fill(hintWords, !isStepping && advice?.words);
    fill(stepText, isStepping && advice.words);
    [begin.hidden, stepper.hidden] = [isStepping, !isStepping];
    if (advice) (isStepping ? stepText : hintWords).scrollIntoView({ block: "nearest" });
    if (!isStepping) return;
    slider.max = explanation.steps.length;
    slider.value = advice.step;
    counter.textContent = `${advice.step} of ${explanation.steps.length}`;
  }

  session.listen(whenChanged(() => [session.mode, session.design, session.marks, session.advice], draw));
  return panel;
}
