// Asks the server about the puzzle after each change, and puts the answers in `session.findings`: first the
// verdict, and once the user pauses, whatever took too long for that answer, and the fixes.
//
// Findings are { design, require } with either `error`, or the keys of /v1/assess with cells from 0, and `fixes`
// (undefined while they are sought). `session.findings` gives them out only for the design that they name.

import { json, whenBack } from "../api.js";
import { cellsFrom, linesFrom } from "../cells.js";
import { emptyAxes, fromPuzzle, isSamePuzzle, readGrid, toPuzzle } from "./model.js";

export const USUAL_SECONDS = 5;
export const PATIENT_SECONDS = 60;
const FIRST_LOOK_SECONDS = 0.05; // for all but the verdict
const PAUSE_MILLISECONDS = 300;

/** Returns a function that checks again, with a limit in seconds. */
export function startChecking(session, signal) {
  let asked = null; // { design, require, stop }

  function check(seconds = USUAL_SECONDS) {
    dropQuestion();
    const { design, require } = session;
    const question = (asked = { design, require, stop: new AbortController() });
    const report = (found) => {
      if (asked !== question) throw new DOMException("The puzzle has changed.", "AbortError");
      session.findings = { design, require, seconds, ...found };
    };
    session.findings = null;
    investigate(question, seconds, report).catch((error) => asked === question && report({ error }));
  }

  // The server kills the process of an aborted request and must start another, so a quick one is left to finish.
  function dropQuestion() {
    const old = asked;
    asked = null;
    if (old) setTimeout(() => old.stop.abort(), PAUSE_MILLISECONDS);
  }

  session.listen(() => {
    if (signal.aborted || (asked && asked.require === session.require && isSamePuzzle(asked.design, session.design))) return;
    if (session.isStroking || emptyAxes(session.design).length) dropQuestion();
    else check();
  });
  const stopListening = whenBack(() => (session.findings?.error || session.findings?.laterError) && check());
  signal.addEventListener("abort", () => (stopListening(), dropQuestion()));
  return check;
}

async function investigate({ design, require, stop }, timeout, report) {
  const body = JSON.stringify(toPuzzle(design));
  const ask = (route, query) => json(`/v1/${route}`, { body, query: { require: require || null, timeout, ...query }, signal: stop.signal });
  const assess = async (seconds) => readAssessment(design, require, await ask("assess", { analysis_timeout: seconds }));

  let found = await assess(timeout > USUAL_SECONDS ? timeout : FIRST_LOOK_SECONDS);
  report({ ...found, fixes: needsFix(found) ? undefined : [] });
  if (found.complete && !needsFix(found)) return;
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MILLISECONDS));
  report(found); // which ends this, if the puzzle has changed meanwhile
  const fixes = [];
  try {
    if (!found.complete && found.isDecided && timeout <= USUAL_SECONDS) report((found = await assess(timeout)));
    if (needsFix(found)) fixes.push(readFix(await ask("repair"), "Give cells away"));
    if (fixes[0]?.cells.length) {
      if (fixes[0].kind === "lines") fixes.push(linesOnly(fixes[0], design));
      report({ ...found, fixes: [...fixes] });
      fixes.push(readFix(await ask("repair", { pixels: true }), "Change the picture"));
    }
    report({ ...found, fixes: fixes.filter((fix) => fix.kind !== "none") });
  } catch (laterError) {
    report({ ...found, fixes, laterError });
  }
}

const needsFix = ({ verdict, isDecided, stall }) => isDecided && (verdict !== "unique" || stall?.cells.length > 0);

const readAssessment = (design, require, { solution, ambiguous, stall, ...rest }) => ({
  ...rest,
  isDecided: ["unique", "multiple", "unsolvable"].includes(rest.verdict),
  solution: solution && readGrid(design, solution),
  ambiguous: cellsFrom(ambiguous),
  stall: stall && { ...stall, grid: readGrid(design, stall.grid), cells: require ? cellsFrom(stall.cells) : [] },
});

/** `onCells` says what it does to its cells, if it has any. */
function readFix({ puzzle, cells, lines, ...rest }, onCells) {
  const { rows, columns, givens, picture, isPainted } = fromPuzzle(puzzle);
  const title = rest.kind !== "lines" ? onCells : `Rewrite clues${cells.length ? ` and ${onCells.toLowerCase()}` : ""}`;
  return { ...rest, title, cells: cellsFrom(cells), lines: linesFrom(lines), changes: { rows, columns, givens, picture, isPainted } };
}

/** The first part of a fix that rewrites clues and then gives cells away. */
const linesOnly = (fix, { givens }) => ({
  ...fix,
  title: "Rewrite clues only",
  message: fix.message.split("; ").slice(0, fix.lines_changed).join("; "),
  messages: ["The puzzle then has a solution, but does not pass yet."],
  cells: [],
  changes: { ...fix.changes, givens },
});
