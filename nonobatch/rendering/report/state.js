// What the reader has chosen, and helpers for the scripts that follow.
//
// Controls, table and board are all drawn from `state` and the address. Each entry of the browser's history
// keeps a copy of `state`, so Back, Forward and Reload bring them back together.
const state = { search: "", verdict: "", key: "position", direction: 1, page: 0, step: 0, isLinked: false, ...history.state };
const redraws = [];

const byId = (id) => document.getElementById(id);
const data = (id) => JSON.parse(byId(id).textContent);

// Users' text enters the page only as text nodes.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const badge = (text, tone = text) => element("span", { className: `badge ${tone}` }, text);
const copyWordsOf = (puzzle) => ["duplicate", "repeat"].filter((word) => puzzle[word]);
const badgesOf = (puzzle) => [badge(puzzle.verdict), puzzle.missed && badge(puzzle.missed, "missed"), ...copyWordsOf(puzzle).map((word) => badge(word))];
const puzzles = data("puzzle-data");

// A grid of symbols as a board's values.
const valuesOf = (grid, symbols) => grid.map((line) => Array.from(line, (symbol) => (symbol === "?" ? UNKNOWN : symbols.indexOf(symbol))));
const cellsOf = (values) => values.flatMap((line, row) => line.flatMap((value, column) => (value === UNKNOWN ? [] : [[row, column]])));

// Browsers limit how often history may be written, so not on each move of a slider or repeat of a key.
const remember = (address) => history.replaceState(state, "", address);
for (const type of ["click", "keyup", "change"]) addEventListener(type, () => remember());

addEventListener("popstate", (event) => {
  Object.assign(state, event.state ?? { step: 0, isLinked: true }); // a link was followed if there is no state
  remember();
  redraws.forEach((redraw) => redraw());
});
