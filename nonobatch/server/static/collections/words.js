// The page's words for grades, requirements and puzzles.

import { VERDICTS } from "../runs.js";
import { badge } from "../states.js";

export const GRADES = { simple: "Simple", line: "Line logic", lookahead: "Lookahead", search: "Search" };

export const REQUIREMENTS = {
  "": { label: "One solution", advice: "However hard it is to find" },
  lookahead: { label: "One solution, with some lookahead", advice: "A cell may have to be tried and taken back" },
  line: { label: "One solution, by line logic", advice: "One row or column at a time, with no guessing" },
  simple: { label: "One solution, by simple rules", advice: "For beginners" },
};

export const LONGEST_SEARCH = 200;

/** What Find holds, for both the flaws and the table. */
export const searchOf = ({ name }) => name?.trim().slice(0, LONGEST_SEARCH) || null;

export const sizeOf = ({ width, height, colors }) =>
  width ? `${width}×${height}${colors > 1 ? `, ${colors}\u00a0colours` : ""}` : "";

/** A unique puzzle that misses the required grade must not look like a pass. */
export function verdictBadge({ verdict, flawed, grade }) {
  if (verdict === "unique" && flawed) return badge("too-hard", grade ? "Too hard" : "Not graded");
  return badge(verdict, VERDICTS[verdict] ?? verdict);
}

/** The server's messages write arrows in ASCII. */
export const plain = (message) => message.replaceAll(" -> ", " → ");
