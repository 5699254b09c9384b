// Every puzzle of a run. The server sorts, filters and counts, and the address holds what was chosen.

import { field, h, plural, select } from "../dom.js";
import { update } from "../live.js";
import { href } from "../router.js";
import { duration, number, VERDICTS } from "../runs.js";
import { badge, sentence } from "../states.js";
import { retryButton } from "./actions.js";
import { changeButton } from "./flaws.js";
import { pager } from "./pager.js";
import { thumbnail } from "./pictures.js";
import { GRADES, LONGEST_SEARCH, searchOf, sizeOf, verdictBadge } from "./words.js";

const ROWS = 50;
const TYPING_MILLISECONDS = 250;
const COLUMNS = { position: "No.", name: "Puzzle", verdict: "Verdict", grade: "Grade", size: "Size", cpu_seconds: "Time" };
const SORTS = { "": "Flaws first", ...COLUMNS, position: "Number", name: "Name" };
const KINDS = { "": "All puzzles", flawed: "Flawed or mended", sound: "Never flawed", changed: "Changed here", warned: "With a warning" };
const KIND_QUERIES = { flawed: { ever_flawed: true }, sound: { ever_flawed: false }, changed: { changed: true }, warned: { warned: true } };
const TOO_HARD = { verdict: "unique", flawed: true };
const CHOICES = { show: KINDS, verdict: { "": "Any verdict", ...VERDICTS, "too-hard": "Too hard" }, grade: { "": "Any grade", ...GRADES }, sort: SORTS };

/** `showCard` takes a puzzle's position. */
export function puzzleTable(context, showCard) {
  const { params } = context;
  const chosen = (name) => (Object.hasOwn(CHOICES[name], params[name] ?? "") && params[name]) || null;
  const choose = (changes, options) => context.go({ page: null, ...changes }, options);
  const menus = Object.fromEntries(Object.entries(CHOICES).map(([name, labels]) => {
    const onchange = ({ target }) => choose({ [name]: target.value, ...(name === "sort" && { descending: null }) });
    return [name, select(labels, { value: chosen(name) ?? "", onchange })];
  }));
  const search = h("input", { type: "search", value: params.name, maxlength: LONGEST_SEARCH, placeholder: "Name, file or author", oninput: searchSoon });
  const reverse = h("button", { title: "Reverse", "aria-label": "Reverse", onclick: () => choose({ descending: !params.descending || null }) }, "⇅");
  const [count, body] = [h("span", { class: "quiet", role: "status" }), h("div", { class: "scroll" })];
  const filters = h("div", { class: "filters" },
    field("Find", search), field("Show", menus.show), field("Verdict", menus.verdict), field("Grade", menus.grade),
    h("div", { class: "order" }, field("Order", menus.sort), reverse));
  const panel = h("div", { class: "panel" }, filters, body);
  const element = h("section", { class: "listing" }, h("div", { class: "row heading" }, h("h2", {}, "All puzzles"), count), panel);
  const pages = pager(context, { parameter: "page", size: ROWS, label: "Pages of puzzles", top: element });
  panel.append(pages.element);

  let timer;
  context.signal.addEventListener("abort", () => clearTimeout(timer));
  function searchSoon() {
    clearTimeout(timer);
    // One search is one step of the history, however many keys it takes.
    timer = setTimeout(() => choose({ name: search.value, flaws: null, card: null }, { push: !params.name }), TYPING_MILLISECONDS);
  }

  function clearFilters() {
    search.focus();
    choose({ name: null, show: null, verdict: null, grade: null });
  }

  let searched = params.name;
  function show(run, { matching, totals, puzzles }) {
    if (searched && !params.name) search.value = "";
    searched = params.name;
    reverse.ariaPressed = Boolean(params.descending);
    for (const [name, menu] of Object.entries(menus)) if (menu.value !== (chosen(name) ?? "")) menu.value = chosen(name) ?? "";
    update(count, matching < totals.puzzles && `${number(matching)} of `, plural(totals.puzzles, "puzzle"), !run.ended && " so far");
    pages.show(matching);
    if (matching) {
      const head = h("tr", {}, Object.keys(COLUMNS).map(columnHead), h("th", {}, h("span", { class: "visually-hidden" }, "Actions")));
      update(body, h("table", {}, h("thead", {}, head), h("tbody", {}, puzzles.map((listed) => row(listed, run)))));
    } else if (totals.puzzles) {
      update(body, h("p", { class: "quiet nothing" }, "No puzzle matches. ", h("button", { "data-key": "clear", onclick: clearFilters }, "Clear the filters")));
    } else {
      update(body, h("p", { class: "quiet nothing" }, "Puzzles appear here as they get their verdicts."));
    }
  }

  function columnHead(sort) {
    const order = chosen("sort") === sort && (params.descending ? "descending" : "ascending");
    const onclick = () => choose({ sort, descending: (chosen("sort") === sort && !params.descending) || null });
    return h("th", { class: `column-${sort}`, "aria-sort": order || null }, h("button", { "data-key": sort, onclick }, COLUMNS[sort]));
  }

  const row = (listed, run) =>
    h("tr", { "data-key": String(listed.position) },
      h("td", { class: "column-position quiet" }, number(listed.position + 1)),
      h("td", {}, h("div", { class: "puzzle" }, thumbnail(listed), h("div", {},
        h("span", { class: "name" }, listed.name),
        h("small", { class: "source" }, listed.source),
        listed.warnings.map((warning) => h("small", { class: "warning" }, sentence(warning)))))),
      h("td", {}, verdictBadge(listed), " ", listed.change && badge("solved", listed.change === "fix" ? "Fixed" : "Edited")),
      h("td", { class: "column-grade" }, GRADES[listed.grade] ?? ""),
      h("td", { class: "column-size" }, sizeOf(listed)),
      h("td", { class: "column-cpu_seconds" }, duration(listed.cpu_seconds)),
      h("td", { class: "links" },
        (listed.flawed || listed.change === "fix") &&
          h("button", { "data-key": "card", "aria-label": `Show the flaw of ${listed.name}`, onclick: () => showCard(listed.position) }, "Flaw"),
        listed.retryable && !listed.flawed && retryButton(run, listed, context.refresh),
        listed.change && changeButton(listed, "undo", context, { "aria-label": `Undo the change to ${listed.name}` }, "Undo"),
        h("a", { href: href("editor", { run: run.run_id, position: listed.position }), "aria-label": `Edit ${listed.name}` }, "Edit")));

  const query = () => ({
    ...pages.query(),
    ...KIND_QUERIES[chosen("show")],
    ...(chosen("verdict") === "too-hard" ? TOO_HARD : { verdict: chosen("verdict") }),
    grade: chosen("grade"),
    sort: chosen("sort"),
    descending: Boolean(params.descending),
    find: searchOf(params),
  });
  return { element, show, query };
}
