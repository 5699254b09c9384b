// The panel that says what the server found, and the marks that it puts on the board.

import { MARK_COLORS, linesFrom } from "../cells.js";
import { field, fill, h, plural, select } from "../dom.js";
import { sentence } from "../states.js";
import { PATIENT_SECONDS } from "./checker.js";
import { emptyAxes } from "./model.js";
import { whenChanged } from "./session.js";

export const REASONING = { simple: "Simple rules", line: "Line logic", lookahead: "Lookahead" };

const HEADINGS = { unique: "One solution", multiple: "Several solutions", unsolvable: "No solution", timeout: "Not decided" };
const GRADES = {
  simple: "Simple rules solve it.",
  line: "Line logic solves it, with no guess.",
  lookahead: "It needs lookahead: trying a cell until a line fails.",
  search: "It needs guesses within guesses.",
};
const NEEDS = { line: "full line logic", lookahead: "lookahead", search: "guesses within guesses" };

/** { cells, clues, lines }, each by the name of its colour. */
export function marksOf({ findings, hiddenMarks }) {
  const shown = (name, marks) => (hiddenMarks.has(name) ? undefined : marks);
  const { ambiguous = [], stall, fixes, verdict } = findings ?? {};
  const stalled = verdict === "unsolvable" ? [] : stall?.cells;
  return {
    cells: { stall: shown("stall", stalled), ambiguous: shown("ambiguous", ambiguous), fix: shown("fix", fixes?.[0]?.cells) },
    clues: { fix: shown("fix", fixes?.[0]?.lines) },
    lines: { stall: shown("stall", stall?.broken_line ? linesFrom([stall.broken_line]) : undefined) },
  };
}

export function verdictPanel(session, checkAgain) {
  const summary = h("div", { class: "verdict", role: "status" });
  const details = h("div", { class: "findings" });
  const require = select({ ...REASONING, "": "Any means" }, { value: session.require, onchange: () => session.set({ require: require.value }) });
  const panel = h("section", { class: "panel", "aria-label": "Verdict" }, summary, details, field("Should be solvable by", require));

  const legend = (name, text) => {
    const onchange = ({ target }) => {
      const hiddenMarks = new Set(session.hiddenMarks);
      hiddenMarks[target.checked ? "delete" : "add"](name);
      session.set({ hiddenMarks });
    };
    const box = h("input", { type: "checkbox", checked: !session.hiddenMarks.has(name), title: "Mark on the grid", onchange });
    return h("label", { class: "legend", style: { "--mark": MARK_COLORS[name] } }, box, text);
  };

  function say(state, heading, ...words) {
    summary.className = `verdict ${state}`;
    summary.dataset.state = state;
    fill(summary, h("h2", {}, heading), h("p", {}, words));
  }

  function fixCard(fix, index) {
    const title = h("b", {}, fix.title);
    const advice = fix.messages.filter((message) => !message.startsWith("warning:")); // those were told on opening
    const apply = () => session.edit({ ...session.design, ...fix.changes });
    return h("div", { class: "fix" },
      h("div", { class: "row" },
        index ? title : legend("fix", title),
        h("span", { class: "spacer" }),
        h("button", { class: !index && "primary", "aria-label": `Apply: ${fix.title}`, onclick: apply }, "Apply")),
      h("p", {}, [fix.message, ...advice].map(sentence).join(" ").replaceAll("->", "→")));
  }

  function draw() {
    const found = session.findings;
    fill(details);
    if (session.typo) return say("waiting", "A clue cannot be read", session.typo);
    const [missing, ...alsoMissing] = emptyAxes(session.design);
    if (missing) return say("waiting", "Nothing to check yet", alsoMissing.length ? "Paint a picture or type its clues." : `The ${missing} have no clues.`);
    if (!found) return say("checking", "Checking…");
    const again = (label, seconds) => h("button", { onclick: () => checkAgain(seconds) }, label);
    if (found.error?.isAway) return say("waiting", "Not checked", "The server is away. Carry on: your work is kept in this browser.");
    if (found.error) return say("error", "Not checked", sentence(found.error.message)), fill(details, again("Try again"));

    const { verdict, grade, ambiguous, stall, fixes, laterError } = found;
    const badge = grade && h("span", { class: "badge grade" }, `${grade} ${found.difficulty.toFixed(1)}`);
    if (verdict !== "unique") say(verdict, HEADINGS[verdict] ?? "Not checked", found.message && sentence(found.message));
    else if (!found.flawed) say(verdict, HEADINGS.unique, grade && [badge, " ", GRADES[grade]]);
    else if (grade) say("too-hard", "Too hard", badge, ` It has one solution, but needs ${NEEDS[grade]}.`);
    else say("unjudged", "Not graded yet", "It has one solution, but may be too hard.");
    const reasoning = REASONING[found.require || "line"];
    const broken = stall?.broken_line;
    const ranOut = verdict === "timeout" || (fixes && (!found.complete || (laterError && !laterError.isAway)));
    fill(details,
      ambiguous.length > 0 && legend("ambiguous", `${found.ambiguity_partial ? "At least " : ""}${plural(ambiguous.length, "cell")} are ambiguous`),
      broken && legend("stall", `${reasoning} cannot meet ${broken.axis} ${broken.number}`),
      !broken && verdict !== "unsolvable" && stall?.cells.length > 0 &&
        legend("stall", `${reasoning} ${found.require === "simple" ? "stall" : "stalls"} with ${plural(stall.cells.length, "cell")} open`),
      fixes ? fixes.map(fixCard) : h("p", { class: "quiet row" }, h("i", { class: "spinner" }), "Looking for a fix…"),
      laterError && !fixes.length && h("p", { class: "quiet" }, `No fix was found. ${sentence(laterError.message)}`),
      ranOut && found.seconds < PATIENT_SECONDS && again("Try for a minute", PATIENT_SECONDS));
  }

  session.listen(whenChanged(() => [session.findings, session.typo, emptyAxes(session.design).join()], draw));
  session.listen(() => (panel.hidden = session.mode === "solve"));
  return panel;
}
